"""Measure the command's time and peak memory on very large and very small inputs (Linux).

Usage: python benches/scale.py MSINO
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from harness import print_heading, print_row, print_setup
from measurement import doughnut

STEPS = 300
BATCH = 1024
FIXED = ["--width", "64", "--frequency", "3", "--encoding", "none", "--networks", "1"]


def measure(*command: object) -> tuple[float, float]:
    """Return a command's seconds and peak gigabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    words = [*map(str, command), "--device", "cpu"]
    child = subprocess.Popen(words, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def write_inputs(folder: Path) -> None:
    """Write tables with gradients on the sphere, and meshes with values."""
    for count in (10, 1_000_000, 10_000_000):
        rng = np.random.default_rng(0)
        lat, lon = np.arcsin(rng.uniform(-1, 1, count)), rng.uniform(-3.14, 3.14, count)
        u = np.cos(lat) * np.sin(lon)
        columns = [*np.degrees([lat, lon]), u, np.cos(lon), -np.sin(lat) * np.sin(lon)]
        table = np.rec.fromarrays(columns, names="lat,lon,u,du_deast,du_dnorth")  # type: ignore[call-overload]
        np.save(folder / f"{count}.npy", table)
        if count <= 1_000_000:
            places, path = np.degrees([lat, lon]).T, folder / f"{count}.csv"
            np.savetxt(path, places, "%.6f", ",", header="lat,lon", comments="")
    for side in (316, 1000):
        vertices, triangles = doughnut(side)
        with (folder / f"{side}.off").open("w") as file:
            file.write(f"OFF\n{len(vertices)} {len(triangles)} 0\n")
            np.savetxt(file, vertices, "%.8f")
            np.savetxt(file, triangles, "3 %d %d %d")
        np.save(folder / f"{side}.npy", np.sin(2 * vertices[:, 0]) * vertices[:, 2])


def long_fits(msino: str, folder: Path) -> None:
    """Print the peak memory of a short and a long fit, whose shrinking steps keep it gaining."""
    for steps in (1000, 100_000):
        out = folder / f"long{steps}"
        fit = [msino, "fit", folder / "1000000.npy", "--out", out, *FIXED, "--beta", 0]
        limits = ["--batch", 64, "--schedule", "inverse", "--max-steps", steps]
        seconds, peak = measure(*fit, "--depth", 2, *limits)
        taken = json.loads((out / "summary.json").read_text())["steps"]
        print_row(f"`fit`, {taken:,} steps", f"{seconds:.1f}", f"{peak:.2f}", "")


def predictions(msino: str, folder: Path) -> None:
    """Print the times from CSV to CSV, also with a network of one unit, and pandas' for the files alone."""
    least = ["--width", 1, "--depth", 1, "--max-steps", 1, "--out", folder / "unit"]
    measure(msino, "fit", folder / "1000000.npy", *least)
    for count, model, label in [
        (10, "run0", ""),
        (1_000_000, "run0", ""),
        (1_000_000, "unit", ", one unit"),
    ]:
        points, out = folder / f"{count}.csv", folder / "answers.csv"
        predict = [msino, "predict", folder / model, points, "--gradient", "--out", out]
        runs = [measure(*predict) for _ in range(5)]
        seconds, peak = map(statistics.median, zip(*runs, strict=True))
        case = f"`predict --gradient`, {count:,} points{label}"
        print_row(case, f"{seconds:.3f}", f"{peak:.2f}", "")

    import pandas

    answers, start = pandas.read_csv(out), time.perf_counter()
    pandas.read_csv(points)
    answers.to_csv(out, index=False)
    seconds = time.perf_counter() - start
    print_row("pandas, reading and writing those files", f"{seconds:.3f}", "", "")


def main(msino: str) -> None:
    """Print the table."""
    print_setup(msino, [])
    print_heading("Command", "Seconds", "Peak GB", "Seconds an epoch")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child inherits the peak memory of its parent, so this one must stay small.
        subprocess.run([sys.executable, __file__, "--write", name], check=True)
        fits: dict[str, tuple[int, list[object]]] = {
            f"{count:,} samples with gradients": (count, [folder / f"{count}.npy"])
            for count in (1_000_000, 10_000_000)
        }
        for side in (316, 1000):
            mesh = [folder / f"{side}.npy", "--on", folder / f"{side}.off"]
            fits[f"{side**2:,} vertices with β"] = (side**2, [*mesh, "--beta", 1e-6])
        for index, (case, (count, data)) in enumerate(fits.items()):
            out, limits = (
                folder / f"run{index}",
                ["--max-steps", STEPS, "--batch", BATCH],
            )
            seconds, peak = measure(msino, "fit", *data, "--out", out, *FIXED, *limits)
            with (out / "metrics.csv").open() as file:
                first, *_, last = csv.DictReader(file)
            spent = float(last["seconds"]) - float(first["seconds"])
            epoch = spent / (int(last["step"]) - int(first["step"])) * count / BATCH
            print_row(f"`fit`, {case}", f"{seconds:.1f}", f"{peak:.2f}", f"{epoch:.1f}")
        long_fits(msino, folder)
        predictions(msino, folder)


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write_inputs(Path(sys.argv[2]))
    else:
        main(sys.argv[1])
