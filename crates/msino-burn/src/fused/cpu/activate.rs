//! The activation's jet rules on one tile. The loops are plain, and the compiler vectorises them.

use pulp::Simd;

use super::buffer::Buffer;
use crate::{
    Activation, Channels,
    fused::{contract::Pass, derivatives},
};

/// What a hidden layer keeps for the tangent and reverse rules.
///
/// Each channel of a tile is one run of `length` numbers.
pub(super) struct Hidden {
    /// The linear layer's output: z, then each Zᵢ, then y.
    pub linear: Buffer,
    first: Buffer,
    second: Buffer,
    /// σ″y + σ‴ΣZᵢ², the derivative of the output Laplacian in z.
    bend: Buffer,
    channels: Channels,
    length: usize,
}

/// The value, the tangents and the Laplacian (empty without one) of a tile.
#[inline(always)]
fn split(jet: &[f32], channels: Channels, length: usize) -> (&[f32], &[f32], &[f32]) {
    let (value, rest) = jet[..channels.count() * length].split_at(length);
    let (tangents, laplacian) = rest.split_at(channels.tangents * length);
    (value, tangents, laplacian)
}

#[inline(always)]
fn split_mut(jet: &mut [f32], channels: Channels, length: usize) -> (&mut [f32], &mut [f32], &mut [f32]) {
    let (value, rest) = jet[..channels.count() * length].split_at_mut(length);
    let (tangents, laplacian) = rest.split_at_mut(channels.tangents * length);
    (value, tangents, laplacian)
}

/// Runs the body for each index, with the listed slices cut to `length` so that no bounds check
/// is left in the loop.
macro_rules! each {
    ($index:ident in $length:expr, [$($read:ident),*], [$($written:ident),*], $body:block) => {{
        let length = $length;
        $(let $read = &$read[..length];)*
        $(let $written = &mut $written[..length];)*
        for $index in 0..length $body
    }};
}

impl Hidden {
    pub fn new(samples: usize, width: usize, channels: Channels, pass: Pass) -> Self {
        let wanted = |wanted: bool| Buffer::scratch(if wanted { samples } else { 0 }, width);
        Self {
            linear: Buffer::scratch(channels.count() * samples, width),
            first: wanted(channels.tangents > 0 || pass != Pass::Forward),
            second: wanted(channels.tangents > 0),
            bend: wanted(channels.laplacian),
            channels,
            length: 0,
        }
    }

    /// Writes the activated values of the first `samples` samples to `output`.
    #[inline(always)]
    pub fn values<S: Simd>(&mut self, activation: Activation, samples: usize, output: &mut [f32]) {
        self.length = samples * self.linear.stride;
        match activation {
            // Every processor with vectors that pulp uses also has fused multiply-adds.
            Activation::Sine => self.evaluate(
                #[inline(always)]
                |z| derivatives::sine(z, S::F32_LANES > 1),
                output,
            ),
            Activation::Tanh => self.evaluate(derivatives::tanh, output),
            Activation::Silu => self.evaluate(derivatives::silu, output),
            Activation::Softplus => self.evaluate(derivatives::softplus, output),
        }
    }

    /// The same for the whole jet.
    #[inline(always)]
    pub fn forward<S: Simd>(&mut self, activation: Activation, samples: usize, output: &mut [f32]) {
        self.values::<S>(activation, samples, output);
        let Self { first, second, bend, channels, length, .. } = self;
        let (_, slopes, y) = split(&self.linear, *channels, *length);
        let (_, tangents, laplacian) = split_mut(output, *channels, *length);
        laplacian.fill(0.0);
        for (slope, tangent) in slopes.chunks(*length).zip(tangents.chunks_mut(*length)) {
            each!(i in *length, [first, slope], [tangent], { tangent[i] = first[i] * slope[i] });
            each!(i in laplacian.len(), [slope], [laplacian], { laplacian[i] += slope[i] * slope[i] });
        }
        each!(i in laplacian.len(), [first, second, y], [laplacian, bend], {
            let energy = laplacian[i];
            laplacian[i] = first[i] * y[i] + second[i] * energy;
            bend[i] = second[i] * y[i] + bend[i] * energy;
        });
    }

