"""Measure the paper's claims with the command, on the CPU, over five seeds.

The network is fixed, and each seed draws its own data and weights. `fronts` has exact
labels, and `wind`, which reads the folder in MSINO_TEST_DATA, has noisy gradients.
"""

import csv
import json
import math
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import make_parser, print_heading, print_row, print_setup, run
from tasks import Task, write_tasks

SEEDS = range(5)
STEPS = 1000
FREQUENCIES = {"fronts": 3, "wind": 1.5}
ADAM_RATES = (0.001, 0.003, 0.01)
NETWORK = ("--width", 64, "--depth", 3, "--encoding", "none", "--networks", 1)

Figures = Iterator[tuple[str, float]]


class Outcome(NamedTuple):
    """A fit's test RMSE, and its validation error by step."""

    rmse: float
    curve: list[tuple[int, float]]

    def steps_to(self, error: float) -> float:
        """Return the first step that reached an error."""
        return min((step for step, e in self.curve if e <= error), default=math.inf)


def metrics(out: Path) -> list[dict[str, str]]:
    """Read a run's metrics."""
    with (out / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def task_figures(msino: str, task: Task, seed: int, out: Path) -> Figures:
    """Compare the loss's terms and the optimisers on one task."""

    def fit(*flags: object) -> Outcome:
        run(
            *task.fit_command(msino, out, 1e6),
            *(*NETWORK, "--frequency", FREQUENCIES[task.name], "--beta", 0),
            *("--batch", 4096, "--max-steps", STEPS, "--seed", seed, "--force", *flags),
        )
        scores = run(msino, "evaluate", out, task.test, "--device", "cpu", "--json")
        rows = metrics(out)
        curve = [(int(row["step"]), float(row["validation_error"])) for row in rows]
        return Outcome(json.loads(scores)["rmse"], curve)

    default = fit()
    balanced = json.loads((out / "summary.json").read_text())["settings"]
    fixed = fit("--lambda", balanced["first_lambda"])
    on = f", `{task.name}`"
    yield (
        "Error with gradient labels over without" + on,
        default.rmse / fit("--lambda", 0).rmse,
    )
    yield (
        "Error with the paper's λ over a fixed one" + on,
        fit("--lambda", "paper").rmse / fixed.rmse,
    )
    yield "Error with the default λ over a fixed one" + on, default.rmse / fixed.rmse
    if task.name == "fronts":
        adams = (fit("--optimizer", "adam", "--learning-rate", r) for r in ADAM_RATES)
        adam = min(adams, key=lambda outcome: outcome.rmse)
        goal = min(error for _, error in adam.curve)
        sgd = fit("--optimizer", "sgd")
        yield (
            "Adam's steps to its least error over `metric`'s" + on,
            adam.steps_to(goal) / default.steps_to(goal),
        )
        yield "Error of the paper's `sgd` over Adam's" + on, sgd.rmse / adam.rmse


def mesh_figures(msino: str, seed: int, out: Path) -> Figures:
    """Time a full-batch step on the cortex demo's mesh, with and without the β term."""

    def seconds(beta: float) -> float:
        run(
            *(msino, "demo", "cortex", "--out", out, "--force", "--device", "cpu"),
            *(*NETWORK, "--frequency", 3, "--beta", beta, "--batch", 4096),
            *("--max-steps", 150, "--seed", seed),
        )
        rows = metrics(out)
        return float(rows[-1]["seconds"]) - float(rows[0]["seconds"])

    yield (
        "Time of a step with the Laplacian over without, 2562 vertices",
        seconds(1e-3) / seconds(0),
    )


def main() -> None:
    """Print the table."""
    arguments = make_parser(__doc__, "TASK", FREQUENCIES).parse_intermixed_args()
    msino, ratios = arguments.msino, dict[str, list[float]]()
    print_setup(msino, [])
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "run")
            tasks = write_tasks(Path(folder), arguments.names, seed)
            figures = [f for t in tasks for f in task_figures(msino, t, seed, out)]
            for name, ratio in [*figures, *mesh_figures(msino, seed, out)]:
                ratios.setdefault(name, []).append(ratio)
    print_heading("Ratio", "Median", "Least", "Greatest")
    for name, seen in ratios.items():
        summary = (statistics.median(seen), min(seen), max(seen))
        print_row(name, *(f"{ratio:.3g}" for ratio in summary))


if __name__ == "__main__":
    main()
