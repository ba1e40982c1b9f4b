"""Time msino's readers beside pandas and trimesh, and check that they read the same.

Usage: python reading_peers.py BENCH [FORMAT...], where BENCH is the binary built from
reading.rs. Each file has a million rows or vertices, and its growth in time and memory is
over a file a tenth of that size. Needs Linux, numpy, pandas and trimesh.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh

from harness import print_heading, print_row, run
from measurement import Measurement, doughnut, in_own_process, measure

FORMATS = ["csv", "ply", "obj"]
SIZE = 1_000_000


def write(path: Path, size: int) -> None:
    """Save about `size` rows or vertices, as the peer saves them. PLY is binary."""
    if path.suffix == ".csv":
        numbers = np.random.default_rng(0).uniform(-90, 90, (size, 5))
        names = ["lat", "lon", "u", "du_deast", "du_dnorth"]
        pd.DataFrame(numbers, columns=names).to_csv(path, index=False)
    else:
        trimesh.Trimesh(*doughnut(math.isqrt(size)), process=False).export(path)


def run_peer(path: Path) -> Measurement:
    """Read with the peer. trimesh skips its merging of vertices, which is slow."""
    if path.suffix == ".csv":
        return measure(
            "pandas", lambda: pd.read_csv(path), lambda table: list((table**2).sum())
        )
    return measure(
        "trimesh",
        lambda: trimesh.load(path, process=False),
        lambda mesh: [np.sum(part**2.0) for part in (mesh.vertices, mesh.faces)],
    )


def megabytes(measurement: Measurement) -> float:
    """Give the memory that reading added to the process at its peak."""
    return measurement["peak_mb"] - measurement["before_mb"]


def compare(bench: Path, path: Path) -> None:
    """Print the row of the format that `path` names."""
    ours: list[Measurement] = []
    for size in (SIZE // 10, SIZE):
        write(path, size)
        ours.append(json.loads(run(bench, path)))
    (small, large), peer = ours, in_own_process(run_peer, path)
    np.testing.assert_allclose(large["check"], peer["check"], rtol=1e-9)
    print_row(
        path.suffix[1:].upper(),
        peer["peer"],
        f"{large['ms']:.0f}",
        f"{peer['ms']:.0f}",
        f"{peer['ms'] / large['ms']:.1f}×",
        f"{megabytes(large):.0f} / {megabytes(peer):.0f}",
        f"{large['ms'] / small['ms']:.1f}×",
        f"{megabytes(large) / megabytes(small):.1f}×",
    )


def main() -> None:
    """Print one table row for each format."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("formats", nargs="*", default=FORMATS)
    arguments = parser.parse_args()
    print_heading(
        *["Format", "Peer", "msino, ms", "Peer, ms", "Speed", "MB, msino / peer"],
        *["Growth in time", "Growth in memory"],
    )
    with tempfile.TemporaryDirectory() as folder:
        for extension in arguments.formats:
            compare(arguments.bench, Path(folder, f"data.{extension}"))


if __name__ == "__main__":
    main()
