"""Time batched SO(3) exp and log in msino and in SciPy, in one run (Linux).

Usage: python benches/rotation_peers.py PATH_TO_THE_ROTATIONS_BENCH

Both sides map rotation vectors to matrices (exp) and back (log), on uniformly random
rotations, and allocate their results. Each measurement has a process of its own, so
its peak memory is its own. The exit status is 1 if msino is under twice as fast.
"""

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

COUNTS = (10_000, 1_000_000)
MEASURING_SECONDS = 1.0
MIN_RUNS = 7
TARGET_RATIO = 2.0


class Measurement(NamedTuple):
    """The median time of one batch, and the peak resident memory of its process."""

    ms: float
    peak_mib: float


def measure_msino(binary: Path, operation: str, count: int) -> Measurement:
    """Run the Rust benchmark on one case."""
    line = json.loads(
        subprocess.check_output([binary.resolve(), operation, str(count)])
    )
    return Measurement(line["ms"], line["peak_mib"])


def measure_scipy(operation: str, count: int) -> Measurement:
    """Time SciPy on one case, in this process."""
    rotations = Rotation.random(count, rng=np.random.default_rng(0))
    batch = rotations.as_rotvec() if operation == "exp" else rotations.as_matrix()
    del rotations

    def seconds() -> float:
        before = time.perf_counter()
        if operation == "exp":
            Rotation.from_rotvec(batch).as_matrix()
        else:
            # msino's log does not validate either, and validating slows SciPy a lot.
            Rotation.from_matrix(batch, assume_valid=True).as_rotvec()
        return time.perf_counter() - before

    seconds()
    times: list[float] = []
    end = time.perf_counter() + MEASURING_SECONDS
    while len(times) < MIN_RUNS or time.perf_counter() < end:
        times.append(seconds())
    kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return Measurement(1e3 * statistics.median(times), int(kibibytes) / 1024)


def main() -> int:
    """Print one row for each case, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the built `rotations` benchmark")
    binary: Path = parser.parse_args().binary
    print("operation    count  msino ms  SciPy ms  ratio  msino MiB  SciPy MiB")
    ratios = []
    for count in COUNTS:
        for operation in ("exp", "log"):
            ours = measure_msino(binary, operation, count)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                peer = pool.apply(measure_scipy, (operation, count))
            ratios.append(peer.ms / ours.ms)
            print(
                f"{operation:9}{count:9}{ours.ms:10.3f}{peer.ms:10.3f}"
                f"{ratios[-1]:7.1f}{ours.peak_mib:11.0f}{peer.peak_mib:11.0f}",
                flush=True,
            )
    return int(min(ratios) < TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
