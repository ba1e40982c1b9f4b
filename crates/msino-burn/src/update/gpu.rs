//! The optimisers' rules as kernels. Every workgroup takes the sums that it needs for itself, which saves
//! a launch.

use std::array;

use burn::{
    backend::{Backend, Dispatch, backend_extension, tensor::FloatTensor},
    tensor::Tensor,
};
use burn_cubecl::CubeBackend;
use cubecl::prelude::*;

use super::{FLOOR, Update};
use crate::{
    cube::{Quad, argument, empty_like, gather, one_thread_each, splat, workgroup_sum},
    extension::Kernels,
};

const THREADS: usize = 256;
/// More workgroups would repeat the sums more than they share the rest.
const MOST_GROUPS: usize = 32;

#[backend_extension(Cube)]
pub(crate) trait UpdateOps: Backend {
    /// An extension takes no list of tensors, so a rule with fewer inputs ignores the last of these.
    fn update(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        rule: Update,
    ) -> Vec<FloatTensor<Self>>;
}

/// `None` where the kernels do not run.
pub(super) fn apply(rule: Update, inputs: &[Tensor<1>]) -> Option<Vec<Tensor<1>>> {
    let device = inputs[0].device();
    let Kernels::Gpu(cube) = Kernels::of(&device) else {
        return None;
    };
    let [vectors, _] = input_counts(rule);
    assert!(
        inputs[..vectors].iter().all(|input| input.dims() == inputs[0].dims()),
        "vectors of unequal length"
    );
    // One more binding holds the scalars. WebGPU's default limit is too low for some rules.
    let bindings = inputs.len() + output_lengths(rule, 0).len() + 1;
    let fits = bindings <= cube.client().properties().hardware.max_bindings as usize;
    (fits && inputs.iter().all(|input| Kernels::take(input) && !input.device().is_autodiff())).then(|| {
        let [a, b, c, d, e, f] = array::from_fn(|index| inputs[index % inputs.len()].clone().into_dispatch());
        Dispatch::update(a, b, c, d, e, f, rule).into_iter().map(Tensor::from_dispatch).collect()
    })
}

/// How many of a rule's inputs are whole vectors, which come first, and how many it has.
fn input_counts(rule: Update) -> [usize; 2] {
    match rule {
        Update::Adam { .. } => [4, 4],
        Update::Normalize { .. } => [2, 3],
        Update::Descend { .. } => [3, 6],
    }
}

/// The lengths of a rule's results, for vectors of this `length`.
pub(crate) fn output_lengths(rule: Update, length: usize) -> Vec<usize> {
    match rule {
        Update::Adam { .. } => vec![length; 3],
        Update::Normalize { .. } => vec![length, length, 1],
        Update::Descend { .. } => vec![length, length, 1, 1],
    }
}

#[cube(launch)]
#[allow(clippy::too_many_arguments)]
fn adam(
    parameters: &[f32],
    gradient: &[f32],
    mean: &[f32],
    square: &[f32],
    next_parameters: &mut [f32],
    next_mean: &mut [f32],
    next_square: &mut [f32],
    mean_memory: f32,
    square_memory: f32,
    size: f32,
    epsilon: f32,
) {
    let at = ABSOLUTE_POS;
    if at < parameters.len() {
        let mean = mean[at] * mean_memory + gradient[at] * (1.0 - mean_memory);
        let square = square[at] * square_memory + gradient[at] * gradient[at] * (1.0 - square_memory);
        next_parameters[at] = parameters[at] - mean * size / (square.sqrt() + epsilon);
        next_mean[at] = mean;
        next_square[at] = square;
    }
}

/// The root of a dot product, which stays NaN if it is.
#[cube]
fn length(left: &[f32], right: &[f32]) -> f32 {
    let (mut sums, count) = (splat(0.0), left.len());
    for first in range_stepped(4 * UNIT_POS as usize, count, 16 * THREADS) {
        #[unroll]
        for round in 0..4usize {
            let at = first + round * 4 * THREADS;
            sums += gather(left, 0, at, count) * gather(right, 0, at, count);
        }
    }
    let sum = workgroup_sum(sums, &mut Shared::<[Quad]>::new_slice(THREADS), THREADS).dot(splat(1.0));
    select(sum < FLOOR, FLOOR, sum).sqrt()
}

#[cube(launch)]
fn normalize(
    raised: &[f32],
    lowered: &[f32],
    estimate: &[f32],
    next_raised: &mut [f32],
    next_lowered: &mut [f32],
    next_estimate: &mut [f32],
    fall: f32,
) {
    let length = length(raised, lowered);
    for at in range_stepped(ABSOLUTE_POS, raised.len(), CUBE_COUNT * THREADS) {
        next_raised[at] = raised[at] / length;
        next_lowered[at] = lowered[at] / length;
    }
    if ABSOLUTE_POS == 0 {
        next_estimate[0] = select(length < estimate[0] * fall, estimate[0] * fall, length);
    }
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, clippy::needless_range_loop)]
fn descend(
    parameters: &[f32],
    velocity: &[f32],
    direction: &[f32],
    terms: &[f32],
    curvature: &[f32],
    previous_loss: &[f32],
    next_parameters: &mut [f32],
    next_velocity: &mut [f32],
    next_loss: &mut [f32],
    next_size: &mut [f32],
    rate: f32,
    radius: f32,
    momentum: f32,
    restarts: u32,
) {
    let longest = radius / length(direction, direction);
    let size = select(longest < rate / curvature[0], longest, rate / curvature[0]);
    let mut loss = 0.0f32;
    for term in 0..terms.len() {
        loss += terms[term];
    }
    let kept = select(restarts == 0 || loss <= previous_loss[0], momentum, 0.0);
    for at in range_stepped(ABSOLUTE_POS, parameters.len(), CUBE_COUNT * THREADS) {
        let step = direction[at] * size;
        let velocity = velocity[at] * kept + step;
        next_parameters[at] = parameters[at] - (velocity * momentum + step);
        next_velocity[at] = velocity;
    }
    if ABSOLUTE_POS == 0 {
        next_loss[0] = loss;
        next_size[0] = size;
    }
}

impl UpdateOps for CubeBackend {
    fn update(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        rule: Update,
    ) -> Vec<FloatTensor<Self>> {
        let inputs = &[a, b, c, d, e, f][..input_counts(rule)[1]];
        let (client, length) = (&inputs[0].client, inputs[0].meta.shape()[0]);
        let outputs = Vec::from_iter(
            output_lengths(rule, length).into_iter().map(|length| empty_like(&inputs[0], [length])),
        );
        let mut buffers = inputs.iter().chain(&outputs).map(argument);
        let mut next = || buffers.next().expect("the rule takes this many vectors");
        let count = CubeCount::new_1d(length.div_ceil(THREADS).min(MOST_GROUPS) as u32);
        let dimension = CubeDim::new_1d(THREADS as u32);
        #[rustfmt::skip]
        match rule {
            Update::Adam { memories: [mean, square], size, epsilon } => {
                let (count, dimension) = one_thread_each(client, length);
                adam::launch(
                    client, count, dimension, next(), next(), next(), next(), next(), next(), next(),
                    mean, square, size, epsilon,
                );
            }
            Update::Normalize { fall } => {
                normalize::launch(client, count, dimension, next(), next(), next(), next(), next(), next(), fall);
            }
            Update::Descend { rate, radius, momentum, restarts } => descend::launch(
                client, count, dimension, next(), next(), next(), next(), next(), next(), next(), next(), next(), next(),
                rate, radius, momentum, restarts.into(),
            ),
        };
        outputs
    }
}
