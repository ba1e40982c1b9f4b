"""Time msino's mesh operators beside libigl and SciPy, and check that they agree.

Usage: python surface_peers.py BENCH [WORKLOAD...], where BENCH is the binary built from
surfaces.rs. The cortex is read from the folder in MSINO_TEST_DATA. Needs Linux, numpy,
scipy, libigl and nibabel. Each measurement has a process of its own, for its peak memory.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypedDict

import igl
import numpy as np
from nibabel import loadsave
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

Mesh = tuple[NDArray[np.float64], NDArray[np.int64]]

PEERS = {
    "cotangent-10k": ["libigl"],
    "cotangent-1m": ["libigl"],
    "delaunay-10k": ["libigl"],
    "delaunay-1m": ["libigl"],
    "eigenpairs-cortex": ["scipy", "scipy, symmetric LU"],
}
# msino leaves an edge unflipped down to a weight of -1e-6, which can move a few areas.
AGREEMENT = {"cotangent": 1e-9, "delaunay": 1e-5, "eigenpairs": 1e-9}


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


def cotangent(mesh: Mesh) -> tuple[Any, Any]:
    """Assemble the cotangent weights and mixed Voronoi areas."""
    return igl.cotmatrix(*mesh), igl.massmatrix(*mesh, igl.MASSMATRIX_TYPE_VORONOI)


def delaunay(mesh: Mesh) -> tuple[Any, Any]:
    """Assemble the same on the intrinsic Delaunay triangulation."""
    weights, lengths, faces = igl.intrinsic_delaunay_cotmatrix(*mesh)
    return weights, igl.massmatrix_intrinsic(
        lengths, faces, igl.MASSMATRIX_TYPE_VORONOI
    )


def eigenpairs(peer: str) -> Measurement:
    """Run shift-invert eigsh at msino's shift and tolerance, plainly or tuned."""
    path = Path(os.environ["MSINO_TEST_DATA"], "cortex/pial_left.gii.gz")
    image: Any = loadsave.load(path)
    vertices, triangles = image.agg_data(("pointset", "triangle"))
    weights, mass = cotangent(
        (np.asarray(vertices, np.float64), np.asarray(triangles, np.int64))
    )
    shift = -0.1 / mass.sum()

    def plain() -> Any:
        return linalg.eigsh(-weights, 128, mass, sigma=shift, tol=1e-10)

    def tuned() -> Any:
        scale = sparse.diags(mass.diagonal() ** -0.5)
        matrix = scale @ -weights @ scale
        shifted = (matrix - shift * sparse.identity(len(vertices))).tocsc()
        factor = linalg.splu(
            shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}
        )
        inverse = linalg.LinearOperator(matrix.shape, factor.solve, dtype=np.float64)
        values, vectors = linalg.eigsh(
            matrix, 128, sigma=shift, OPinv=inverse, tol=1e-10
        )
        return values, scale @ vectors

    return measure(
        peer, plain if peer == "scipy" else tuned, lambda pairs: sorted(pairs[0])[1:]
    )


def run_peer(workload: str, peer: str) -> Measurement:
    """Measure one peer on one workload, in this process."""
    kind, size = workload.split("-")
    if kind == "eigenpairs":
        return eigenpairs(peer)
    mesh = doughnut(100 if size == "10k" else 1000)
    build = cotangent if kind == "cotangent" else delaunay
    return measure(
        peer,
        lambda: build(mesh),
        lambda matrices: [np.sum(part.data**2) for part in matrices],
    )


def main() -> None:
    """Print one table row for each workload and peer."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("workloads", nargs="*", default=list(PEERS))
    arguments = parser.parse_args()
    if (
        "eigenpairs-cortex" in arguments.workloads
        and "MSINO_TEST_DATA" not in os.environ
    ):
        parser.error("eigenpairs-cortex needs MSINO_TEST_DATA")
    print(
        "| Workload | Peer | ms | Time over msino's | MB with inputs loaded | Peak MB |"
    )
    print("|---|---|---|---|---|---|")
    for workload in arguments.workloads:
        ours: Measurement = json.loads(
            subprocess.check_output([arguments.bench, workload])
        )
        rows = [ours]
        for peer in PEERS[workload]:
            with ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn")
            ) as process:
                rows.append(process.submit(run_peer, workload, peer).result())
        for row in rows:
            tolerance = AGREEMENT[workload.split("-")[0]]
            np.testing.assert_allclose(ours["check"], row["check"], rtol=tolerance)
            print(
                f"| {workload} | {row['peer']} | {row['ms']:.2f} | {row['ms'] / ours['ms']:.1f} "
                f"| {row['before_mb']:.0f} | {row['peak_mb']:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
