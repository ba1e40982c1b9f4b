//! One thread's share of a launch, a tile of samples at a time.
//!
//! A tile of `n` samples is a matrix whose row `channel · n + sample` holds one channel of one
//! sample, so that each layer is one product.

mod reverse;

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::{
    Job, Sharing, Sums,
    activate::Hidden,
    buffer::Buffer,
    kept_width,
    product::{Addend, Matrix},
};
use crate::fused::contract::Pass;

/// Runs a job on a range of samples.
pub(super) struct Worker<'a> {
    job: &'a Job<'a>,
    samples: Range<usize>,
    /// This range's part of each channel of `rows`.
    rows: Vec<&'a mut [f32]>,
    sums: &'a mut Sums,
    /// The samples of the current tile.
    tile: Range<usize>,
    /// Each layer's input.
    inputs: Vec<Buffer>,
    hidden: Vec<Hidden>,
    /// The output jet, and later its adjoint.
    output: Buffer,
    output_change: Buffer,
    /// The change or adjoint of one hidden layer, and room for the next.
    carried: [Buffer; 2],
    seed_adjoints: Buffer,
    /// Each layer's adjoints, in [`reverse`].
    adjoints: Vec<Buffer>,
}

impl<'a> Worker<'a> {
    pub fn new(
        job: &'a Job<'a>,
        samples: Range<usize>,
        rows: Vec<&'a mut [f32]>,
        sums: &'a mut Sums,
    ) -> Self {
        let (shape, pass) = (job.launch.architecture, job.launch.pass);
        let buffer = |channels: usize, width| Buffer::scratch(channels * job.tile_samples, width);
        let carried = job.carried;
        let jet = |wanted: bool, width| buffer(usize::from(wanted) * carried.count(), width);
        let output = |wanted: bool| buffer(usize::from(wanted) * job.launch.channels.count(), shape.outputs);
        let pushes = job.layers[0].direction.is_some();
        Self {
            job,
            samples,
            rows,
            sums,
            tile: 0..0,
            inputs: shape.layers().map(|layer| jet(true, layer.inputs)).collect(),
            hidden: (0..shape.depth)
                .map(|_| Hidden::new(job.tile_samples, shape.width, carried, pass))
                .collect(),
            output: output(true),
            output_change: output(pushes),
            carried: [(); 2].map(|()| jet(pass != Pass::Forward, shape.width)),
            seed_adjoints: jet(pass.reaches_seeds() || job.in_reverse, shape.inputs),
            adjoints: shape
                .layers()
                .filter(|_| job.in_reverse)
                .map(|layer| jet(true, layer.outputs))
                .collect(),
        }
    }

    fn row_count(&self) -> usize {
        self.job.launch.channels.count() * self.tile.len()
    }

