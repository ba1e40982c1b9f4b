//! An array that samples may not need.

use std::ops::Range;

/// A row of numbers for each sample, stored only up to the last sample that was written to.
pub(super) struct Optional {
    numbers: Vec<f64>,
    width: usize,
    /// An unwritten row's entry, from its index and the width.
    blank: fn(usize, usize) -> f64,
}

impl Optional {
    pub fn new(width: usize, blank: fn(usize, usize) -> f64) -> Self {
        Self { numbers: Vec::new(), width, blank }
    }

    /// `None` past the last row that was written to.
    pub fn get(&self, sample: usize) -> Option<&[f64]> {
        self.numbers.get(sample * self.width..(sample + 1) * self.width)
    }

    pub fn get_mut(&mut self, sample: usize) -> &mut [f64] {
        self.pad(sample + 1);
        &mut self.numbers[sample * self.width..][..self.width]
    }

    /// Whether any of these entries is stored and not NaN.
    pub fn has_label(&self, sample: usize, entries: Range<usize>) -> bool {
        self.get(sample).is_some_and(|row| row[entries].iter().any(|label| !label.is_nan()))
    }

    /// Whether these entries are `wanted`, where `None` means blank.
    pub fn holds(&self, sample: usize, entries: Range<usize>, wanted: Option<&[f64]>) -> bool {
        let blank = entries.clone().map(|entry| (self.blank)(entry, self.width));
        match (self.get(sample).map(|row| &row[entries]), wanted) {
            (Some(numbers), None) | (None, Some(numbers)) => numbers.iter().copied().eq(blank),
            (present, wanted) => present == wanted,
        }
    }

    /// Puts the rows of `later` after those of the first `count` samples.
    pub fn append(&mut self, count: usize, later: Self) {
        if !later.numbers.is_empty() {
            self.pad(count);
            self.numbers.extend(later.numbers);
        }
    }

    /// The rows of `count` samples, if any was written to.
    pub fn finish(mut self, count: usize) -> Option<Vec<f64>> {
        (!self.numbers.is_empty()).then(|| {
            self.pad(count);
            self.numbers
        })
    }

    fn pad(&mut self, count: usize) {
        let (blank, width) = (self.blank, self.width);
        while self.numbers.len() < count * width {
            self.numbers.extend((0..width).map(|entry| blank(entry, width)));
        }
    }
}
