"""Regression with Gaussian kernels: plain, and the bridge of Wei et al. (arXiv 2606.20206)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.spatial.distance import cdist, pdist

Floats = NDArray[np.floating]
Fitted = Callable[[Floats], Floats]
_RIDGE = 0.01
_ALPHAS = 10.0 ** np.arange(-4, 3)  # that the bridge's cross-validation tries


def _kernel_on(points: Floats) -> Callable[[Floats], Floats]:
    """From other points, their likeness to these. The columns are scaled, and the width is the median distance."""
    scale = np.where(points.std(axis=0) > 0, points.std(axis=0), 1)
    distances = pdist(points / scale, "sqeuclidean")
    width = np.median(distances[distances > 0]) if distances.any() else 1.0
    return lambda others: np.exp(-cdist(others / scale, points / scale, "sqeuclidean") / (2 * width))


def regression(points: Floats, targets: Floats, weights: Floats | None = None) -> Fitted:
    weights = np.ones(len(points)) if weights is None else weights / weights.mean()
    kernel, mean = _kernel_on(points), np.average(targets, weights=weights)
    coefficients = solve(kernel(points) + np.diag(_RIDGE / weights), targets - mean, assume_a="pos")
    return lambda others: mean + kernel(others) @ coefficients


def _adversary(gram: Floats) -> Floats:
    """The paper's M, which weighs a residual by how much of it a function of the conditions can explain."""
    count = len(gram)
    delta = 5 / count**0.4
    weighing: Floats = solve(gram / (2 * count * delta**2) + np.eye(count) / 2, gram, assume_a="pos")
    return weighing


def bridge(points: Floats, conditions: Floats, rewards: Floats) -> Fitted:
    """A function b of the points, such that the mean of b given the conditions is the reward."""
    kernel, mean = _kernel_on(points), rewards.mean()
    gram, of_conditions, targets = kernel(points), _kernel_on(conditions)(conditions), rewards - mean

    def fits(rows: slice, alphas: Floats) -> list[Floats]:
        # The paper's (KMK + aK)⁺KMR, with K taken out of both factors.
        weighing = _adversary(of_conditions[rows, rows])
        system, right = weighing @ gram[rows, rows], weighing @ targets[rows]
        return [np.linalg.solve(system + alpha * np.eye(len(system)), right) for alpha in alphas]

    losses, halves = np.zeros(len(_ALPHAS)), (slice(0, None, 2), slice(1, None, 2))
    for fitted, held in (halves, halves[::-1]):
        residuals = targets[held] - np.array(fits(fitted, _ALPHAS)) @ gram[fitted, held]
        losses += np.einsum("ai,ij,aj->a", residuals, _adversary(of_conditions[held, held]), residuals, optimize=True)
    (coefficients,) = fits(slice(None), _ALPHAS[[losses.argmin()]])
    return lambda others: mean + kernel(others) @ coefficients
