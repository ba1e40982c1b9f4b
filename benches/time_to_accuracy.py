"""Time how soon msino's default optimiser reaches the Adam peer's final error, on the CPU.

Both train a sine network of the peer's best width and frequency, and both are scored on
the same test rows, which msino takes as its validation file. Its seconds include set-up
and validation; neither side's include reading files. The task climate reads the folder
in MSINO_TEST_DATA.
"""

import argparse
import csv
import math
import sys
import tempfile
from pathlib import Path

import fit_adam
from fit_problem import Problem
from harness import make_parser, print_heading, print_row, print_setup, run
from tasks import Task, write_tasks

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


def compare(task: Task, arguments: argparse.Namespace) -> None:
    """Run the peer and then msino, and print the task's row."""
    problem, budget = Problem(task), fit_adam.FullBatch(arguments.adam_steps)
    best = problem.tune(
        fit_adam.candidates(task.name, budget, True, arguments.adam_rate)
    )
    goal, target = best.rmse(SCORED_ROWS), TARGET_RATIOS[task.name]
    if math.isinf(goal):
        sys.exit(f"the peer diverged on {task.name}: lower --adam-rate")
    max_time = arguments.allowance * best.seconds / target
    curve = error_curve(task, arguments.msino, max_time, problem.spread)
    reached = min((seconds for seconds, rmse in curve if rmse <= goal), default=None)
    print_row(
        task.name,
        f"`{best.peer}`",
        f"{best.rmse():.4g}",
        f"{goal:.4g}",
        f"{best.seconds:.2f}",
        f"{reached:.2f}" if reached else f"not within {max_time:.2f}",
        f"{min((rmse for _, rmse in curve), default=math.inf):.4g}",
        f"{best.seconds / reached:.1f}x" if reached else "not reached",
        f"{target}x",
    )


def main() -> None:
    """Print the table, each row as soon as it is known."""
    parser = make_parser(__doc__, "TASK", TARGET_RATIOS)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the tasks' seed (default: 0)")
    add("--adam-rate", type=float, help="one learning rate, in place of the grid's")
    add("--adam-steps", type=int, default=fit_adam.FullBatch.steps, help="Adam's steps")
    add(
        "--allowance",
        type=float,
        default=1.2,
        help="msino's time limit over the time that meets the target (default: 1.2)",
    )
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        tasks = write_tasks(Path(folder), arguments.names, arguments.seed)
        print_setup(arguments.msino, ["numpy", "torch"])
        fit_adam.warm_up()
        print(f"Seed {arguments.seed}, scored on {SCORED_ROWS} test rows.\n")
        print_heading(
            "Task",
            "Peer",
            "Peer's RMSE, all test rows",
            "Peer's RMSE",
            "Peer's seconds",
            "msino's seconds to that RMSE",
            "msino's least RMSE",
            "Sooner by",
            "Target",
        )
        for task in tasks:
            compare(task, arguments)


if __name__ == "__main__":
    main()
