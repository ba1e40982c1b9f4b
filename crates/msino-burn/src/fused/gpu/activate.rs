//! The activation's jet rules on a thread's registers.
//!
//! `linear` holds the linear outputs of all hidden layers in turn; `hidden` says which to use.

use cubecl::prelude::*;

use super::plan::SLOTS;
use crate::{Activation, Channels, fused::derivatives};

/// What the rules need to know, at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hidden {
    pub activation: Activation,
    pub channels: Channels,
    /// Where this layer starts in `linear`.
    pub start: usize,
}

impl Hidden {
    /// Where the Laplacian channel starts in a thread's jet.
    fn laplacian(self) -> usize {
        (1 + self.channels.tangents) * SLOTS
    }
}

#[cube]
fn evaluate(z: f32, #[comptime] activation: Activation) -> (f32, f32, f32, f32) {
    match activation {
        Activation::Sine => derivatives::sine(z, true),
        Activation::Tanh => derivatives::tanh(z),
        Activation::Silu => derivatives::silu(z),
        Activation::Softplus => derivatives::softplus(z),
    }
}

/// The sum over the tangent channels of Zᵢ times `other`, whose jet begins at `other_start`.
#[cube]
fn tangent_dot(
    linear: &Array<f32>,
    other: &Array<f32>,
    #[comptime] other_start: usize,
    #[comptime] slot: usize,
    #[comptime] hidden: Hidden,
) -> f32 {
    let mut sum = 0.0f32;
    #[unroll]
    for tangent in 0..comptime!(hidden.channels.tangents) {
        let at = comptime!((1 + tangent) * SLOTS + slot);
        sum += linear[comptime!(hidden.start + at)] * other[comptime!(other_start + at)];
    }
    sum
}

/// The activated jet.
#[cube]
pub(super) fn forward(linear: &Array<f32>, #[comptime] hidden: Hidden) -> Array<f32> {
    let mut jet = Array::<f32>::new(comptime!(hidden.channels.count() * SLOTS));
    #[unroll]
    for slot in 0..SLOTS {
        let (value, first, second, _third) =
            evaluate(linear[comptime!(hidden.start + slot)], hidden.activation);
        jet[slot] = value;
        #[unroll]
        for channel in 1..comptime!(hidden.channels.count()) {
            let at = comptime!(channel * SLOTS + slot);
            jet[at] = first * linear[comptime!(hidden.start + at)];
        }
        if comptime!(hidden.channels.laplacian) {
            jet[comptime!(hidden.laplacian() + slot)] +=
                second * tangent_dot(linear, linear, hidden.start, slot, hidden);
        }
    }
    jet
}

/// σ′, σ″, and the derivative of the output Laplacian in z.
#[cube]
fn slopes(linear: &Array<f32>, #[comptime] slot: usize, #[comptime] hidden: Hidden) -> (f32, f32, f32) {
    let (_value, first, second, third) = evaluate(linear[comptime!(hidden.start + slot)], hidden.activation);
    let mut bend = 0.0f32;
    if comptime!(hidden.channels.laplacian) {
        let energy = tangent_dot(linear, linear, hidden.start, slot, hidden);
        bend = second * linear[comptime!(hidden.start + hidden.laplacian() + slot)] + third * energy;
    }
    (first, second, bend)
}

/// Turns a change of the linear output into the change of the activated jet.
#[cube]
pub(super) fn push(change: &mut Array<f32>, linear: &Array<f32>, #[comptime] hidden: Hidden) {
    #[unroll]
    for slot in 0..SLOTS {
        let (first, second, bend) = slopes(linear, slot, hidden);
        let value = change[slot];
        if comptime!(hidden.channels.laplacian) {
            let at = comptime!(hidden.laplacian() + slot);
            let cross = tangent_dot(linear, &*change, 0usize, slot, hidden);
            change[at] = first * change[at] + bend * value + 2.0 * second * cross;
        }
        #[unroll]
        for tangent in 0..comptime!(hidden.channels.tangents) {
            let at = comptime!((1 + tangent) * SLOTS + slot);
            change[at] = first * change[at] + second * linear[comptime!(hidden.start + at)] * value;
        }
        change[slot] = first * value;
    }
}

/// Turns the adjoint of the activated jet into the adjoint of the linear output.
#[cube]
pub(super) fn pull(adjoint: &mut Array<f32>, linear: &Array<f32>, #[comptime] hidden: Hidden) {
    #[unroll]
    for slot in 0..SLOTS {
        let (first, second, bend) = slopes(linear, slot, hidden);
        let mut laplacian = 0.0f32;
        if comptime!(hidden.channels.laplacian) {
            let at = comptime!(hidden.laplacian() + slot);
            laplacian = adjoint[at];
            adjoint[at] = first * laplacian;
        }
        let cross = tangent_dot(linear, &*adjoint, 0usize, slot, hidden);
        adjoint[slot] = first * adjoint[slot] + second * cross + bend * laplacian;
        #[unroll]
        for tangent in 0..comptime!(hidden.channels.tangents) {
            let at = comptime!((1 + tangent) * SLOTS + slot);
            adjoint[at] =
                first * adjoint[at] + 2.0 * second * linear[comptime!(hidden.start + at)] * laplacian;
        }
    }
}