    /// Each row of the tile: its channel, its index, and its index in a `[C, B, _]` tensor.
    #[inline(always)]
    fn each_row(&self) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
        let (start, count, batch) = (self.tile.start, self.tile.len(), self.job.batch);
        (0..self.job.launch.channels.count()).flat_map(move |channel| {
            (0..count)
                .map(move |sample| (channel, channel * count + sample, channel * batch + start + sample))
        })
    }

    /// Copies a tile into `rows`, from column `offset` on.
    #[inline(always)]
    fn emit(&mut self, pick: impl Fn(&Self) -> &Buffer, offset: usize) {
        let mut rows = std::mem::take(&mut self.rows);
        let (source, width) = (pick(self), self.job.row_width);
        for (channel, row, index) in self.each_row() {
            let sample = index - channel * self.job.batch - self.samples.start;
            copy(&mut rows[channel][sample * width + offset..], source.row(row));
        }
        self.rows = rows;
    }

    /// Copies the tile's [kept](kept_width) values to `rows`, in the order of memory.
    fn keep(&mut self) {
        let (shape, first) = (self.job.launch.architecture, self.tile.start - self.samples.start);
        let samples = self.rows[0].chunks_exact_mut(kept_width(shape)).skip(first).take(self.tile.len());
        for (row, kept) in samples.enumerate() {
            let layers = kept[shape.outputs..].chunks_exact_mut(shape.width).zip(self.hidden.iter().skip(1));
            layers.for_each(|(kept, hidden)| kept.copy_from_slice(hidden.linear.row(row)));
        }
    }

    /// Copies them back.
    fn reuse(&mut self, kept: &[f32]) {
        let shape = self.job.launch.architecture;
        let samples = kept.chunks_exact(kept_width(shape)).skip(self.tile.start).take(self.tile.len());
        for (row, kept) in samples.enumerate() {
            let layers = kept[shape.outputs..].chunks_exact(shape.width).zip(self.hidden.iter_mut().skip(1));
            layers.for_each(|(kept, hidden)| hidden.linear.row_mut(row).copy_from_slice(kept));
        }
    }

    /// The rows that go forward: all channels, or the values alone before a [`reverse`] pass.
    fn forward_rows(&self) -> usize {
        if self.job.in_reverse { self.tile.len() } else { self.row_count() }
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self) {
        let (job, rows, samples) = (self.job, self.forward_rows(), self.tile.len());
        let shape = job.launch.architecture;
        for (_, row, index) in self.each_row().take(rows) {
            copy(self.inputs[0].row_mut(row), &job.inputs.seeds[index * shape.inputs..][..shape.inputs]);
        }
        for (index, layer) in job.layers.iter().enumerate() {
            let (input, last) = (self.inputs[index].top(rows), index == shape.depth);
            let linear = if last { &mut self.output } else { &mut self.hidden[index].linear };
            match job.sharing {
                Sharing::Reuse(_) if index > 0 && !last => linear.product_from(samples, input, &layer.matrix),
                _ => linear.product(input, &layer.matrix, Addend::Bias(samples)),
            }
            if let Some(hidden) = self.hidden.get_mut(index) {
                let output = &mut self.inputs[index + 1];
                if job.in_reverse {
                    hidden.values::<S>(shape.activation, samples, output);
                } else {
                    hidden.forward::<S>(shape.activation, samples, output);
                }
            }
        }
        if job.in_reverse {
            self.tangents_in_reverse();
        }
    }

    /// Carries the change of the parameters, if the job has one, to the output.
    #[inline(always)]
    fn push(&mut self) {
        let (job, rows, samples) = (self.job, self.forward_rows(), self.tile.len());
        let [previous, next] = &mut self.carried;
        for (index, layer) in job.layers.iter().enumerate() {
            let Some(direction) = &layer.direction else { return };
            let change = if index == self.hidden.len() { &mut self.output_change } else { &mut *next };
            change.product(self.inputs[index].top(rows), direction, Addend::Bias(samples));
            if index > 0 {
                change.product(previous.top(rows), &layer.matrix, Addend::Result);
            }
            if let Some(hidden) = self.hidden.get_mut(index) {
                if job.in_reverse {
                    hidden.carry(next)
                } else {
                    hidden.push(next)
                }
                std::mem::swap(previous, next);
            }
        }
        if job.in_reverse {
            self.push_in_reverse();
        }
    }

    /// Replaces the output jet by the adjoints that `pass` pulls.
    #[inline(always)]
    fn start_pull(&mut self, pass: Pass) {
        let (inputs, outputs) = (self.job.inputs, self.output.columns);
        for (channel, row, index) in self.each_row() {
            for (column, number) in self.output.row_mut(row).iter_mut().enumerate() {
                let at = index * outputs + column;
                *number = match pass {
                    Pass::SquaredLoss => {
                        let residual = *number - inputs.operand[at];
                        self.sums.losses[channel] += f64::from(inputs.weights[at] * residual * residual);
                        2.0 * inputs.weights[at] * residual
                    }
                    Pass::GaussNewton => 2.0 * inputs.weights[at] * self.output_change.row(row)[column],
                    _ => inputs.operand[at],
                };
            }
        }
    }

    /// Pulls the output's adjoints, into the sums from the `first` on.
    #[inline(always)]
    fn pull(&mut self, first: usize) {
        let (job, rows, samples) = (self.job, self.row_count(), self.tile.len());
        let shape = job.launch.architecture;
        for (index, layer) in job.layers.iter().enumerate().rev() {
            let last = index == shape.depth;
            if job.launch.pass == Pass::Record {
                let place = shape.layer(index);
                self.emit(|worker| &worker.inputs[index], place.record_offset);
                self.emit(
                    |worker| {
                        if last { &worker.output } else { &worker.carried[0] }
                    },
                    place.record_offset + place.inputs,
                );
            }
            let [current, next] = &mut self.carried;
            let adjoint = if last { &self.output } else { &*current };
            let input = &self.inputs[index];
            if job.launch.pass == Pass::Moments {
                let [left, right] = weigh_rows(input, adjoint, rows, samples);
                add_products(&mut self.sums.matrices[2 * index], input.top(rows), &left, samples);
                self.sums.matrices[2 * index + 1].product(
                    adjoint.top(rows).transposed(),
                    &right,
                    Addend::Result,
                );
            } else if let Some(gradient) = self.sums.matrices.get_mut(first + index) {
                add_products(gradient, input.top(rows), adjoint, samples);
            }
            match (&layer.transposed, index) {
                (None, _) => {}
                (Some(transposed), 0) => {
                    self.seed_adjoints.product(adjoint.top(rows), transposed, Addend::Nothing)
                }
                (Some(transposed), _) => {
                    next.product(adjoint.top(rows), transposed, Addend::Nothing);
                    self.hidden[index - 1].pull(next);
                    std::mem::swap(current, next);
                }
            }
        }
    }
}

