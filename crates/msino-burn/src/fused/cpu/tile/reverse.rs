//! The passes of a network with one output and no Laplacian, at a cost that does not grow with the dimension.
//!
//! One reverse pass gives the output's slope in the inputs, and so every tangent channel. The channels'
//! adjoints then combine the seeds into one tangent for each sample, and the adjoints of that tangent are
//! the slopes again. A gradient is so six products a layer, where jets take three for each channel.
//!
//! For a tile of `n` samples, a layer's inputs are `n` values and then `n` combined tangents. Its adjoints
//! are those of the values, and then the slopes.

use std::ops::Range;

use super::{Addend, Buffer, Job, Worker, add_products};

/// The seeds of one channel of one sample.
#[inline(always)]
fn seeds<'a>(job: &Job<'a>, channel: usize, sample: usize) -> &'a [f32] {
    let width = job.launch.architecture.inputs;
    &job.inputs.seeds[(channel * job.batch + sample) * width..][..width]
}

/// Two neighbouring layers' buffers.
#[inline(always)]
fn pair(buffers: &mut [Buffer], first: usize) -> [&mut Buffer; 2] {
    buffers.get_disjoint_mut([first, first + 1]).expect("a layer follows")
}

/// Fills a jet's tangent channels from its slopes in the inputs.
#[inline(always)]
fn write_tangents(job: &Job, tile: Range<usize>, slopes: &Buffer, jet: &mut Buffer) {
    for channel in 1..job.launch.channels.count() {
        for (row, sample) in tile.clone().enumerate() {
            let products = seeds(job, channel, sample).iter().zip(slopes.row(row));
            jet.row_mut(channel * tile.len() + row)[0] = products.map(|(seed, slope)| seed * slope).sum();
        }
    }
}

impl Worker<'_> {
    /// Completes the output jet, once the values have gone forward.
    #[inline(always)]
    pub(super) fn tangents_in_reverse(&mut self) {
        let (job, depth, count) = (self.job, self.hidden.len(), self.tile.len());
        for row in count..2 * count {
            self.adjoints[depth].row_mut(row)[0] = 1.0;
        }
        for (index, hidden) in self.hidden.iter_mut().enumerate().rev() {
            let [slopes, above] = pair(&mut self.adjoints, index);
            slopes.product_from(count, above.top(2 * count), job.layers[index + 1].transposed());
            hidden.pull_slopes(slopes.rows_from(count));
        }
        let slopes = self.adjoints[0].top(2 * count).rows_from(count);
        self.seed_adjoints.product(slopes, job.layers[0].transposed(), Addend::Nothing);
        write_tangents(job, self.tile.clone(), &self.seed_adjoints, &mut self.output);
    }

    /// Completes the output's change, once that of the values has gone forward.
    #[inline(always)]
    pub(super) fn push_in_reverse(&mut self) {
        let (job, depth, count) = (self.job, self.hidden.len(), self.tile.len());
        let [previous, next] = &mut self.carried;
        for (index, layer) in job.layers.iter().enumerate().rev() {
            let change = if index == 0 { &mut self.seed_adjoints } else { &mut *next };
            let slopes = self.adjoints[index].top(2 * count).rows_from(count);
            change.product(slopes, layer.transposed_direction.as_ref().expect("a push"), Addend::Nothing);
            if index < depth {
                change.product(previous.top(count), layer.transposed(), Addend::Result);
            }
            if index > 0 {
                self.hidden[index - 1].carry_back(next);
                std::mem::swap(previous, next);
            }
        }
        write_tangents(job, self.tile.clone(), &self.seed_adjoints, &mut self.output_change);
    }

    /// Pulls the output's adjoints, into the sums from the `first` on.
    #[inline(always)]
    pub(super) fn pull_in_reverse(&mut self, first: usize) {
        let (job, depth, count) = (self.job, self.hidden.len(), self.tile.len());
        for (row, sample) in self.tile.clone().enumerate() {
            self.adjoints[depth].row_mut(row)[0] = self.output.row(row)[0];
            let combined = self.inputs[0].row_mut(count + row);
            combined.fill(0.0);
            for channel in 1..job.launch.channels.count() {
                let adjoint = self.output.row(channel * count + row)[0];
                combined
                    .iter_mut()
                    .zip(seeds(job, channel, sample))
                    .for_each(|(sum, seed)| *sum += adjoint * seed);
            }
        }
        for (index, hidden) in self.hidden.iter_mut().enumerate() {
            let [below, tangents] = pair(&mut self.inputs, index);
            tangents.product_from(count, below.top(2 * count), &job.layers[index].matrix);
            hidden.carry(tangents.rows_from(count));
        }
        for (index, layer) in job.layers.iter().enumerate().rev() {
            let sums = &mut self.sums.matrices[first + index];
            add_products(sums, self.inputs[index].top(2 * count), &self.adjoints[index], count);
            if index > 0 {
                let [below, adjoints] = pair(&mut self.adjoints, index - 1);
                below.product(adjoints.top(count), layer.transposed(), Addend::Nothing);
                self.hidden[index - 1].carry_back(below);
            }
        }
    }
}
