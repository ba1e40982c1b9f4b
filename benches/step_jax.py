"""Time a training step in JAX. Usage: python step_jax.py WORKLOAD cpu|gpu"""

import sys
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax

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


def nested_loss(layers: Layers, batch: Batch) -> Any:
    """Take the derivatives by nested forward-mode differentiation."""
    x, frame, bend, values, gradients = batch

    def along(direction: Any, at: Any) -> Any:
        return jax.jvp(lambda y: plain_forward(jnp, layers, y), (at,), (direction,))[1]

    du, second = jax.vmap(lambda e: jax.jvp(lambda y: along(e, y), (x,), (e,)))(frame)
    lap = second.sum(0) + along(bend, x)
    return combine(plain_forward(jnp, layers, x) - values, du - gradients, lap)


def time_loss(loss: Loss, layers: Layers, batch: Batch, steps: int) -> float:
    """Time a step within one compiled loop of `steps`."""
    adam = optax.adam(LEARNING_RATE)

    def train(layers: Layers, state: Any, batch: Batch) -> Any:
        def step(carry: Any, _: None) -> tuple[Any, None]:
            updates, state = adam.update(jax.grad(loss)(carry[0], batch), carry[1])
            return (optax.apply_updates(carry[0], updates), state), None

        return jax.lax.scan(step, (layers, state), length=steps)[0]

    compiled, state = jax.jit(train), adam.init(layers)
    return median_ms(
        lambda: jax.block_until_ready(compiled(layers, state, batch)), steps
    )


def main(workload: str, device: str) -> None:
    """Report each way of writing the loss, at each precision that the device has."""
    on_gpu = device == "gpu"
    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    layers, batch = jax.tree.map(
        lambda a: jnp.asarray(a, jnp.float32), problem(workload)
    )
    losses: dict[str, Loss] = {"nested": nested_loss, "jets": partial(jet_loss, jnp)}
    precisions = [("f32", "highest"), ("tf32", "tensorfloat32")][: 1 + on_gpu]
    for variant, loss in losses.items():
        for label, precision in precisions:
            with jax.default_matmul_precision(precision):
                ms = time_loss(loss, layers, batch, 50 if on_gpu else 2)
            report(workload, f"jax {variant} {label}", ms)


if __name__ == "__main__":
    main(*sys.argv[1:])
