"""What a video clip says about the 3-D walker in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaitstyle.core.checks import as_floats
from gaitstyle.core.errors import InputError
from gaitstyle.core.saving import Saveable, by_constructor
from gaitstyle.core.types import Floats, Ints

_N_POSTURES = 5
_BY_JOINT = ("lengths", "seen", "noise", "spread")
_VAGUE = 1e-6  # 1 / mm²: a joint that is left out may lie within a metre of its fitted place


@dataclass(frozen=True, eq=False, repr=False)
class ClipEvidence(Saveable):
    """The 3-D Fourier walker w that was fitted to a clip, and how well the clip shows it.

    With the camera, the path and the phase integrated out, the clip's likelihood is::

        log p(clip | w) = information · w - w · precision · w / 2 + constant

    A clip shows no true size, so lengths are in the mm of a walker of the usual size.

    Attributes
    ----------
    names : tuple of str
        The tracker's joints, with any heels and toes.
    walker : ndarray of shape (5, joints, 3)
        The most probable postures p0, p1, q1, p2, q2. What the clip hides is a guess.
    information : ndarray of shape (15 * joints,)
        In the order of ``walker.ravel()``.
    blocks : ndarray of shape (joints, 15, 15)
        Each joint's precision, if the camera, the path and the phase were known.
    unknowns : ndarray of shape (n, 15 * joints)
        U, such that not knowing them takes UᵀU off the precision.
    views, view_errors : ndarray of shape (passes, 2)
        Azimuth and elevation in degrees at the middle of each pass, and their standard errors. The
        cycle shows the first.
    strides : ndarray of shape (passes,)
        The length of each pass.
    lengths : ndarray of shape (joints,)
        The median length in the first pass's image of the bone above each joint, on either side.
    seen : ndarray of shape (joints,)
        The share of the frames that show each joint.
    noise, spread : ndarray of shape (joints,)
        The root mean square of each joint's misfit, and of its change from stride to stride.
    stride_time_spread : float
        The standard deviation, in seconds. Both spreads are NaN with fewer than two strides.
    speed, speed_error : float
        A second, and its standard error, which is NaN in files that were saved without it.
    detail : ndarray of shape (postures, joints, 3)
        The walker's further postures p3, q3, p4, ..., which the likelihood has integrated out.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 3, 30)  # simulated
    >>> clip = gs.Recording(walk.positions[..., [0, 2]], walk.names, rate=30)
    >>> gs.GaitPreprocessor().analyze(clip).cycle.evidence
    <ClipEvidence: 3.2 strides in 1 pass, 15 joints, from azimuth -...>
    """

    names: tuple[str, ...]
    walker: Floats
    information: Floats
    blocks: Floats
    unknowns: Floats
    views: Floats
    view_errors: Floats
    strides: Floats
    lengths: Floats
    seen: Floats
    noise: Floats
    spread: Floats
    stride_time_spread: float
    speed: float
    detail: Floats
    speed_error: float = np.nan

    def __post_init__(self) -> None:
        n_joints, size = len(self.names), 3 * _N_POSTURES
        shapes = {
            "walker": (_N_POSTURES, n_joints, 3),
            "detail": (len(self.detail), n_joints, 3),
            "information": (size * n_joints,),
            "blocks": (n_joints, size, size),
            "unknowns": (len(self.unknowns), size * n_joints),
            "views": (len(self.strides), 2),
            "view_errors": (len(self.strides), 2),
            "strides": (len(self.strides),),
        } | dict.fromkeys(_BY_JOINT, (n_joints,))
        for name, shape in shapes.items():
            array = self.__dict__[name] = as_floats(getattr(self, name), name)
            if array.shape != shape:
                raise InputError(f"{name} must have the shape {shape}; got {array.shape}.")

    @property
    def precision(self) -> Floats:
        """The matrix of shape (15 * joints, 15 * joints); singular in what the clip hides."""
        return joint_precision(self.blocks, self.unknowns)

    def select(self, names: Sequence[str]) -> "ClipEvidence":
        """Return the evidence on these joints, in this order, with the others integrated out."""
        if tuple(names) == self.names:
            return self
        if lacking := [name for name in names if name not in self.names]:
            raise InputError(f"This clip has no evidence on {', '.join(lacking)}.")
        kept = [self.names.index(name) for name in names]
        others = [i for i, name in enumerate(self.names) if name not in names]
        rows = rows_by_joint(len(self.names))
        kept_rows = np.arange(self.walker.size).reshape(self.walker.shape)[:, kept].ravel()

        # The Schur complement, by Woodbury's identity, which keeps the form of blocks less UᵀU.
        U = self.unknowns.T[rows[others]]
        solved = np.linalg.solve(self.blocks[others] + _VAGUE * np.eye(rows.shape[1]), U)
        root = np.linalg.cholesky(np.eye(U.shape[2]) - np.einsum("jan,jam->nm", U, solved))
        unknowns = np.linalg.solve(root, self.unknowns[:, kept_rows])
        information = (self.information + _VAGUE * self.walker.ravel())[rows[others]]
        shift = np.linalg.solve(root, np.einsum("jan,ja->n", solved, information))
        return replace(
            self,
            names=tuple(names),
            walker=self.walker[:, kept],
            detail=self.detail[:, kept],
            information=self.information[kept_rows] + shift @ unknowns,
            unknowns=unknowns,
            **{name: getattr(self, name)[kept] for name in ("blocks", *_BY_JOINT)},
        )

    @classmethod
    def _upgrade(cls, arguments: dict[str, Any], state: dict[str, Any], version: int) -> None:
        if version == 2:
            arguments["detail"] = np.empty((0, len(arguments["names"]), 3))

    def __reduce__(self) -> tuple[Any, ...]:
        return by_constructor(self)

    def __repr__(self) -> str:
        passes = "1 pass" if len(self.views) == 1 else f"{len(self.views)} passes"
        return (
            f"<ClipEvidence: {self.strides.sum():.1f} strides in {passes}, "
            f"{len(self.names)} joints, from azimuth {self.views[0, 0]:z.0f}>"
        )


def joint_precision(blocks: Floats, unknowns: Floats) -> Floats:
    """Return the precision of all joints together: their `blocks`, less UᵀU of the `unknowns`."""
    precision, rows = -unknowns.T @ unknowns, rows_by_joint(len(blocks))
    precision[rows[:, :, None], rows[:, None]] += blocks
    return precision


def rows_by_joint(n_joints: int) -> Ints:
    """Return where each joint's 5 postures x 3 axes lie in a raveled walker: (joints, 15)."""
    rows = np.arange(_N_POSTURES * n_joints * 3).reshape(_N_POSTURES, n_joints, 3)
    return rows.transpose(1, 0, 2).reshape(n_joints, -1)