    /// Writes σ to `value`, and keeps as many derivatives as the channels need, with σ‴ in `bend`.
    #[inline(always)]
    fn evaluate(&mut self, function: impl Fn(f32) -> (f32, f32, f32, f32), value: &mut [f32]) {
        let Self { linear, first, second, bend, channels, length } = self;
        if channels.laplacian {
            each!(i in *length, [linear], [value, first, second, bend], {
                (value[i], first[i], second[i], bend[i]) = function(linear[i]);
            });
        } else if channels.tangents > 0 {
            each!(i in *length, [linear], [value, first, second], {
                (value[i], first[i], second[i], _) = function(linear[i]);
            });
        } else if first.is_empty() {
            each!(i in *length, [linear], [value], { value[i] = function(linear[i]).0 });
        } else {
            each!(i in *length, [linear], [value, first], {
                (value[i], first[i], _, _) = function(linear[i]);
            });
        }
    }

    /// Turns a change of the linear output into the change of the activated jet, in place.
    #[inline(always)]
    pub fn push(&self, change: &mut [f32]) {
        let Self { first, second, bend, channels, length, .. } = self;
        let (_, slopes, _) = split(&self.linear, *channels, *length);
        let (value, tangents, laplacian) = split_mut(change, *channels, *length);
        each!(i in laplacian.len(), [first, bend, value], [laplacian], {
            laplacian[i] = first[i] * laplacian[i] + bend[i] * value[i];
        });
        for (slope, tangent) in slopes.chunks(*length).zip(tangents.chunks_mut(*length)) {
            each!(i in laplacian.len(), [second, slope, tangent], [laplacian], {
                laplacian[i] += 2.0 * second[i] * slope[i] * tangent[i];
            });
            each!(i in *length, [first, second, slope, value], [tangent], {
                tangent[i] = first[i] * tangent[i] + second[i] * slope[i] * value[i];
            });
        }
        each!(i in *length, [first], [value], { value[i] *= first[i] });
    }

    /// Turns the adjoint of the activated jet into the adjoint of the linear output, in place.
    #[inline(always)]
    pub fn pull(&self, adjoint: &mut [f32]) {
        let Self { first, second, bend, channels, length, .. } = self;
        let (_, slopes, _) = split(&self.linear, *channels, *length);
        let (value, tangents, laplacian) = split_mut(adjoint, *channels, *length);
        each!(i in *length, [first], [value], { value[i] *= first[i] });
        for (slope, tangent) in slopes.chunks(*length).zip(tangents.chunks_mut(*length)) {
            each!(i in *length, [first, second, slope], [value, tangent], {
                value[i] += second[i] * slope[i] * tangent[i];
                tangent[i] *= first[i];
            });
            each!(i in laplacian.len(), [second, slope, laplacian], [tangent], {
                tangent[i] += 2.0 * second[i] * slope[i] * laplacian[i];
            });
        }
        each!(i in laplacian.len(), [first, bend], [value, laplacian], {
            value[i] += bend[i] * laplacian[i];
            laplacian[i] *= first[i];
        });
    }
}

/// The rules of a pass in reverse, which follow [`values`](Self::values) in this order.
impl Hidden {
    /// Turns the output's slopes in the activated values into those in z, in place. σ″ is from now on
    /// multiplied by the former.
    #[inline(always)]
    pub fn pull_slopes(&mut self, slopes: &mut [f32]) {
        let Self { first, second, length, .. } = self;
        each!(i in *length, [first], [second, slopes], {
            second[i] *= slopes[i];
            slopes[i] *= first[i];
        });
    }

    /// Turns a change of z into that of the values, in place. What it adds to the slopes in z replaces z.
    #[inline(always)]
    pub fn carry(&mut self, change: &mut [f32]) {
        let Self { linear, first, second, length, .. } = self;
        each!(i in *length, [first, second], [linear, change], {
            linear[i] = second[i] * change[i];
            change[i] *= first[i];
        });
    }

    /// Turns a change of the slopes in the values into that of the slopes in z, in place.
    #[inline(always)]
    pub fn carry_back(&self, change: &mut [f32]) {
        let Self { linear, first, length, .. } = self;
        each!(i in *length, [linear, first], [change], { change[i] = first[i] * change[i] + linear[i] });
    }
}
