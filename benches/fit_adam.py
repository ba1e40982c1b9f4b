"""The network peer, Adam in eager PyTorch on the CPU, and the settings each task tries."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from tasks import Array

DEPTH = 3
WARM_UP_SHARE = 1 / 50

# Width, first-layer frequency and peak learning rate.
GRIDS: dict[str, list[tuple[int, float, float]]] = {
    "fronts": [*product([64], [2, 4, 6], [0.03, 0.06])],
    "torque": [*product([64], [2, 3], [0.03, 0.06]), (128, 2, 0.02)],
    "docking": [*product([64], [1, 2], [0.03])],
    "climate": [*product([128], [15, 25], [0.01, 0.02])],
    "cortex": [*product([128], [5, 10, 14], [0.003])],
    "wind": [*product([64], [1, 2, 3], [0.003, 0.01, 0.03])],
}
# The width and frequency that won each grid at seed 0, after 2000 full-batch steps.
BEST_NETWORKS: dict[str, tuple[int, float]] = {
    "fronts": (64, 4),
    "torque": (128, 2),
    "docking": (64, 1),
    "climate": (128, 15),
    "cortex": (128, 10),
    "wind": (64, 2),
}


def cosine(progress: float) -> float:
    """Fall from one to zero as `progress` goes from zero to one."""
    return float(1 + np.cos(np.pi * progress)) / 2


@dataclass(frozen=True)
class FullBatch:
    """A fixed number of steps on every sample."""

    steps: int = 2000

    def schedule(self, count: int) -> Iterator[tuple[slice | Array, float]]:
        """Yield each step's rows, and its share of the peak learning rate."""
        for step in range(self.steps):
            warm_up = (step + 1) / self.steps / WARM_UP_SHARE
            yield slice(None), min(warm_up, cosine(step / self.steps))


@dataclass(frozen=True)
class Minibatches:
    """Shuffled passes over the samples, with the schedule set by the clock."""

    seconds: float
    batch: int

    def schedule(self, count: int) -> Iterator[tuple[slice | Array, float]]:
        """Yield each step's rows, and its share of the peak learning rate."""
        rng, start = np.random.default_rng(0), time.perf_counter()
        while True:
            for rows in np.array_split(rng.permutation(count), -(-count // self.batch)):
                progress = (time.perf_counter() - start) / self.seconds
                if progress >= 1:
                    return
                yield rows, min(progress / WARM_UP_SHARE, cosine(progress))


@dataclass(frozen=True)
class Adam:
    """A sine network with `DEPTH` hidden layers, under warm-up and cosine decay."""

    width: int
    frequency: float
    rate: float
    budget: FullBatch | Minibatches

    def predict(self, inputs: Array, labels: Array, points: Array) -> Array:
        """Fit values and gradients, and return the values at `points`."""
        import torch

        x, y, p = (
            torch.tensor(array, dtype=torch.float32)
            for array in (inputs, labels, points)
        )
        torch.manual_seed(0)
        sizes = [x.shape[-1], *[self.width] * DEPTH, 1]
        layers = torch.nn.ModuleList(torch.nn.Linear(i, o) for i, o in pairwise(sizes))
        for index, layer in enumerate(layers):
            gain, phase = (self.frequency, 3.14) if index == 0 else (1, 0.1)
            bound = (3 / layer.in_features) ** 0.5 * gain
            layer.weight.data.uniform_(-bound, bound)
            layer.bias.data.uniform_(-phase, phase)

        def forward(u: Any, du: Any) -> tuple[Any, Any]:
            for layer in layers[:-1]:
                u = layer(u)
                u, du = u.sin(), u.cos() * (du @ layer.weight.T)
            return layers[-1](u)[..., 0], (du @ layers[-1].weight.T)[..., 0]

        count, gradient_energy = y.shape[1], (y[1:] ** 2).sum() + 1e-30
        optimiser = torch.optim.Adam(layers.parameters(), self.rate, fused=True)
        for rows, share in self.budget.schedule(count):
            optimiser.param_groups[0]["lr"] = self.rate * share
            optimiser.zero_grad()
            batch, wanted = x[:, rows], y[:, rows]
            u, du = forward(batch[0], batch[1:])
            energy = gradient_energy * (len(u) / count)
            loss = ((u - wanted[0]) ** 2).mean() + (
                (du - wanted[1:]) ** 2
            ).sum() / energy
            loss.backward()
            optimiser.step()
        with torch.no_grad():
            return np.asarray(forward(p, p[None][:0])[0].numpy())


def warm_up() -> None:
    """Load the parts of PyTorch that load on first use, so that no timing has them."""
    ones = np.ones((2, 4, 3))
    Adam(4, 1, 0.01, FullBatch(1)).predict(ones, ones[..., 0], ones[0])


def candidates(
    task: str, budget: FullBatch | Minibatches, best_only: bool, rate: float | None
) -> list[Adam]:
    """List a task's grid, or only its best network's part, optionally at one rate."""
    peers = (
        Adam(width, frequency, rate or listed_rate, budget)
        for width, frequency, listed_rate in GRIDS[task]
        if not best_only or (width, frequency) == BEST_NETWORKS[task]
    )
    return list(dict.fromkeys(peers))
