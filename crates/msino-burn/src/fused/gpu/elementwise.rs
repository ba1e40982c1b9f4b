//! One activation's jet rules on whole tensors, with a quad of each channel to a thread.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::activate::{self, Hidden};
use crate::{
    cube::{Quad, argument, empty_like, gather, one_thread_each, scatter},
    fused::contract::{Pass, Rule},
};

#[cube]
fn read(tensor: &[f32], length: usize, #[comptime] channels: usize) -> Array<Quad> {
    let mut jet = Array::<Quad>::new(channels);
    #[unroll]
    for channel in 0..channels {
        jet[channel] = gather(tensor, length * channel, 4 * ABSOLUTE_POS, length);
    }
    jet
}

#[cube(launch)]
fn activation(input: &[f32], operand: &[f32], result: &mut [f32], length: usize, #[comptime] rule: Rule) {
    let channels = comptime!(rule.channels.count());
    let hidden = comptime!(Hidden { activation: rule.activation, channels: rule.channels, slots: 1 });
    let linear = read(input, length, channels);
    let mut jet = if comptime!(rule.pass == Pass::Forward) {
        activate::forward(&linear, hidden)
    } else {
        read(operand, length, channels)
    };
    if comptime!(rule.pass == Pass::Push) {
        activate::push(&mut jet, &linear, hidden);
    } else if comptime!(rule.pass == Pass::Pull) {
        activate::pull(&mut jet, &linear, hidden);
    }
    #[unroll]
    for channel in 0..channels {
        scatter(result, length * channel, 4 * ABSOLUTE_POS, length, jet[channel]);
    }
}

pub(crate) fn activate(rule: Rule, input: &CubeTensor, operand: &CubeTensor) -> CubeTensor {
    let shape = input.meta.shape().dims::<3>();
    let (result, length) = (empty_like(input, shape), shape[1] * shape[2]);
    let (count, dimension) = one_thread_each(&input.client, length.div_ceil(4));
    let (input_argument, operand) = (argument(input), argument(operand));
    activation::launch(
        &input.client,
        count,
        dimension,
        input_argument,
        operand,
        argument(&result),
        length,
        rule,
    );
    result
}
