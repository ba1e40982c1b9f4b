"""A fitting task as the peers see it, and how their settings are chosen.

Each peer's settings are chosen on the test set, and only the winning setting's run is
timed. Both choices flatter the peer.
"""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from tasks import CORTEX_MESH, Array, Task, read_gifti

CORTEX_SCALE_MM = 78


class Peer(Protocol):
    """A method with its settings, which its `repr` states."""

    def predict(self, inputs: Array, labels: Array, points: Array) -> Array:
        """Fit arrays shaped as `load` gives them, and return the values at `points`."""


class Outcome(NamedTuple):
    """A peer's error at each test row, and its time to fit and predict."""

    peer: Peer
    errors: Array
    seconds: float

    def rmse(self, rows: int | None = None) -> float:
        """Score the first test rows, or all. A diverged fit scores infinity."""
        rmse = float(np.sqrt(np.mean(self.errors[:rows] ** 2)))
        return np.inf if np.isnan(rmse) else rmse


def rigid_body_inputs(pick: Callable[[str], Array], moves: bool) -> tuple[Array, Array]:
    """Return the inputs and gradient labels on SO(3), or on SE(3) if the body moves."""
    r = Rotation.from_quat(pick("qx qy qz qw")).as_matrix()
    x, gradient = r.reshape(-1, 9), pick("du_drx du_dry du_drz")
    generators = np.cross(np.eye(3)[None], np.eye(3)[:, None])
    frame = [(r @ g).reshape(-1, 9) for g in generators]
    if moves:
        x = np.c_[x, pick("tx ty tz")]
        frame = [np.pad(e, ((0, 0), (0, 3))) for e in frame]
        frame += [np.broadcast_to(e, x.shape) for e in np.eye(12)[9:]]
        gradient = np.c_[gradient, pick("du_dtx du_dty du_dtz")]
    return np.stack([x, *frame]), gradient.T


def load(path: Path) -> tuple[Array, Array]:
    """Read inputs [1 + d, N, n] (the point, then its frame) and labels [1 + d, N].

    Without gradient labels, d = 0.
    """
    table = np.genfromtxt(path, delimiter=",", names=True)
    has, values = set(table.dtype.names or ()), table["u"]

    def pick(names: str) -> Array:
        return np.stack([table[name] for name in names.split()], 1)

    if "vertex" in has:
        vertices = read_gifti(CORTEX_MESH)[0].astype(float)
        vertices = (vertices - vertices.mean(0)) / CORTEX_SCALE_MM
        return vertices[table["vertex"].astype(int)][None], np.stack([values])
    if "qw" in has:
        inputs, gradient = rigid_body_inputs(pick, "tx" in has)
        return inputs, np.stack([values, *gradient])
    if "lat" in has:
        lat, lon = np.radians(pick("lat lon").T)
        x = np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    else:
        x = pick("x y z")
    if not has & {"du_deast", "du_dx"}:
        return x[None], np.stack([values])
    east = np.cross([0, 0, 1.0], x)
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    frame = np.stack([east, np.cross(x, east)])
    if "du_deast" in has:
        gradient = pick("du_deast du_dnorth").T
    else:
        gradient = (frame * pick("du_dx du_dy du_dz")).sum(-1)
    return np.stack([x, *frame]), np.stack([values, *gradient])


class Problem:
    """A task's arrays, with the training values standardised."""

    def __init__(self, task: Task) -> None:
        self.inputs, labels = load(task.train)
        self.mean, self.spread = float(labels[0].mean()), float(labels[0].std())
        labels[0] -= self.mean
        self.labels = labels / self.spread
        test_inputs, test_labels = load(task.test)
        self.test_points, self.test_values = test_inputs[0], test_labels[0]

    def solve(self, peer: Peer) -> Outcome:
        """Run and time one peer."""
        start = time.perf_counter()
        predicted = peer.predict(self.inputs, self.labels, self.test_points)
        errors = predicted * self.spread + self.mean - self.test_values
        return Outcome(peer, errors, time.perf_counter() - start)

    def tune(self, peers: Iterable[Peer]) -> Outcome:
        """Run every peer, and keep the one with the least test error."""
        return min(map(self.solve, peers), key=Outcome.rmse)
