"""Cholesky's factor and its uses, straight from LAPACK.

A score takes thousands of these on small matrices, where SciPy's checks cost as much as the work.
"""

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas, lapack

from gaitstyle.core import Floats


def cholesky(matrix: Floats) -> Floats:
    """Return the lower L with ``L Lᵀ = matrix``, which is symmetric and is overwritten."""
    potrf = lapack.spotrf if matrix.dtype == np.float32 else lapack.dpotrf
    root, failed = potrf(matrix.T, lower=1, overwrite_a=1)
    if failed:
        raise LinAlgError("A covariance is not positive definite; check the cycles' unit.")
    return root


def invert_root(root: Floats) -> Floats:
    """Return the inverse of a factor from :func:`cholesky`."""
    return lapack.dtrtri(root, lower=1)[0]


def whiten(root: Floats, matrix: Floats) -> Floats:
    """Return L⁻¹ `matrix`, for a factor L from :func:`cholesky` or from NumPy."""
    if root.flags.c_contiguous:  # NumPy's is Lᵀ in LAPACK's order, which saves a copy.
        return blas.dtrsm(1.0, root.T, matrix.T, side=1, lower=0).T
    return blas.dtrsm(1.0, root, matrix.T, side=1, lower=1, trans_a=1).T


def solve_with_root(root: Floats, vector: Floats) -> Floats:
    """Return x with ``L Lᵀ x = vector``, for a factor from :func:`cholesky`."""
    potrs = lapack.spotrs if root.dtype == np.float32 else lapack.dpotrs
    return potrs(root, vector, lower=1)[0]
