"""Compare test errors: msino untuned, against peers tuned on the test set, on the CPU.

The peers are a kernel method and a sine network under Adam. msino sees only the training
file. Its seconds are the whole `fit` command's; a peer's are its winning setting's alone.
A second table gives how soon msino reaches the Adam peer's error with that peer's network.
The tasks climate, cortex and wind read the folder in MSINO_TEST_DATA.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import fit_adam
import fit_kernel
import time_to_accuracy
from fit_adam import FullBatch, Minibatches
from fit_problem import Outcome, Problem
from harness import make_parser, print_heading, print_row, print_setup, run
from tasks import TASKS, Task, write_tasks


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = make_parser(__doc__, "TASK", TASKS)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the tasks' seed (default: 0)")
    add("--max-time", type=float, default=60, help="msino's seconds (default: 60)")
    add("--no-msino", action="store_true", help="run only the peers")
    add(
        "--peers",
        choices=["all", "best-settings", "none"],
        default="all",
        help="best-settings limits Adam to the width and frequency that won at seed 0",
    )
    add("--adam-rate", type=float, help="one learning rate, in place of the grid's")
    add("--adam-steps", type=int, default=FullBatch.steps, help="full-batch steps")
    add("--peer-time", type=float, help="give each Adam run seconds and minibatches")
    add("--peer-batch", type=int, default=1024, help="their size (default: 1024)")
    return parser.parse_intermixed_args()


def run_peers(task: Task, arguments: argparse.Namespace) -> list[Outcome]:
    """Print a row for each peer, and return the kernel's and Adam's outcomes."""
    budget = (
        Minibatches(arguments.peer_time, arguments.peer_batch)
        if arguments.peer_time
        else FullBatch(arguments.adam_steps)
    )
    best_only = arguments.peers == "best-settings"
    networks = fit_adam.candidates(task.name, budget, best_only, arguments.adam_rate)
    problem, outcomes = Problem(task), []
    for grid in (fit_kernel.GRIDS[task.name], networks):
        best = problem.tune(grid)
        outcomes.append(best)
        method = f"`{best.peer}`, best of {len(grid)}"
        print_row(task.name, method, f"{best.rmse():.4g}", f"{best.seconds:.1f}", "")
    return outcomes


def run_msino(task: Task, msino: str, max_time: float, peer_rmse: float | None) -> None:
    """Fit and evaluate with the command, and print its row."""
    with tempfile.TemporaryDirectory() as folder:
        out, start = Path(folder, "run"), time.perf_counter()
        run(*task.fit_command(msino, out, max_time))
        seconds = time.perf_counter() - start
        scores = run(msino, "evaluate", out, task.test, "--device", "cpu", "--json")
    rmse = json.loads(scores)["rmse"]
    ratio = "" if peer_rmse is None else f"{rmse / peer_rmse:.3g}x"
    method = f"`msino fit --max-time {max_time:g}`"
    print_row(task.name, method, f"{rmse:.4g}", f"{seconds:.1f}", ratio)


def main() -> None:
    """Print the table, each row as soon as it is known."""
    arguments = parse_arguments()
    with_peers = arguments.peers != "none"
    with tempfile.TemporaryDirectory() as folder:
        tasks = write_tasks(Path(folder), arguments.names, arguments.seed)
        print_setup(arguments.msino, ["numpy", "scipy", "torch"] if with_peers else [])
        if with_peers:
            fit_adam.warm_up()
        print(f"Seed {arguments.seed}. A ratio under 1 favours msino.\n")
        print_heading("Task", "Method", "Test RMSE", "Seconds", "Over the better peer")
        races = []
        for task in tasks:
            peers = run_peers(task, arguments) if with_peers else []
            peer_rmse = min((peer.rmse() for peer in peers), default=None)
            if not arguments.no_msino:
                run_msino(task, arguments.msino, arguments.max_time, peer_rmse)
                if peers and task.name in time_to_accuracy.TARGET_RATIOS:
                    races.append(time_to_accuracy.race(task, peers[1], arguments.msino))
    if races:
        print()
        print_heading(*time_to_accuracy.HEADING)
        for cells in races:
            print_row(*cells)


if __name__ == "__main__":
    main()
