//! The contract that the CPU and GPU kernels of the fused network op share.
//!
//! A launch takes four tensors and gives two. With p parameters, C channels and batch B:
//!
//! | Tensor | Shape | Holds |
//! |---|---|---|
//! | `parameters` | `[p]` | the flat parameters |
//! | `seeds` | `[C, B, inputs]` | the input jets |
//! | `operand` | `[p]` or `[C, B, outputs]` | a direction, adjoints or targets |
//! | `weights` | `[C, B, outputs]` | the weight of each squared residual |
//! | → `sums` | `[p]` | Jᵀ·adjoints |
//! | → `rows` | `[C, B, row_width]` | whatever the pass gives for each sample |
//!
//! A tensor that the pass does not use is ignored, or comes back with one element. Sums run in an
//! order that depends on the shapes alone.

use std::iter;

use crate::{Activation, Architecture, Channels, Precision};

/// What a launch computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// `rows` is the output jet.
    Forward,
    /// `rows` is J·`operand`.
    Push,
    /// `sums` is Jᵀ·`operand`.
    Pull,
    /// A pull, where `rows` is the seeds' adjoints.
    PullToSeeds,
    /// A pull without `sums`, where `rows` is the seeds' adjoints and then the output jet.
    Slopes,
    /// A pull without `sums`, where `rows` is each layer's inputs and adjoints, side by side.
    Record,
    /// A pull, where `sums` is each layer's two [moments](Launch::sum_shapes).
    Moments,
    /// Forward, then a pull of 2·`weights`·(output − `operand`). `rows` is `[C, 1, 1]`: the loss of each channel.
    SquaredLoss,
    /// Push, then a pull of 2·`weights`·J·`operand`.
    GaussNewton,
}

impl Pass {
    pub fn pushes(self) -> bool {
        matches!(self, Self::Push | Self::GaussNewton)
    }

    pub fn pulls(self) -> bool {
        !matches!(self, Self::Forward | Self::Push)
    }

    pub fn sums(self) -> bool {
        self.pulls() && !matches!(self, Self::Record | Self::Slopes)
    }

    pub fn reaches_seeds(self) -> bool {
        matches!(self, Self::PullToSeeds | Self::Slopes)
    }

    /// The numbers that `rows` has for each sample.
    pub fn row_width(self, shape: Architecture) -> usize {
        match self {
            Self::Forward | Self::Push => shape.outputs,
            Self::PullToSeeds => shape.inputs,
            Self::Slopes => shape.inputs + shape.outputs,
            Self::Record => shape.layers().map(|layer| layer.inputs + layer.outputs).sum(),
            Self::Pull | Self::Moments | Self::SquaredLoss | Self::GaussNewton => 0,
        }
    }
}

/// Everything about a launch but its tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    pub architecture: Architecture,
    pub channels: Channels,
    pub pass: Pass,
    pub precision: Precision,
    /// Whether sums in `f32` use a GPU's cooperative matrices, with each operand as two `f16`.
    pub splits: bool,
    /// The limit on a buffer that the launch makes for itself.
    pub most_bytes: usize,
}

impl Launch {
    pub fn row_width(self) -> usize {
        self.pass.row_width(self.architecture)
    }

    /// The rows and columns of each matrix in `sums`: a layer's gradient, or else the sums over its rows of
    /// |d|²·a·aᵀ and |a|²·d·dᵀ, for inputs a (with the bias's constant) and adjoints d.
    pub fn sum_shapes(self) -> impl Iterator<Item = [usize; 2]> {
        let layers = self.architecture.layers().filter(move |_| self.pass.sums());
        layers.flat_map(move |layer| {
            let (inputs, outputs) = (layer.inputs + 1, layer.outputs);
            let is_moments = self.pass == Pass::Moments;
            let first = [inputs, if is_moments { inputs } else { outputs }];
            iter::once(first).chain(is_moments.then_some([outputs; 2]))
        })
    }

    /// The shapes of `sums` and `rows`.
    pub fn output_shapes(self, batch: usize) -> ([usize; 1], [usize; 3]) {
        let channels = self.channels.count();
        let sums = self.sum_shapes().map(|[rows, columns]| rows * columns).sum::<usize>().max(1);
        match self.row_width() {
            0 => ([sums], [if self.pass == Pass::SquaredLoss { channels } else { 1 }, 1, 1]),
            width => ([sums], [channels, batch, width]),
        }
    }
}

/// One activation on its own, from two tensors of a jet's shape to a third: the activated input
/// (`Forward`), the operand's change through it (`Push`), or the operand's adjoint before it (`Pull`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub activation: Activation,
    pub channels: Channels,
    pub pass: Pass,
}

/// The input tensors of a launch, in any representation.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<T> {
    pub parameters: T,
    pub seeds: T,
    pub operand: T,
    pub weights: T,
}
