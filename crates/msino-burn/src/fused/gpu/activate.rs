//! The activation's jet rules on a thread's registers, which hold `slots` quads of each channel in turn.

use cubecl::prelude::*;

use crate::{
    Activation, Channels,
    cube::{Quad, splat},
    fused::derivatives,
};

/// What the rules need to know, at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hidden {
    pub activation: Activation,
    pub channels: Channels,
    pub slots: usize,
}

impl Hidden {
    fn tangent(self, index: usize, slot: usize) -> usize {
        (1 + index) * self.slots + slot
    }

    fn laplacian(self, slot: usize) -> usize {
        self.tangent(self.channels.tangents, slot)
    }
}

/// σ, σ′, σ″ and σ‴.
#[cube]
fn evaluate(z: Quad, #[comptime] activation: Activation) -> (Quad, Quad, Quad, Quad) {
    let mut values = splat(0.0);
    let mut firsts = splat(0.0);
    let mut seconds = splat(0.0);
    let mut thirds = splat(0.0);
    #[unroll]
    for at in 0..4usize {
        let (value, first, second, third) = match activation {
            Activation::Sine => derivatives::sine(z.extract(at), true),
            Activation::Tanh => derivatives::tanh(z.extract(at)),
            Activation::Silu => derivatives::silu(z.extract(at)),
            Activation::Softplus => derivatives::softplus(z.extract(at)),
        };
        values.insert(at, value);
        firsts.insert(at, first);
        seconds.insert(at, second);
        thirds.insert(at, third);
    }
    (values, firsts, seconds, thirds)
}

/// The sum over the tangent channels of the two jets' product.
#[cube]
fn tangent_dot(
    linear: &Array<Quad>,
    other: &Array<Quad>,
    #[comptime] slot: usize,
    #[comptime] hidden: Hidden,
) -> Quad {
    let mut sum = splat(0.0);
    #[unroll]
    for tangent in 0..comptime!(hidden.channels.tangents) {
        let at = comptime!(hidden.tangent(tangent, slot));
        sum += linear[at] * other[at];
    }
    sum
}

/// The activated jet.
#[cube]
pub(super) fn forward(linear: &Array<Quad>, #[comptime] hidden: Hidden) -> Array<Quad> {
    let mut jet = Array::<Quad>::new(comptime!(hidden.channels.count() * hidden.slots));
    #[unroll]
    for slot in 0..hidden.slots {
        let (value, first, second, _third) = evaluate(linear[slot], hidden.activation);
        jet[slot] = value;
        #[unroll]
        for channel in 1..comptime!(hidden.channels.count()) {
            let at = comptime!(channel * hidden.slots + slot);
            jet[at] = first * linear[at];
        }
        if comptime!(hidden.channels.laplacian) {
            jet[comptime!(hidden.laplacian(slot))] += second * tangent_dot(linear, linear, slot, hidden);
        }
    }
    jet
}

/// σ′, σ″, and the derivative of the output Laplacian in z.
#[cube]
fn slopes(linear: &Array<Quad>, #[comptime] slot: usize, #[comptime] hidden: Hidden) -> (Quad, Quad, Quad) {
    let (_value, first, second, third) = evaluate(linear[slot], hidden.activation);
    let mut bend = splat(0.0);
    if comptime!(hidden.channels.laplacian) {
        let energy = tangent_dot(linear, linear, slot, hidden);
        bend = second * linear[comptime!(hidden.laplacian(slot))] + third * energy;
    }
    (first, second, bend)
}

/// Turns a change of the linear output into the change of the activated jet.
#[cube]
pub(super) fn push(change: &mut Array<Quad>, linear: &Array<Quad>, #[comptime] hidden: Hidden) {
    #[unroll]
    for slot in 0..hidden.slots {
        let (first, second, bend) = slopes(linear, slot, hidden);
        let value = change[slot];
        if comptime!(hidden.channels.laplacian) {
            let at = comptime!(hidden.laplacian(slot));
            let cross = tangent_dot(linear, &*change, slot, hidden);
            change[at] = first * change[at] + bend * value + (second + second) * cross;
        }
        #[unroll]
        for tangent in 0..comptime!(hidden.channels.tangents) {
            let at = comptime!(hidden.tangent(tangent, slot));
            change[at] = first * change[at] + second * value * linear[at];
        }
        change[slot] = first * value;
    }
}

/// Turns the adjoint of the activated jet into the adjoint of the linear output.
#[cube]
pub(super) fn pull(adjoint: &mut Array<Quad>, linear: &Array<Quad>, #[comptime] hidden: Hidden) {
    #[unroll]
    for slot in 0..hidden.slots {
        let (first, second, bend) = slopes(linear, slot, hidden);
        adjoint[slot] = first * adjoint[slot] + second * tangent_dot(linear, &*adjoint, slot, hidden);
        #[unroll]
        for tangent in 0..comptime!(hidden.channels.tangents) {
            adjoint[comptime!(hidden.tangent(tangent, slot))] *= first;
        }
        if comptime!(hidden.channels.laplacian) {
            let laplacian = adjoint[comptime!(hidden.laplacian(slot))];
            adjoint[comptime!(hidden.laplacian(slot))] = first * laplacian;
            adjoint[slot] += bend * laplacian;
            #[unroll]
            for tangent in 0..comptime!(hidden.channels.tangents) {
                let at = comptime!(hidden.tangent(tangent, slot));
                adjoint[at] += (second + second) * laplacian * linear[at];
            }
        }
    }
}
