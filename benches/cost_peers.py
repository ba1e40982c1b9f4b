"""Time the parts of training and prediction on the CPU, beside JAX and PyTorch.

Usage: python benches/cost_peers.py PATH_TO_THE_COSTS_BENCH
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from harness import print_heading, print_row, run
from step_problem import Layers, median_ms, problem, sample

POINTS = 1_000_000
# Chunks that stay in cache are faster for both peers than one large batch.
CHUNKS = (4000, 40_000)


def sparse_ms(triplets: Any, width: int) -> float:
    """Time the product and its backward pass, in the fastest of torch.sparse's layouts."""
    indices = torch.tensor(triplets[:, :2].T, dtype=torch.int64)
    values = torch.tensor(triplets[:, 2], dtype=torch.float32)
    listed = torch.sparse_coo_tensor(indices, values).coalesce()
    dense = torch.ones(listed.shape[1], width, requires_grad=True)

    def time(matrix: Any) -> float:
        def step() -> object:
            return torch.autograd.grad(torch.sparse.mm(matrix, dense).sum(), dense)

        return median_ms(step, 1)

    return min(time(listed), time(listed.to_sparse_csr()))


def forward_jets(xp: Any, layers: Layers, u: Any, du: Any) -> Any:
    """Carry the value and the frame derivatives through the network."""
    for w, b in layers[:-1]:
        u, du = u @ w + b, du @ w
        u, du = xp.sin(u), xp.cos(u) * du
    return u @ layers[-1][0] + layers[-1][1], du @ layers[-1][0]


def backward_gradient(xp: Any, layers: Layers, u: Any, frame: Any) -> Any:
    """Take the same by one hand-written reverse pass, which is cheaper for one output."""
    slopes = []
    for w, b in layers[:-1]:
        u = u @ w + b
        slopes.append(xp.cos(u))
        u = xp.sin(u)
    adjoint = layers[-1][0].T
    for (w, _), slope in zip(layers[-2::-1], slopes[::-1], strict=True):
        adjoint = (adjoint * slope) @ w.T
    return u @ layers[-1][0] + layers[-1][1], (adjoint * frame).sum(-1)


def predict_ms(workload: str) -> dict[str, float]:
    """Time each library at its best method and chunk size, with the frames made already."""
    raw = problem(workload)[0]
    x, frame, _ = sample("sphere", POINTS, np.random.default_rng(0))

    def time(xp: Any, compiler: Any, wait: Any, method: Any, size: int) -> float:
        def array(numbers: Any) -> Any:
            return xp.asarray(np.ascontiguousarray(numbers, np.float32))

        layers = [[array(part) for part in layer] for layer in raw]
        compiled = compiler(lambda *inputs: method(xp, layers, *inputs))
        chunks = [
            (array(x[at : at + size]), array(frame[:, at : at + size]))
            for at in range(0, POINTS, size)
        ]
        return median_ms(lambda: wait([compiled(*chunk) for chunk in chunks]), 1)

    def compile_torch(function: Any) -> Any:
        torch.compiler.reset()
        return torch.compile(function, dynamic=False)

    libraries = {
        "JAX": (jnp, jax.jit, jax.block_until_ready),
        "PyTorch": (torch, compile_torch, list),
    }
    return {
        name: min(
            time(*library, method, size)
            for method in (forward_jets, backward_gradient)
            for size in CHUNKS
        )
        for name, library in libraries.items()
    }


def main(binary: str, *groups: str) -> None:
    """Print one table."""
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder, "matrix")
        os.environ["MSINO_BENCH_MATRIX"] = str(matrix)
        lines = [json.loads(line) for line in run(binary, *groups).splitlines()]
        triplets = np.fromfile(matrix).reshape(-1, 3) if matrix.exists() else None
    print_heading("Part", "Case", "msino, ms", "Against, ms", "Ratio")
    for line in lines:
        group, case, ms = line["group"], line.get("case"), line.get("ms")
        if group == "shapes":
            (below, odd, above), widths = line["gflops"], line["widths"]
            rates = f"{below:.0f} and {above:.0f} at {widths[0]} and {widths[2]}"
            share = f"{2 * odd / (below + above):.2f} of their rate"
            shape = f"{widths[1]}x{line['depth']}"
            print_row("Odd width", shape, f"{odd:.0f} GFLOP/s", rates, share)
        elif "base_ms" in line:
            part, base = {
                "optimizer": ("`metric` step", "Adam step"),
                "laplacian": ("Gradient with the β term", "without it"),
            }[group]
            cost = f"{ms / line['base_ms']:.2f}x the time"
            print_row(part, case, f"{ms:.4g}", f"{base} {line['base_ms']:.4g}", cost)
        else:
            if group == "sparse":
                part, peers = "Sparse op", {"torch.sparse": sparse_ms(triplets, case)}
                case = f"{case} columns"
            else:
                part, peers = "`predict`", predict_ms(case)
            against = ", ".join(f"{name} {peer:.4g}" for name, peer in peers.items())
            speed = f"{min(peers.values()) / ms:.1f}x the speed"
            print_row(part, case, f"{ms:.4g}", against, speed)


if __name__ == "__main__":
    main(*sys.argv[1:])
