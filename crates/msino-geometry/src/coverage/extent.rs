//! The values that one coordinate takes.
//!
//! All the points together locate a straight edge far more sharply than the few beside it can.

use std::ops::Range;

use super::ROUNDING;
use crate::neighbours::{median_spacing, take_columns};

/// An interval, less its widest empty stretch. That is absent if its ends are not in order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub span: [f32; 2],
    pub gap: [f32; 2],
}

impl Extent {
    /// The extents of one block of the distinct sites' coordinates.
    pub fn of_block(sites: &[f32], width: usize, block: &Range<usize>, is_flat: bool) -> Vec<Self> {
        let own = take_columns(sites, width, block);
        let spacing = median_spacing(&own, block.len());
        let extent = |coordinate: usize| {
            // Many sites at the last time show that the data ends there.
            let mut values: Vec<f32> = match block.len() {
                1 => sites[block.start..].iter().step_by(width).copied().collect(),
                step => own[coordinate..].iter().step_by(step).copied().collect(),
            };
            values.sort_unstable_by(f32::total_cmp);
            // A fresh point passes the last of n by the span of the last k with chance 1/(n·2ᵏ).
            let steps = (2000.0 * width as f32 / values.len() as f32).log2().ceil().max(1.0) as usize;
            let flat_span = span(&values, steps, 0.0);
            values.dedup();
            Self {
                // A curved space bulges between its outermost sites.
                span: if is_flat { flat_span } else { span(&values, steps, spacing * spacing) },
                gap: widest_gap(&values, steps + 2, spacing),
            }
        };
        (0..block.len()).map(extent).collect()
    }

    pub fn contains(&self, value: f32) -> bool {
        self.span[0] <= value && value <= self.span[1] && !self.is_in_gap(value)
    }

    pub fn include(&mut self, value: f32) {
        self.span = [self.span[0].min(value - ROUNDING), self.span[1].max(value + ROUNDING)];
        if self.is_in_gap(value) {
            self.gap = [0.0; 2];
        }
    }

    fn is_in_gap(&self, value: f32) -> bool {
        self.gap[0] < value && value < self.gap[1]
    }
}

/// Goes as far beyond the sorted value at `index` as the value at `inner` lies within it.
fn beyond(sorted: &[f32], index: usize, inner: usize, least: f32) -> f32 {
    (sorted[index] - sorted[inner.min(sorted.len() - 1)]).abs().max(least) + ROUNDING
}

fn span(sorted: &[f32], steps: usize, least: f32) -> [f32; 2] {
    let last = sorted.len() - 1;
    [
        sorted[0] - beyond(sorted, 0, steps, least),
        sorted[last] + beyond(sorted, last, last.saturating_sub(steps), least),
    ]
}

fn widest_gap(sorted: &[f32], steps: usize, least: f32) -> [f32; 2] {
    let gaps = (1..sorted.len()).map(|next| {
        let last = next - 1;
        [
            sorted[last] + beyond(sorted, last, last.saturating_sub(steps), least),
            sorted[next] - beyond(sorted, next, next + steps, least),
        ]
    });
    gaps.fold([0.0; 2], |best, gap| if gap[1] - gap[0] > best[1] - best[0] { gap } else { best })
}
