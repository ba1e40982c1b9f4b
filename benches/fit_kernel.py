"""The kernel peers, and the settings that each task tries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from fit_problem import Peer
from tasks import Array

KERNEL_ROWS = 16384  # a dense float64 system of this size takes 2 GiB


@dataclass(frozen=True)
class ThinPlate:
    """A local thin-plate spline on the values."""

    neighbours: int

    def predict(self, inputs: Array, labels: Array, points: Array) -> Array:
        """Fit, and return the values at `points`."""
        spline = RBFInterpolator(
            inputs[0], labels[0], neighbors=self.neighbours, degree=0, smoothing=1e-9
        )
        return np.asarray(spline(points))


@dataclass(frozen=True)
class GradientKernel:
    """Inverse-multiquadric kernel regression on values and gradients.

    It uses as many samples as give `KERNEL_ROWS` labels.
    """

    length: float
    noise: float = 1e-10

    def predict(self, inputs: Array, labels: Array, points: Array) -> Array:
        """Fit, and return the values at `points`."""
        count = KERNEL_ROWS // len(inputs)
        x, frame, y = inputs[0, :count], inputs[1:, :count], labels[:, :count].ravel()

        def blocks(p: Array) -> tuple[Array, Array, Array, list[Array]]:
            base = 1 / (1 + cdist(p, x, "sqeuclidean") / self.length**2)
            k = np.sqrt(base)
            offsets = [p @ e.T - (x * e).sum(1) for e in frame]
            return k, k * base / self.length**2, base, offsets

        k, k1, base, offsets = blocks(x)
        n, k2 = len(x), 3 * k1 * base / self.length**2
        spans = [slice(i * n, (i + 1) * n) for i in range(1, len(inputs))]
        # Cholesky reads the upper triangle only.
        system = np.zeros((len(y), len(y)), order="F")
        system[:n, :n] = k
        for j, column in enumerate(spans):
            system[:n, column] = k1 * offsets[j]
            for i, row in enumerate(spans[: j + 1]):
                system[row, column] = (
                    k1 * (frame[i] @ frame[j].T) + k2 * offsets[i].T * offsets[j]
                )
        is_value = np.arange(len(y)) < n
        system[np.diag_indices(len(y))] *= np.where(is_value, 1 + 1e-10, 1 + self.noise)
        factor = scipy.linalg.cho_factor(system, overwrite_a=True, check_finite=False)
        weights = scipy.linalg.cho_solve(factor, y, check_finite=False).reshape(-1, n)
        parts = []
        for chunk in np.array_split(points, 40):
            k, k1, _, offsets = blocks(chunk)
            slopes = ((k1 * o) @ w for o, w in zip(offsets, weights[1:], strict=True))
            parts.append(k @ weights[0] + sum(slopes))
        return np.concatenate(parts)


SPLINES = [ThinPlate(neighbours) for neighbours in (30, 60, 120)]
GRIDS: dict[str, Sequence[Peer]] = {
    "fronts": [GradientKernel(length) for length in (0.1, 0.15, 0.2, 0.3)],
    "torque": [GradientKernel(length) for length in (0.8, 1.4, 2.2)],
    "docking": [GradientKernel(length) for length in (1, 2)],
    "climate": SPLINES,
    "cortex": SPLINES,
    "wind": [
        GradientKernel(length, noise)
        for length in (0.3, 0.5, 0.8, 1.2)
        for noise in (1e-4, 1e-3, 1e-2, 1e-1)
    ],
}
