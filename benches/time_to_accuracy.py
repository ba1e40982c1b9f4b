"""Time how soon msino's default optimiser reaches the Adam peer's final error, on the CPU.

Both train a sine network of the peer's best width and frequency, and both are scored on
the same test rows, which msino takes as its validation file. Its seconds include set-up
and validation; neither side's include reading files.
"""

import csv
import tempfile
from pathlib import Path

import fit_adam
from fit_problem import Outcome, Problem
from harness import run
from tasks import Task

HEADING = ("Task", "Adam's RMSE", "Adam's seconds", "msino's seconds", "Sooner by")
# msino's time limit, over the time that would just meet the target.
ALLOWANCE = 1.5
TARGET_RATIOS = {"torque": 10, "docking": 10, "fronts": 5, "climate": 2}
SCORED_ROWS = 2000


def error_curve(
    task: Task, msino: str, max_time: float, spread: float
) -> list[tuple[float, float]]:
    """Fit the peer's network with msino; return seconds and RMSE at each validation."""
    width, frequency = fit_adam.BEST_NETWORKS[task.name]
    with tempfile.TemporaryDirectory() as folder:
        out, validation = Path(folder, "run"), Path(folder, "validation.csv")
        # The test rows are shuffled, so the first ones are a random sample.
        lines = task.test.read_text().splitlines(keepends=True)
        validation.write_text("".join(lines[: 1 + SCORED_ROWS]))
        run(
            *task.fit_command(msino, out, max_time),
            *("--width", width, "--depth", fit_adam.DEPTH, "--frequency", frequency),
            *("--encoding", "none", "--beta", 0, "--networks", 1),
            *("--validation", validation),
        )
        with (out / "metrics.csv").open() as file:
            return [
                (float(row["seconds"]), float(row["validation_error"]) * spread)
                for row in csv.DictReader(file)
            ]


def race(task: Task, adam: Outcome, msino: str) -> list[str]:
    """Run msino against the peer's outcome, and return the task's row."""
    goal, target = adam.rmse(SCORED_ROWS), TARGET_RATIOS[task.name]
    max_time = ALLOWANCE * adam.seconds / target
    curve = error_curve(task, msino, max_time, Problem(task).spread)
    reached = min((seconds for seconds, rmse in curve if rmse <= goal), default=None)
    return [
        task.name,
        f"{goal:.4g}",
        f"{adam.seconds:.1f}",
        f"{reached:.2f}" if reached else f"not within {max_time:.2f}",
        f"{adam.seconds / reached:.1f}x" if reached else "not reached",
    ]
