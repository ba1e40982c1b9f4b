//! One activation's jet rules on whole tensors, a strip that fits the cache at a time.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{activate::Hidden, buffer::Buffer, share_out};
use crate::fused::contract::{Pass, Rule};

/// Numbers of each channel in a strip, as rows of a cache line, and in one thread's task.
const ROWS: usize = 32;
const COLUMNS: usize = 16;
const TASK: usize = 16384;

struct Task<'a> {
    rule: Rule,
    input: &'a [f32],
    operand: &'a [f32],
    /// Where the task starts in each channel, and its part of each channel of the result.
    start: usize,
    results: Vec<&'a mut [f32]>,
}

pub(crate) fn activate(rule: Rule, input: &[f32], operand: &[f32]) -> Vec<f32> {
    let mut result = vec![0.0; input.len()];
    let tasks = share_out(&mut result, input.len() / rule.channels.count(), TASK);
    tasks.into_par_iter().enumerate().for_each(|(task, results)| {
        pulp::Arch::new().dispatch(Task { rule, input, operand, start: task * TASK, results });
    });
    result
}

impl WithSimd for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) {
        let Rule { activation, channels, pass } = self.rule;
        let (strip, length, channel_length) =
            (ROWS * COLUMNS, self.results[0].len(), self.input.len() / channels.count());
        let (mut hidden, mut jet) =
            (Hidden::new(ROWS, COLUMNS, channels, pass), Buffer::zeros(channels.count() * ROWS, COLUMNS));
        for offset in (0..length).step_by(strip) {
            let count = strip.min(length - offset);
            let load = |strips: &mut [f32], tensor: &[f32]| {
                for (strip, channel) in strips.chunks_mut(strip).zip(tensor.chunks(channel_length)) {
                    strip[..count].copy_from_slice(&channel[self.start + offset..][..count]);
                }
            };
            load(&mut hidden.linear, self.input);
            hidden.forward::<S>(activation, ROWS, &mut jet);
            if pass != Pass::Forward {
                load(&mut jet, self.operand);
                if pass == Pass::Push { hidden.push(&mut jet) } else { hidden.pull(&mut jet) }
            }
            for (result, strip) in self.results.iter_mut().zip(jet.chunks(strip)) {
                result[offset..][..count].copy_from_slice(&strip[..count]);
            }
        }
    }
}
