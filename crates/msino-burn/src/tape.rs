//! What an optimiser asks of the jet layers while it runs a user's closure.
//!
//! burn has no forward mode and shows no activations, and the closure takes only the module. So
//! the request waits on the thread, where each layer looks for it.

use std::{cell::RefCell, collections::HashMap};

use burn::{
    module::{Param, ParamId},
    tensor::Tensor,
};

use crate::{Jet, vectors::leaf};

/// One use of a linear layer.
pub(crate) struct Tap {
    pub inputs: Tensor<3>,
    /// Added to the layer's output, so that its gradient is that output's adjoint.
    pub zero: Tensor<3>,
}

impl Tap {
    /// The tap on a layer's use, and the output to go on with.
    pub fn attach(input: &Jet, output: Jet) -> (Self, Jet) {
        let zero = leaf(output.stack().zeros_like()).require_grad();
        let tap = Self { inputs: input.stack().without_autodiff(), zero: zero.clone() };
        (tap, output.map(|stack| stack + zero))
    }
}

pub(crate) enum Tape {
    /// Each parameter's part of a direction v. The jets then carry J·v.
    Direction(HashMap<ParamId, Tensor<1>>),
    /// Each use of a linear layer, by its weights.
    Taps(Vec<(ParamId, Tap)>),
}

thread_local! {
    static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

/// Takes the tape off the thread, even when the closure panics.
struct Mounted;

impl Drop for Mounted {
    fn drop(&mut self) {
        TAPE.take();
    }
}

impl Tape {
    /// Runs `work` with this tape, and returns the taps that it collected.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> (T, Vec<(ParamId, Tap)>) {
        let _mounted = Mounted;
        TAPE.set(Some(self));
        let result = work();
        (result, if let Some(Self::Taps(taps)) = TAPE.take() { taps } else { Vec::new() })
    }

    pub fn is_mounted() -> bool {
        TAPE.with_borrow(Option::is_some)
    }

    /// How this parameter moves, if it does.
    pub fn change<const D: usize>(parameter: &Param<Tensor<D>>) -> Option<Tensor<D>> {
        TAPE.with_borrow(|tape| {
            let Some(Self::Direction(parts)) = tape else { return None };
            Some(parts.get(&parameter.id)?.clone().reshape(parameter.dims()).cast(parameter.dtype()))
        })
    }

    /// A linear layer's output, tapped if taps are wanted.
    pub fn tap(weight: ParamId, input: &Jet, output: Jet) -> Jet {
        TAPE.with_borrow_mut(|tape| {
            let Some(Self::Taps(taps)) = tape else { return output };
            let (tap, output) = Tap::attach(input, output);
            taps.push((weight, tap));
            output
        })
    }
}
