"""The training step that the JAX and PyTorch peers time, on the workloads of `msino bench`.

A step is the loss (value, gradient and Laplacian terms) on a full batch, its parameter
gradient, and an Adam update. `xp` is either array library.
"""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

LAMBDA, BETA, LEARNING_RATE = 0.1, 1e-6, 1e-4
WORKLOADS = {
    "small": ("sphere", [3, 64, 64, 64, 1], 4096),
    "large": ("sphere", [3, 64, 64, 64, 1], 262144),
    "medium": ("sphere", [3, 128, 128, 128, 128, 1], 65536),
    "wide": ("sphere", [3, 256, 256, 256, 256, 1], 65536),
    "rotation": ("so3", [9, 64, 64, 64, 3], 16384),
}

Array = NDArray[np.float64]
Layers = Sequence[Sequence[Any]]
Batch = Sequence[Any]
Loss = Callable[[Layers, Batch], Any]


def sample(manifold: str, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    """Draw points [B, n], with frames [d, B, n] and the embedding's Laplacian [B, n]."""
    if manifold == "sphere":
        x = rng.normal(size=(count, 3))
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        east = np.cross([0.0, 0.0, 1.0], x)
        east /= np.linalg.norm(east, axis=1, keepdims=True)
        return x, np.stack([east, np.cross(x, east)]), -2 * x
    from scipy.spatial.transform import Rotation

    r = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    generators = np.cross(np.eye(3)[None], np.eye(3)[:, None])
    frame = np.stack([(r @ g).reshape(count, 9) for g in generators])
    return r.reshape(count, 9), frame, -2 * r.reshape(count, 9)


def problem(workload: str) -> tuple[Layers, Batch]:
    """Draw a workload's weights and biases, and its inputs and labels."""
    manifold, widths, count = WORKLOADS[workload]
    rng = np.random.default_rng(0)
    x, frame, bend = sample(manifold, count, rng)
    values = rng.normal(size=(count, widths[-1]))
    gradients = rng.normal(size=(len(frame), count, widths[-1]))
    layers = [
        (rng.uniform(-1, 1, (i, o)) * (6 / i) ** 0.5, rng.uniform(-1, 1, o) / i**0.5)
        for i, o in pairwise(widths)
    ]
    return layers, (x, frame, bend, values, gradients)


def combine(value_residual: Any, gradient_residual: Any, laplacian: Any) -> Any:
    """Sum the loss's three terms."""
    total = (value_residual**2).sum() + LAMBDA * (gradient_residual**2).sum()
    return (total + BETA * (laplacian**2).sum()) / len(value_residual)


def jet_loss(xp: Any, layers: Layers, batch: Batch) -> Any:
    """Carry the value, frame derivatives and Laplacian through one forward pass."""
    u, du, lap, values, gradients = batch
    for w, b in layers[:-1]:
        u, du, lap = u @ w + b, du @ w, lap @ w
        s, c = xp.sin(u), xp.cos(u)
        u, du, lap = s, c * du, c * lap - s * (du * du).sum(0)
    w, b = layers[-1]
    return combine(u @ w + b - values, du @ w - gradients, lap @ w)


def plain_forward(xp: Any, layers: Layers, x: Any) -> Any:
    """Compute the network's values alone."""
    for w, b in layers[:-1]:
        x = xp.sin(x @ w + b)
    return x @ layers[-1][0] + layers[-1][1]


def median_ms(run: Callable[[], object], steps_per_run: int) -> float:
    """Time a step. `run` must return only when the device has finished."""
    run()
    times: list[float] = []
    deadline = time.perf_counter() + 2
    while len(times) < 3 or (time.perf_counter() < deadline and len(times) < 30):
        start = time.perf_counter()
        run()
        times.append((time.perf_counter() - start) / steps_per_run)
    return 1e3 * statistics.median(times)


def report(workload: str, peer: str, ms: float) -> None:
    """Print a line of JSON, as `msino bench` does."""
    print(json.dumps({"workload": workload, "peer": peer, "ms": ms}), flush=True)
