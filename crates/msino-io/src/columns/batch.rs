//! Samples in the making, which take a row's labels one output and one factor at a time.

use std::ops::Range;

pub(super) struct Batch {
    dimension: usize,
    outputs: usize,
    /// The table's row that each sample came from.
    pub rows: Vec<usize>,
    pub points: Vec<f64>,
    pub values: Vec<f64>,
    /// Ends after the last sample that has a derivative.
    gradients: Vec<f64>,
    /// Ends after the last sample whose directions are not the frame.
    directions: Vec<f64>,
}

impl Batch {
    pub fn new(dimension: usize, outputs: usize) -> Self {
        let (points, values, gradients, directions) = Default::default();
        Self {
            dimension,
            outputs,
            rows: Vec::new(),
            points,
            values,
            gradients,
            directions,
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
        let (dimension, outputs, count) = (self.dimension, self.outputs, self.rows.len());
        let row = self.rows[count - 1];
        let first = self
            .rows
            .iter()
            .rposition(|&other| other != row)
            .map_or(0, |before| before + 1);
        self.pad_gradients();
        let fitting =
            (first..count).find(|&sample| self.can_take(sample, output, span, directions));
        let sample = fitting.unwrap_or_else(|| {
            self.points
                .extend_from_within(self.points.len() / count * (count - 1)..);
            self.push(row, &[], std::iter::repeat_n(f64::NAN, outputs));
            self.pad_gradients();
            count
        });
        let start = sample * dimension + span.start;
        let slots = self.gradients[start * outputs + output..]
            .iter_mut()
            .step_by(outputs);
        slots
            .zip(derivatives)
            .for_each(|(slot, derivative)| *slot = *derivative);
        if let Some(directions) = directions {
            self.pad_directions();
            self.directions[start * dimension..][..directions.len()].copy_from_slice(directions);
        }
    }

    fn can_take(
        &self,
        sample: usize,
        output: usize,
        span: &Range<usize>,
        directions: Option<&[f64]>,
    ) -> bool {
        let (dimension, outputs) = (self.dimension, self.outputs);
        let start = sample * dimension + span.start;
        let labels = &self.gradients[start * outputs..][..span.len() * outputs];
        let entries = start * dimension..(start + span.len()) * dimension;
        let same_directions = || match (self.directions.get(entries.clone()), directions) {
            (Some(present), None) => present
                .iter()
                .copied()
                .eq(entries.clone().map(|entry| self.identity(entry))),
            (present, wanted) => present == wanted,
        };
        labels.iter().all(|label| label.is_nan())
            || labels[output..]
                .iter()
                .step_by(outputs)
                .all(|label| label.is_nan())
                && same_directions()
    }

    /// The entry of `directions` where every sample has the frame's.
    fn identity(&self, entry: usize) -> f64 {
        f64::from(entry % self.dimension == entry / self.dimension % self.dimension)
    }

    fn pad_gradients(&mut self) {
        self.gradients
            .resize(self.rows.len() * self.dimension * self.outputs, f64::NAN);
    }

    fn pad_directions(&mut self) {
        for entry in self.directions.len()..self.rows.len() * self.dimension * self.dimension {
            self.directions.push(self.identity(entry));
        }
    }

    pub fn append(&mut self, later: Self) {
        if !later.gradients.is_empty() {
            self.pad_gradients();
        }
        if !later.directions.is_empty() {
            self.pad_directions();
        }
        self.rows.extend(later.rows);
        self.points.extend(later.points);
        self.values.extend(later.values);
        self.gradients.extend(later.gradients);
        self.directions.extend(later.directions);
    }

    /// Takes the gradients and the directions of all samples, where any sample has them.
    pub fn take_derivatives(&mut self) -> (Option<Vec<f64>>, Option<Vec<f64>>) {
        let gradients = (!self.gradients.is_empty()).then(|| {
            self.pad_gradients();
            std::mem::take(&mut self.gradients)
        });
        let directions = (!self.directions.is_empty()).then(|| {
            self.pad_directions();
            std::mem::take(&mut self.directions)
        });
        (gradients, directions)
    }
}
