"""The targets of many problems, as combinations of a few columns."""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from gaitstyle.core import Floats, Ints
from gaitstyle.threemode.methods.ridge import rows_by_size

# A singular value below this share of the largest is a rounding error.
_NEGLIGIBLE = 1e-12


class Span:
    """Ridge regression is linear in its targets, so it runs on the fewest columns that span them.

    Shuffles move a person's labels together, so that a column or two a person span any number of
    them. With fewer problems than that, the columns are the targets themselves.

    Parameters
    ----------
    targets : ndarray of shape (problems, walkers, outputs)
    people : ndarray of shape (walkers,)
    root : ndarray of shape (walkers, 1)
        The square roots of the sample weights.

    Attributes
    ----------
    columns : ndarray of shape (walkers, columns)
        Multiplied by `root`.
    """

    def __init__(self, targets: Floats, people: Ints, root: Floats) -> None:
        self._shape = len(targets), targets.shape[2]
        rows = targets.mT.reshape(-1, len(people))
        columns, self._loadings = _factor(rows, people)
        self.columns = root * columns
        # A person's column is 0 for everybody else.
        self._sparse = self.columns.T if self._loadings is None else csr_array(self.columns.T)

    def expand(self, values: Floats) -> Floats:
        """Turn what is linear in the targets: (..., n, columns) to (..., problems, outputs, n)."""
        rows = values.mT if self._loadings is None else self._loadings @ values.mT
        return rows.reshape(*values.shape[:-2], *self._shape, -1)

    def products(self, values: Floats, others: Floats | None = None) -> Floats:
        """Return each problem's sums of products of `others`, by default the targets, and `values`.

        Both have the shape (..., walkers, columns), the result (..., problems, outputs, outputs).
        """
        if self._loadings is None:
            left = self.expand(self.columns if others is None else others)
            right = self.expand(values)
        else:
            sums = self._against_columns(values) if others is None else others.mT @ values
            left, right = self._loadings.reshape(*self._shape, -1), self.expand(sums)
        return np.vecdot(left[..., None, :], right[..., None, :, :])

    def _against_columns(self, values: Floats) -> Floats:
        """Return ``columns.T @ values``; a sparse matrix multiplies only one matrix at a time."""
        each = [self._sparse @ one for one in values.reshape(-1, *self.columns.shape)]
        return np.reshape(each, (*values.shape[:-2], *each[0].shape))


def _factor(rows: Floats, people: Ints) -> tuple[Floats, Floats | None]:
    """Factor `rows` as ``loadings @ columns.T``; return the columns, and the loadings unless I."""
    first_walks = np.unique(people, return_index=True)[1]
    if len(rows) <= len(first_walks):
        return rows.T, None
    by_person = rows[:, first_walks]
    if np.array_equal(by_person.take(people, axis=1), rows):
        return np.eye(len(first_walks))[people], by_person
    columns: list[np.ndarray] = []
    for walks in chain(*rows_by_size(people)):
        _, values, patterns = np.linalg.svd(rows[:, walks], full_matrices=False)
        for pattern in patterns[values >= _NEGLIGIBLE * values[0]]:
            columns.append(np.bincount(walks, pattern, minlength=len(people)))
    if len(rows) <= len(columns):
        return rows.T, None
    basis = np.column_stack(columns)
    return basis, rows @ basis
