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


def timings(*command: object) -> dict[str, float]:
    """Run a command that prints lines of JSON, and return milliseconds by name."""
    lines = map(json.loads, run(*command).splitlines())
    return {line["peer"]: line["ms"] for line in lines}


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
    # Each ratio's title, and how the names of the peers that it counts end.
    ratios = {"Speed over the fastest peer": ""}
    if device == "gpu":
        ratios["Speed over the fastest f32 peer"] = " f32"
    print_heading("Workload", "Implementation", f"ms on the {device.upper()}", *ratios)
    for workload in arguments.names:
        bench = [msino, "bench", workload, "--device", device, "--json"]
        ours = timings(*bench) | timings(*bench, "--layers")
        peers: dict[str, float] = {}
        for library in libraries:
            script = Path(__file__).with_name(f"step_{library}.py")
            peers |= timings(sys.executable, script, workload, device)
        fastest = [
            min(ms for name, ms in peers.items() if name.endswith(ending))
            for ending in ratios.values()
        ]
        for name, ms in (peers | ours).items():
            speeds = [f"{best / ms:.2f}x" for best in fastest]
            print_row(workload, name, f"{ms:.3f}", *speeds)


if __name__ == "__main__":
    main()
