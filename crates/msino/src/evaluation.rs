//! A field's networks and splines on many points, a chunk at a time.

use burn::tensor::{Device, Tensor};
use msino_burn::{Channels, FusedPasses};
use msino_geometry::{Embedding, prefer_huge_pages};
use rayon::prelude::*;

use crate::{
    Error, Field, Result,
    device::{failure, upload},
};

/// Numbers in the seeds or outputs of one launch, which bounds the memory of a prediction.
const GPU_CHUNK: usize = 1 << 20;
/// On the CPU each thread takes whole chunks, which stay in its cache.
const CPU_CHUNK: usize = 1 << 15;

impl Field {
    /// The output jets at `points`, dealt out to `N` tables with a row for each point.
    ///
    /// A point has one jet or several, each `[channels, outputs]` in standard units. Each table takes the
    /// next of those numbers, one for each scale and shift in its `maps`. `seeds` gets a chunk of points
    /// after the index of its first.
    pub(crate) fn run<const N: usize>(
        &self,
        points: &[f64],
        channels: Channels,
        maps: [Vec<(f64, f64)>; N],
        seeds: impl Fn(usize, &[f64]) -> Result<Vec<f32>> + Sync,
    ) -> Result<[Vec<f64>; N]> {
        let (shape, point_length) = (self.architecture, self.domain().point_length());
        let networks = self.parameters.chunks(shape.parameter_count());
        let networks = Vec::from_iter(networks.map(|flat| upload(flat.to_vec(), [flat.len()], &self.device)));
        let (is_cpu, size) = (self.device == Device::flex(), maps.iter().map(Vec::len).sum::<usize>());
        let widest = size / shape.outputs * shape.inputs.max(shape.outputs).max(4);
        let chunk = if is_cpu { CPU_CHUNK } else { GPU_CHUNK }.div_ceil(widest);

        let mut tables = maps.each_ref().map(|maps| vec![0.0; points.len() / point_length * maps.len()]);
        tables.iter_mut().for_each(prefer_huge_pages);
        let mut rests = tables.each_mut().map(Vec::as_mut_slice);
        let tasks = Vec::from_iter(points.chunks(chunk * point_length).map(|points| {
            let parts: [_; N] = std::array::from_fn(|table| {
                let length = points.len() / point_length * maps[table].len();
                rests[table].split_off_mut(..length).expect("a table has a row for each point")
            });
            (points, parts)
        }));
        let evaluate = |first: usize, points, parts: [&mut [f64]; N]| {
            let jets = self.jets(&networks, &seeds(first, points)?, channels)?;
            if let Some(at) = jets.iter().position(|number| !number.is_finite()) {
                let row = first + at / size;
                return Err(Error::Data(format!(
                    "point {row} (from 0) is too far from the data to evaluate"
                )));
            }
            let mut start = 0;
            for (part, maps) in parts.into_iter().zip(&maps) {
                for (column, (scale, shift)) in maps.iter().enumerate() {
                    let rows = part.chunks_exact_mut(maps.len()).zip(jets.chunks_exact(size));
                    rows.for_each(|(row, jet)| row[column] = jet[start + column] * scale + shift);
                }
                start += maps.len();
            }
            Ok(())
        };
        let tasks = tasks.into_par_iter().enumerate().with_min_len(if is_cpu { 1 } else { usize::MAX });
        let refusal =
            tasks.find_map_first(|(index, (points, parts))| evaluate(index * chunk, points, parts).err());
        refusal.map_or(Ok(tables), Err)
    }

    /// The blend of the networks' mean and the splines, `[jets, channels, outputs]`.
    fn jets(&self, networks: &[Tensor<1>], seeds: &[f32], channels: Channels) -> Result<Vec<f64>> {
        let (shape, share) = (self.architecture, self.spline_share());
        let mut jets = if share < 1.0 {
            let sums = FusedPasses::new(shape).predict(networks, seeds, channels).map_err(failure)?;
            let each_share = (1.0 - share) / networks.len() as f64;
            sums.into_iter().map(|sum| f64::from(sum) * each_share).collect()
        } else {
            vec![0.0; seeds.len() / shape.inputs * shape.outputs]
        };
        for (output, spline) in self.blend.iter().flat_map(|blend| blend.splines.iter()).enumerate() {
            let own = spline.jets(seeds, shape.inputs, channels.tangents, channels.laplacian);
            let sums = jets[output..].iter_mut().step_by(shape.outputs);
            sums.zip(own).for_each(|(sum, own)| *sum += share * own);
        }
        Ok(jets)
    }
}
