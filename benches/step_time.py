"""Time one Sobolev training step in msino, JAX and PyTorch, each in its own process.

A step is the three-term loss on a full batch, its parameter gradient, and an Adam update.
The peers run both nested differentiation and compiled hand-written jets. On a GPU, which
must be NVIDIA's, they also run in tf32. msino runs as its fused network, and as a burn
module of separate layers.
"""

import json
import sys
from pathlib import Path

from harness import make_parser, print_heading, print_row, print_setup, run
from step_problem import WORKLOADS

PACKAGES = {"jax": ["jax", "optax"], "torch": ["torch"]}
# How the names of each of our variants' peers end.
RIVALS = {
    "msino f32": " f32",
    "msino split f32": " f32",
    "msino mixed": " tf32",
    "msino layers f32": "autograd f32",
}


def timings(*command: object) -> dict[str, dict[str, float]]:
    """Run a command that prints lines of JSON, and return them by implementation."""
    return {line["peer"]: line for line in map(json.loads, run(*command).splitlines())}


def main() -> None:
    """Print the table, a workload at a time."""
    parser = make_parser(__doc__, "WORKLOAD", WORKLOADS)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--peers", choices=["all", *PACKAGES], default="all")
    arguments = parser.parse_intermixed_args()
    msino, device = arguments.msino, arguments.device
    libraries = [name for name in PACKAGES if arguments.peers in ("all", name)]
    packages = [package for name in libraries for package in PACKAGES[name]]
    print_setup(msino, packages, gpu=device == "gpu")
    print_heading(
        "Workload",
        "msino",
        f"ms on the {device.upper()}",
        "Gradient's error",
        "Peers, ms",
        "Speed over the fastest",
    )
    for workload in arguments.names:
        bench = [msino, "bench", workload, "--device", device, "--json"]
        ours = timings(*bench) | timings(*bench, "--layers")
        peers: dict[str, dict[str, float]] = {}
        for library in libraries:
            script = Path(__file__).with_name(f"step_{library}.py")
            peers |= timings(sys.executable, script, workload, device)
        for name, line in ours.items():
            rivals = {p: peers[p]["ms"] for p in peers if p.endswith(RIVALS[name])}
            error = line.get("gradient_error")
            print_row(
                f"`{workload}`",
                name.removeprefix("msino "),
                f"{line['ms']:.4g}",
                "" if error is None else f"{error:.1e}",
                ", ".join(f"{peer} {ms:.4g}" for peer, ms in rivals.items()),
                f"{min(rivals.values()) / line['ms']:.2f}x" if rivals else "",
            )


if __name__ == "__main__":
    main()
