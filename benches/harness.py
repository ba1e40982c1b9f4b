"""What the comparisons share: their arguments, running msino, and Markdown output."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Collection, Iterable
from importlib import metadata
from pathlib import Path


def make_parser(
    description: str | None, kind: str, names: Collection[str]
) -> argparse.ArgumentParser:
    """Start a parser with the command's path, `msino`, and the cases to run, `names`."""

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(names)}")
        return name

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("msino", metavar="MSINO", help="the built msino command")
    parser.add_argument(
        "names",
        metavar=kind,
        nargs="*",
        type=known,
        default=list(names),
        help=f"{', '.join(names)} (default: all)",
    )
    return parser


def run(*command: object) -> str:
    """Return a command's output. If it fails, exit with its messages."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(words)}: status {result.returncode}\n{result.stderr}")
    return result.stdout


def print_setup(msino: str, packages: Iterable[str], gpu: bool = False) -> None:
    """Print the hardware, and the versions of msino, Python and the packages (Linux)."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.split(":")[1].strip() for line in lines if "model name" in line)
    hardware = [
        next(models, platform.machine()),
        f"{len(os.sched_getaffinity(0))} logical cores",
    ]
    if gpu:
        query = "--query-gpu=name,driver_version"
        hardware += run("nvidia-smi", query, "--format=csv,noheader").splitlines()
    versions = [run(msino, "--version").strip(), f"Python {platform.python_version()}"]
    versions += [f"{name} {metadata.version(name)}" for name in packages]
    print(f"Hardware: {', '.join(hardware)}.\n")
    print(f"Versions: {', '.join(versions)}.\n")


def print_row(*cells: str) -> None:
    """Print one row of a Markdown table, at once."""
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*titles: str) -> None:
    """Start a Markdown table."""
    print_row(*titles)
    print_row(*["---"] * len(titles))
