//! Samples in the making, which take a row's labels one output and one factor at a time.

use std::ops::Range;

use super::hessian::Piece;
use super::optional::Optional;

pub(super) struct Batch {
    dimension: usize,
    outputs: usize,
    /// The table's row that each sample came from.
    pub rows: Vec<usize>,
    pub points: Vec<f64>,
    pub values: Vec<f64>,
    pub gradients: Optional,
    pub laplacians: Optional,
    pub hessians: Optional,
    pub directions: Optional,
    /// How many rows had Hessian labels along an axis that was left out.
    pub lost_axes: usize,
}

impl Batch {
    pub fn new(dimension: usize, outputs: usize) -> Self {
        let labels = |width: usize| Optional::new(width * outputs, |_, _| f64::NAN);
        let frame = |entry, width: usize| f64::from(entry % (width.isqrt() + 1) == 0);
        Self {
            dimension,
            outputs,
            rows: Vec::new(),
            points: Vec::new(),
            values: Vec::new(),
            gradients: labels(dimension),
            laplacians: labels(1),
            hessians: labels(dimension * dimension),
            directions: Optional::new(dimension * dimension, frame),
            lost_axes: 0,
        }
    }

    pub fn push(&mut self, row: usize, point: &[f64], values: impl Iterator<Item = f64>) {
        self.rows.push(row);
        self.points.extend_from_slice(point);
        self.values.extend(values);
    }

    /// Gives the latest row derivatives for the directions `span`, which are the frame's unless given.
    ///
    /// They go to the first of its samples that can take them, and otherwise to a new one.
    pub fn label(
        &mut self,
        output: usize,
        span: &Range<usize>,
        directions: Option<&[f64]>,
        derivatives: &[f64],
    ) {
        let outputs = self.outputs;
        let slots = || span.clone().map(|direction| direction * outputs + output);
        let sample = self.find_or_add(|batch, sample| {
            let present = batch.gradients.get(sample);
            present.is_none_or(|present| slots().all(|slot| present[slot].is_nan()))
                && batch.can_turn(sample, span, directions)
        });
        let gradient = self.gradients.get_mut(sample);
        slots().zip(derivatives).for_each(|(slot, derivative)| gradient[slot] = *derivative);
        self.turn(sample, span, directions);
    }

    /// As [`label`](Self::label), for every frame component in `span`. These join a Hessian's directions.
    pub fn label_whole(&mut self, output: usize, span: &Range<usize>, gradient: &[f64]) {
        let sample = self.latest().start;
        let directions = self.directions.get(sample);
        let Some(directions) =
            directions.filter(|_| self.hessians.has_label(sample, self.hessian_rows(span)))
        else {
            return self.label(output, span, None, gradient);
        };
        let directions = directions[self.direction_rows(span)].to_vec();
        let along =
            |direction: &[f64]| direction[span.clone()].iter().zip(gradient).map(|(a, b)| a * b).sum();
        let derivatives: Vec<f64> = directions.chunks_exact(self.dimension).map(along).collect();
        self.label(output, span, Some(&directions), &derivatives);
    }

    /// Gives the latest row a Laplacian.
    pub fn label_laplacian(&mut self, output: usize, laplacian: f64) {
        let sample = self.latest().start;
        self.laplacians.get_mut(sample)[output] = laplacian;
    }

    /// Gives the latest row entries of a Hessian, in the first sample that can take them or a new one.
    pub fn label_hessian(&mut self, output: usize, piece: &Piece) {
        let slots = (output..).step_by(self.outputs).zip(&piece.entries);
        let labels = slots.filter(|(_, label)| !label.is_nan());
        if labels.clone().next().is_none() {
            return;
        }
        let sample = self.find_or_add(|batch, sample| {
            let (present, mut factors) = (batch.hessians.get(sample), piece.factors.iter());
            present.is_none_or(|present| labels.clone().all(|(slot, _)| present[slot].is_nan()))
                && factors.all(|(span, directions)| batch.can_turn(sample, span, directions.as_deref()))
        });
        let hessian = self.hessians.get_mut(sample);
        labels.for_each(|(slot, label)| hessian[slot] = *label);
        for (span, directions) in &piece.factors {
            self.turn(sample, span, directions.as_deref());
        }
    }

    /// The samples of the latest row.
    fn latest(&self) -> Range<usize> {
        let same = self.rows.iter().rev().take_while(|&row| Some(row) == self.rows.last());
        self.rows.len() - same.count()..self.rows.len()
    }

    /// The latest row's first sample that fits, or else a new one with no labels.
    fn find_or_add(&mut self, fits: impl Fn(&Self, usize) -> bool) -> usize {
        let count = self.rows.len();
        let fitting = self.latest().find(|&sample| fits(self, sample));
        fitting.unwrap_or_else(|| {
            self.points.extend_from_within(self.points.len() / count * (count - 1)..);
            self.push(self.rows[count - 1], &[], std::iter::repeat_n(f64::NAN, self.outputs));
            count
        })
    }

    /// Whether the directions `span` are these already, or have no labels yet.
    fn can_turn(&self, sample: usize, span: &Range<usize>, directions: Option<&[f64]>) -> bool {
        let slots = span.start * self.outputs..span.end * self.outputs;
        let labelled = self.gradients.has_label(sample, slots)
            || self.hessians.has_label(sample, self.hessian_rows(span));
        !labelled || self.directions.holds(sample, self.direction_rows(span), directions)
    }

    fn turn(&mut self, sample: usize, span: &Range<usize>, directions: Option<&[f64]>) {
        if let Some(directions) = directions {
            let entries = self.direction_rows(span);
            self.directions.get_mut(sample)[entries].copy_from_slice(directions);
        }
    }

    fn direction_rows(&self, span: &Range<usize>) -> Range<usize> {
        span.start * self.dimension..span.end * self.dimension
    }

    fn hessian_rows(&self, span: &Range<usize>) -> Range<usize> {
        let width = self.dimension * self.outputs;
        span.start * width..span.end * width
    }

    pub fn append(&mut self, later: Self) {
        let count = self.rows.len();
        self.gradients.append(count, later.gradients);
        self.laplacians.append(count, later.laplacians);
        self.hessians.append(count, later.hessians);
        self.directions.append(count, later.directions);
        self.rows.extend(later.rows);
        self.points.extend(later.points);
        self.values.extend(later.values);
        self.lost_axes += later.lost_axes;
    }
}
