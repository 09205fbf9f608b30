"""Three-mode PCA as a transformer."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gaitstyle.core import (
    Cycle,
    Floats,
    InputError,
    Labels,
    as_classes,
    as_floats,
    check_share,
    column,
    one_blas_thread,
    one_each,
)
from gaitstyle.threemode import davis_gao
from gaitstyle.threemode.base import WalkerEstimator, WalkersLike, as_trajectories

if TYPE_CHECKING:
    from tensorly.tucker_tensor import TuckerTensor

# The refinement stops when a sweep lowers the relative error by less than this.
_TOLERANCE = 5e-5
_MAX_SWEEPS = 100
_ROUNDING = 1e-12  # Prototypes that differ by less than this share of their size are the same.


class ThreeModePCA(TransformerMixin, WalkerEstimator):
    r"""Factor prototype walkers into posture, time and style.

    The centred prototypes are

    .. math:: [\bar Z_1 \mid \bar Z_2 \mid \dots] = P C (G^\top \otimes T^\top)

    which is Eq. 1 of Davis and Gao. A walker's style parameters are the row of G that
    reconstructs it best (Eq. 11). :mod:`gaitstyle.threemode.davis_gao` has each step.

    Parameters
    ----------
    modal_fit : float
        The share of the summed singular values that P and T keep.
    refine : bool
        With more than two prototypes, the P and T of Eqs. 2 and 3 are not the best of their size.
        Improve them by alternating least squares (Kroonenberg and de Leeuw).

    Attributes
    ----------
    posture_ : ndarray of shape (joints * dims, posture modes)
        P. The trajectories run through each joint's axes in turn.
    time_ : ndarray of shape (frames, time modes)
        T.
    style_ : ndarray of shape (prototypes, style modes)
        G. For two prototypes it is [-1, 1] / sqrt(2).
    core_ : ndarray of shape (posture modes, time modes, style modes)
        C.
    mean_ : ndarray of shape (frames, joints, dims)
        The mean of the prototypes.
    classes_ : ndarray of shape (prototypes,)
        The label of each row of G.
    explained_variance_ratio_ : ndarray of shape (style modes,)
        The share of the centred prototypes' variance that each style mode holds.
    names_ : tuple of str
    unit_ : {"mm", "px", None}

    References
    ----------
    J. W. Davis and H. Gao (2004). Gender recognition from walking movements using adaptive
    three-mode PCA. IEEE Workshop on Articulated and Nonrigid Motion. Section 3.1.

    P. M. Kroonenberg and J. de Leeuw (1980). Principal component analysis of three-mode data by
    means of alternating least squares algorithms. Psychometrika 45, 69-97.

    Examples
    --------
    >>> study = gs.datasets.make_study(20)
    >>> pca = gs.ThreeModePCA(modal_fit=0.75).fit(study, "sex")
    >>> pca.classes_, pca.style_.round(3).ravel()
    (array(['F', 'M'], dtype='<U1'), array([-0.707,  0.707]))
    >>> (caricature,) = pca.inverse_transform([[3.0]])
    >>> pca.transform([caricature]).round(6)
    array([[3.]])
    """

    _saved = (
        *WalkerEstimator._saved,
        *("classes_", "posture_", "time_", "style_", "core_", "explained_variance_ratio_"),
    )

    def __init__(self, modal_fit: float = 0.75, *, refine: bool = True) -> None:
        self.modal_fit = modal_fit
        self.refine = refine

    @one_blas_thread()
    def fit(self, X: WalkersLike, y: Labels | None = None) -> Self:
        """Average each class to a prototype, and factor the prototypes.

        Parameters
        ----------
        X : Study, list of Cycle, array of shape (walkers, frames, joints, dims), or table
        y : array_like of shape (walkers,) or str, optional
            Classes, or a study's column. Without labels, every walker is a prototype.
        """
        modal_fit = check_share("modal_fit", self.modal_fit)
        prototypes = self._training_walkers(X).positions
        if len(prototypes) < 2:
            raise InputError("X holds 1 sample; at least two prototypes are needed.")
        self.classes_ = np.arange(len(prototypes))
        if y is not None:
            self.classes_, codes = as_classes(one_each("y", column(X, "y", y), len(prototypes)))
            members = (prototypes[codes == code] for code in range(len(self.classes_)))
            prototypes = np.array([walkers.mean(axis=0) for walkers in members])
        if not differ(prototypes):
            raise InputError("The prototypes are all the same, so there is no style to factor.")

        cube, mean = davis_gao.centered_cube(as_trajectories(prototypes).mT)
        P = davis_gao.posture_basis(cube, modal_fit)
        T = davis_gao.time_basis(cube, modal_fit)
        if self.refine and len(prototypes) > 2:
            P, T = _refine(cube, P, T)
        # Eq. 4 on what P and T keep, so that the style modes of the core are orthogonal.
        G = davis_gao.style_basis(_along_time(T, _along_posture(P, cube)))
        self.posture_, self.time_, self.style_ = P, T, G
        self.core_ = davis_gao.core(cube, P, T, G)
        self.explained_variance_ratio_ = (self.core_**2).sum(axis=(0, 1)) / np.vdot(cube, cube)
        self.mean_ = mean.T.reshape(prototypes.shape[1:])
        return self

    @property
    def tucker_(self) -> "TuckerTensor":
        """A ``TuckerTensor`` (trajectories, frames, prototypes) in tensorly's current backend."""
        import tensorly as tl

        core, *bases = map(tl.tensor, (self.core_, self.posture_, self.time_, self.style_))
        return tl.tucker_tensor.TuckerTensor((core, bases))

    @one_blas_thread()
    def transform(self, X: WalkersLike) -> Floats:
        """Return the style parameters of Eq. 11, of shape (walkers, style modes)."""
        walkers = as_trajectories(self._walkers(X))
        # In the bases P and T, alpha is the core and a walker is a few numbers.
        mean = as_trajectories(self.mean_) @ self.posture_
        centred = (walkers @ self.posture_ - mean).mT @ self.time_
        return davis_gao.plain_estimate(centred, np.moveaxis(self.core_, -1, 0))

    @one_blas_thread()
    def inverse_transform(self, X: ArrayLike) -> list[Cycle] | Floats:
        """Return the walkers that have these style parameters (Eq. 6).

        Parameters
        ----------
        X : array_like of shape (walkers, style modes)

        Returns
        -------
        list of Cycle, or ndarray
            The kind of input that :meth:`fit` was given.
        """
        check_is_fitted(self, "core_")
        styles, n_modes = as_floats(X, "The style parameters"), self.style_.shape[1]
        if styles.shape[1:] != (n_modes,) or not np.isfinite(styles).all():
            raise InputError(
                f"The style parameters must be finite, in the shape (walkers, {n_modes}); "
                f"got the shape {styles.shape}."
            )
        centred = davis_gao.reconstruct(self.posture_, self.time_, self.core_, styles)
        walkers = self.mean_ + centred.mT.reshape(-1, *self.mean_.shape)
        if not self.from_array_:
            return [Cycle(walker, self.names_, unit=self.unit_) for walker in walkers]
        is_table = walkers.shape[-1] == 1
        return walkers[..., 0].mT.reshape(len(walkers), -1) if is_table else walkers

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return a name for each style parameter."""
        check_is_fitted(self, "core_")
        return np.array([f"style{i}" for i in range(self.style_.shape[1])], dtype=object)


def differ(prototypes: Floats) -> bool:
    """Say whether the prototypes differ by more than rounding."""
    return bool(np.ptp(prototypes, axis=0).max() > _ROUNDING * np.abs(prototypes[0]).max())


def _along_posture(P: Floats, cube: Floats) -> Floats:
    return np.tensordot(P.T, cube, axes=1)


def _along_time(T: Floats, cube: Floats) -> Floats:
    return T.T @ cube


def _refine(cube: Floats, P: Floats, T: Floats) -> tuple[Floats, Floats]:
    """Refit each basis in turn to what the other keeps, at the sizes that they have."""
    total, error = np.vdot(cube, cube), np.inf
    for _ in range(_MAX_SWEEPS):
        P = davis_gao.posture_basis(_along_time(T, cube), 1.0)[:, : P.shape[1]]
        in_posture = _along_posture(P, cube)
        T = davis_gao.time_basis(in_posture, 1.0)[:, : T.shape[1]]
        explained = np.square(_along_time(T, in_posture)).sum()
        previous, error = error, np.sqrt(max(1 - explained / total, 0))
        if previous - error < _TOLERANCE:
            break
    return P, T
