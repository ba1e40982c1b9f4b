"""Time and memory, measured as measuring/mod.rs measures msino's, and a mesh to work on."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

Mesh = tuple[NDArray[np.float64], NDArray[np.int64]]


class Measurement(TypedDict):
    """One line of the binary's output."""

    peer: str
    ms: float
    before_mb: float
    peak_mb: float
    check: list[float]


def resident_megabytes(key: str) -> float:
    """Read one of Linux's figures for this process."""
    return int(Path("/proc/self/status").read_text().split(key)[1].split()[0]) / 1024


def measure(
    peer: str, work: Callable[[], Any], summarise: Callable[[Any], list[float]]
) -> Measurement:
    """Take the best time of at least three runs and two seconds, as the binary does."""
    before = resident_megabytes("VmRSS:")
    result = work()
    peak = resident_megabytes("VmHWM:")
    times: list[float] = []
    while len(times) < 3 or sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Measurement(
        peer=peer,
        ms=1e3 * min(times),
        before_mb=before,
        peak_mb=peak,
        check=summarise(result),
    )


def doughnut(side: int) -> Mesh:
    """Build the binary's mesh of side² vertices."""
    index = np.arange(side * side)
    row, column = np.divmod(index, side)
    around = (row + 0.2 * np.sin(1.7 * index)) * 2 * np.pi / side
    across = (column + 0.2 * np.sin(2.3 * index)) * 2 * np.pi / side
    radius = 2 + np.cos(across)
    vertices = np.column_stack(
        [radius * np.cos(around), radius * np.sin(around), np.sin(across)]
    )
    below, right = (row + 1) % side * side, (column + 1) % side
    cells = [
        index,
        below + column,
        below + right,
        index,
        below + right,
        row * side + right,
    ]
    return vertices, np.column_stack(cells).reshape(-1, 3)


def in_own_process(run: Callable[..., Measurement], *arguments: object) -> Measurement:
    """Measure in a new process, whose peak memory is that of the work alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run, *arguments).result()
