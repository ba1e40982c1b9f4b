"""Time msino's mesh operators beside libigl and SciPy, and check that they agree.

Usage: python surface_peers.py BENCH [WORKLOAD...], where BENCH is the binary built from
surfaces.rs. The cortex is read from the folder in MSINO_TEST_DATA. Needs Linux, numpy,
scipy, libigl and nibabel. Each measurement has a process of its own, for its peak memory.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import igl
import numpy as np
from nibabel import loadsave
from scipy import sparse
from scipy.sparse import linalg

from measurement import Measurement, Mesh, doughnut, in_own_process, measure

PEERS = {
    "cotangent-10k": ["libigl"],
    "cotangent-1m": ["libigl"],
    "delaunay-10k": ["libigl"],
    "delaunay-1m": ["libigl"],
    "eigenpairs-cortex": ["scipy", "scipy, symmetric LU"],
}
# msino leaves an edge unflipped down to a weight of -1e-6, which can move a few areas.
AGREEMENT = {"cotangent": 1e-9, "delaunay": 1e-5, "eigenpairs": 1e-9}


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
            rows.append(in_own_process(run_peer, workload, peer))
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