/// Copies a row to the start of `to`. A call to `memcpy` would cost more than a narrow row does.
#[inline(always)]
fn copy(to: &mut [f32], row: &[f32]) {
    match *row {
        [only] => to[0] = only,
        [_, _, _] => to[..3].copy_from_slice(row),
        _ => to[..row.len()].copy_from_slice(row),
    }
}

#[inline(always)]
pub(super) fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Adds [`input`, 1]ᵀ·`right` to `sums`, where the bias's constant is 1 in the value channel alone.
#[inline(always)]
fn add_products(sums: &mut Buffer, input: Matrix, right: &Buffer, samples: usize) {
    sums.product(input.transposed(), right, Addend::Result);
    let bias = sums.row_mut(input.columns);
    for sample in 0..samples {
        add(bias, right.row(sample));
    }
}

/// The inputs with the bias's constant, and the adjoints, each row times its squared length in the other.
#[inline(always)]
fn weigh_rows(input: &Buffer, adjoint: &Buffer, rows: usize, samples: usize) -> [Buffer; 2] {
    let [mut left, mut right] =
        [input.columns + 1, adjoint.columns].map(|columns| Buffer::zeros(rows, columns));
    for row in 0..rows {
        let constant = f32::from(row < samples);
        let (input_square, adjoint_square) = (input.row_square(row) + constant, adjoint.row_square(row));
        left.row_mut(row).iter_mut().zip(input.row(row)).for_each(|(to, from)| *to = from * adjoint_square);
        left.row_mut(row)[input.columns] = constant * adjoint_square;
        right.row_mut(row).iter_mut().zip(adjoint.row(row)).for_each(|(to, from)| *to = from * input_square);
    }
    [left, right]
}

impl WithSimd for Worker<'_> {
    type Output = ();

    /// Everything inlined here is compiled for the processor's widest vectors.
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) {
        let (pass, step) = (self.job.launch.pass, self.job.tile_samples);
        let shares_forward = matches!(self.job.sharing, Sharing::GaussNewton(_));
        let pulls = [pass.pulls().then_some(pass), shares_forward.then_some(Pass::GaussNewton)];
        for start in self.samples.clone().step_by(step) {
            self.tile = start..self.samples.end.min(start + step);
            if let Sharing::Reuse(kept) = self.job.sharing {
                self.reuse(kept);
            }
            self.forward::<S>();
            self.push();
            if let Sharing::Keep = self.job.sharing {
                self.keep();
            }
            if pass == Pass::Slopes {
                self.emit(|worker| &worker.output, self.seed_adjoints.columns);
            }
            for (count, &pass) in pulls.iter().flatten().enumerate() {
                self.start_pull(pass);
                let first = count * self.job.layers.len();
                if self.job.in_reverse { self.pull_in_reverse(first) } else { self.pull(first) }
            }
            match pass {
                Pass::Forward => self.emit(|worker| &worker.output, 0),
                Pass::Push => self.emit(|worker| &worker.output_change, 0),
                Pass::PullToSeeds | Pass::Slopes => self.emit(|worker| &worker.seed_adjoints, 0),
                _ => {}
            }
        }
    }
}
