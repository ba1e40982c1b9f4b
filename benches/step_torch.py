"""Time a training step in PyTorch. Usage: python step_torch.py WORKLOAD cpu|gpu"""

import sys
from collections.abc import Callable
from typing import Any

import torch

from step_problem import (
    LEARNING_RATE,
    Batch,
    Layers,
    Loss,
    combine,
    jet_loss,
    median_ms,
    plain_forward,
    problem,
    report,
)


def autograd_loss(layers: Layers, batch: Batch) -> Any:
    """Take the derivatives by nested reverse-mode differentiation."""
    x, frame, bend, values, gradients = batch
    x = x.detach().requires_grad_()
    u = plain_forward(torch, layers, x)

    def ambient(scalars: Any) -> Any:
        return torch.autograd.grad(scalars.sum(), x, create_graph=True)[0]

    du, lap = [], []
    for channel in u.T:
        g = ambient(channel)
        du.append((g * frame).sum(-1))
        pairs = zip(du[-1], frame, strict=True)
        second = sum((ambient(d) * e).sum(-1) for d, e in pairs)
        lap.append(second + (g * bend).sum(-1))
    return combine(u - values, torch.stack(du, -1) - gradients, torch.stack(lap, -1))


def capture(step: Callable[[], None]) -> Any:
    """Record a step as a CUDA graph, and return the function that replays it."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def time_loss(loss: Loss, workload: str, on_gpu: bool, graphed: bool) -> float:
    """Time a step with fused Adam."""

    def tensor(array: Any) -> Any:
        return torch.tensor(
            array, dtype=torch.float32, device="cuda" if on_gpu else "cpu"
        )

    raw_layers, raw_batch = problem(workload)
    batch = [tensor(array) for array in raw_batch]
    layers = [[tensor(array).requires_grad_() for array in pair] for pair in raw_layers]
    parameters = [parameter for layer in layers for parameter in layer]
    adam = torch.optim.Adam(parameters, LEARNING_RATE, fused=True, capturable=graphed)

    def step() -> None:
        adam.zero_grad()
        loss(layers, batch).backward()
        adam.step()

    launch, steps = capture(step) if graphed else step, 20 if on_gpu else 2

    def run() -> None:
        for _ in range(steps):
            launch()
        if on_gpu:
            torch.cuda.synchronize()

    return median_ms(run, steps)


def main(workload: str, device: str) -> None:
    """Report eager autograd, then compiled jets at each precision that the device has."""
    on_gpu = device == "gpu"
    torch.set_float32_matmul_precision("highest")
    ms = time_loss(autograd_loss, workload, on_gpu, graphed=False)
    report(workload, "torch autograd f32", ms)
    for label, precision in [("f32", "highest"), ("tf32", "high")][: 1 + on_gpu]:
        torch.set_float32_matmul_precision(precision)
        compiled = torch.compile(lambda p, b: jet_loss(torch, p, b), dynamic=False)
        ms = time_loss(compiled, workload, on_gpu, graphed=on_gpu)
        report(workload, f"torch compiled jets {label}", ms)


if __name__ == "__main__":
    main(*sys.argv[1:])
