//! Values and derivatives of a field, in the user's units.

use std::fmt;

use burn::tensor::Device;
use msino_burn::{Channels, FusedPasses, Jet};
use msino_geometry::{Domain, Embedding, So3, Surface, SurfacePoint};
use msino_io::{Answers, Queries, Table};
use rayon::prelude::*;

use crate::{
    Error, Field, Result,
    device::{download, upload},
    field::check_hemisphere,
    hessian::Stencil,
};

/// Numbers in the seeds or outputs of one launch, which bounds the memory of a prediction.
const GPU_CHUNK: usize = 1 << 20;
/// On the CPU each thread takes whole chunks, which stay in its cache.
const CPU_CHUNK: usize = 1 << 15;

/// Which derivatives to predict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Derivatives {
    /// The covariant gradient.
    pub gradient: bool,
    /// The Laplace-Beltrami operator.
    pub laplacian: bool,
    /// The covariant Hessian, which meshes and clouds lack.
    pub hessian: bool,
}

impl Derivatives {
    /// Values alone.
    pub const NONE: Self = Self { gradient: false, laplacian: false, hessian: false };
    /// Values and gradients.
    pub const GRADIENT: Self = Self { gradient: true, ..Self::NONE };
    /// Values, gradients and Laplacians.
    pub const LAPLACIAN: Self = Self { laplacian: true, ..Self::GRADIENT };
}

/// Predictions for n points, d dimensions and m outputs, row-major and in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// n × m.
    pub values: Vec<f64>,
    /// n × d × m, in the domain's frame at each point.
    pub gradients: Option<Vec<f64>>,
    /// n × m.
    pub laplacians: Option<Vec<f64>>,
    /// n × d × d × m, in the same frame.
    pub hessians: Option<Vec<f64>>,
}

impl Field {
    /// Predicts at the points of a table, and gives the table that `msino predict` writes.
    pub fn predict_table(&self, table: &Table, derivatives: Derivatives) -> Result<Table> {
        check_hemisphere(table.hemisphere(), self.hemisphere)?;
        let queries = Queries::from_table(table, self.domain())?;
        let prediction = self.predict(&queries.points, derivatives)?;
        let extrapolated = self.extrapolated(&queries.points)?;
        let mut table = queries.into_table(Answers {
            names: &self.names(),
            rotation: self.rotation.as_deref(),
            values: &prediction.values,
            gradients: prediction.gradients.as_deref(),
            laplacians: prediction.laplacians.as_deref(),
            hessians: prediction.hessians.as_deref(),
        });
        table.push_column("extrapolated", extrapolated.into_iter().map(f64::from).collect())?;
        Ok(table)
    }

    /// Whether each point is far from all training data, so that a prediction there is a guess.
    pub fn extrapolated(&self, points: &[f64]) -> Result<Vec<bool>> {
        Ok(self.coverage.are_far(&self.inputs.coordinates(&checked_points(self.domain(), points)?))?)
    }

    /// Predicts at stored points of the domain, which follow one another in `points`.
    pub fn predict(&self, points: &[f64], derivatives: Derivatives) -> Result<Prediction> {
        let (domain, outputs) = (self.domain(), self.outputs.len());
        let points = &checked_points(domain, points)?;
        if self.rotation.is_some() && derivatives != Derivatives::NONE {
            return Err(Error::Settings(
                "this model's value is a rotation, for which it gives no derivatives".into(),
            ));
        }
        let (dimension, length) = (domain.dimension(), self.inputs.scaling.length());
        let surface = if let Domain::Surface(surface) = domain { Some(surface) } else { None };
        let channels = match (derivatives.gradient, derivatives.laplacian && surface.is_none()) {
            (_, true) => Channels::all(dimension),
            (true, _) => Channels::gradient(dimension),
            _ => Channels::VALUE,
        };
        let jets = self.jets(points, channels)?;
        let part = |first: usize, count: usize, order: i32| {
            let maps: Vec<_> = (self.outputs.iter().cycle().take(count * outputs))
                .map(|output| (output.scale / length.powi(order), if order == 0 { output.mean } else { 0.0 }))
                .collect();
            let mut numbers = vec![0.0; jets.len() / channels.count() * count];
            let rows = numbers.par_chunks_mut(maps.len()).zip(jets.par_chunks(channels.count() * outputs));
            rows.with_min_len(CPU_CHUNK).for_each(|(row, jet)| {
                for ((to, from), (scale, shift)) in row.iter_mut().zip(&jet[first * outputs..]).zip(&maps) {
                    *to = from * scale + shift;
                }
            });
            numbers
        };
        let mut values: Vec<f64> = part(0, 1, 0);
        if self.rotation.is_some() {
            values.as_chunks_mut().0.iter_mut().for_each(|matrix| *matrix = So3::nearest(matrix));
        }
        Ok(Prediction {
            values,
            hessians: derivatives.hessian.then(|| self.hessians(points)).transpose()?,
            gradients: derivatives.gradient.then(|| part(1, dimension, 1)),
            laplacians: match (derivatives.laplacian, surface) {
                (false, _) => None,
                (true, None) => Some(part(dimension + 1, 1, 2)),
                (true, Some(surface)) => Some(self.surface_laplacians(surface, points)?),
            },
        })
    }

    /// The output jets in standard units, `[points, channels, outputs]`.
    fn jets(&self, points: &[f64], channels: Channels) -> Result<Vec<f64>> {
        self.run(points, channels, 1, |points| self.inputs.in_frame(points, channels))
    }

    /// The same for any seeds, with `each` jets to a point.
    fn run(
        &self,
        points: &[f64],
        channels: Channels,
        each: usize,
        seeds: impl Fn(&[f64]) -> Vec<f32> + Sync,
    ) -> Result<Vec<f64>> {
        let (shape, point_length, count) = (self.architecture, self.domain().point_length(), self.networks());
        let networks = self.parameters.chunks(shape.parameter_count());
        let networks: Vec<_> =
            networks.map(|flat| upload(flat.to_vec(), [flat.len()], &self.device)).collect();
        let (share, splines) =
            (self.spline_share(), self.blend.as_ref().map_or(&[][..], |blend| &blend.splines));
        let each_share = (1.0 - share) / count as f64;
        let is_cpu = self.device == Device::flex();
        let widest = each * channels.count() * shape.inputs.max(shape.outputs).max(4);
        let (chunk, size) =
            (if is_cpu { CPU_CHUNK } else { GPU_CHUNK }.div_ceil(widest), channels.count() * shape.outputs);
        let mut jets = vec![0.0; points.len() / point_length * each * size];
        let chunks = jets.par_chunks_mut(chunk * each * size).zip(points.par_chunks(chunk * point_length));
        chunks.with_min_len(if is_cpu { 1 } else { usize::MAX }).try_for_each(
            |(jets, points)| -> Result<()> {
                let seeds = seeds(points);
                if share < 1.0 {
                    let seeds = Jet::from_samples(&seeds, shape.inputs, channels, &self.device);
                    let outputs = networks
                        .iter()
                        .map(|network| FusedPasses::new(shape).predict(network, &seeds).stack());
                    let sum =
                        download(outputs.reduce(|sum, output| sum + output).expect("a field has a network"))?;
                    for (channel, sum) in sum.chunks(sum.len() / channels.count()).enumerate() {
                        for (jet, sum) in jets.chunks_mut(size).zip(sum.chunks(shape.outputs)) {
                            let row = jet[channel * shape.outputs..].iter_mut();
                            row.zip(sum).for_each(|(mean, &sum)| *mean = f64::from(sum) * each_share);
                        }
                    }
                }
                for (output, spline) in splines.iter().enumerate() {
                    let own = spline.jets(&seeds, shape.inputs, channels.tangents, channels.laplacian);
                    jets[output..]
                        .iter_mut()
                        .step_by(shape.outputs)
                        .zip(own)
                        .for_each(|(sum, own)| *sum += share * own);
                }
                Ok(())
            },
        )?;
        if let Some(at) = jets.iter().position(|number| !number.is_finite()) {
            let row = at / (each * channels.count() * shape.outputs);
            return Err(Error::Data(format!("point {row} (from 0) is too far from the data to evaluate")));
        }
        Ok(jets)
    }

    fn hessians(&self, points: &[f64]) -> Result<Vec<f64>> {
        let stencil = Stencil::new(self.domain())?;
        let (dimension, outputs, lengths) =
            (self.domain().dimension(), self.outputs.len(), &self.inputs.scaling.lengths);
        let basis = self.inputs.scaling.frame();
        let jets = self.run(points, Stencil::CHANNELS, stencil.curves(), |points| {
            stencil.seeds(
                &self.inputs,
                points.chunks(self.domain().point_length()).map(|point| (point, &basis[..])).collect(),
            )
        })?;
        let entries = jets.chunks(stencil.curves() * 3 * outputs).flat_map(|jets| {
            let stencil = &stencil;
            (0..dimension * dimension * outputs).map(move |at| {
                let (i, j, output) = (at / outputs / dimension, at / outputs % dimension, at % outputs);
                let terms = stencil
                    .entry(i, j)
                    .into_iter()
                    .map(|(curve, factor)| factor * jets[(3 * curve + 2) * outputs + output]);
                terms.sum::<f64>() * self.outputs[output].scale / (lengths[i] * lengths[j])
            })
        });
        Ok(entries.collect())
    }

    /// The sparse operator on the values at the vertices, interpolated to each point.
    fn surface_laplacians(&self, surface: &Surface, points: &[f64]) -> Result<Vec<f64>> {
        let stencil = |point: &[f64]| {
            let point = SurfacePoint::from_slice(point);
            let corners = point.vertices.into_iter().zip(point.weights).filter(|corner| corner.1 != 0.0);
            corners.flat_map(|(corner, share)| {
                surface.laplacian().row(corner as usize).map(move |(vertex, weight)| (vertex, share * weight))
            })
        };
        let (mut slots, mut vertex_points) = (vec![None; surface.vertices().len()], Vec::new());
        for (vertex, _) in points.chunks(SurfacePoint::LENGTH).flat_map(stencil) {
            slots[vertex].get_or_insert_with(|| {
                vertex_points.push(surface.vertex_point(vertex).to_array());
                vertex_points.len() - 1
            });
        }
        let values = self.jets(vertex_points.as_flattened(), Channels::VALUE)?;
        let laplacian = |point, index: usize| {
            let value =
                |vertex: usize| slots[vertex].map_or(0.0, |slot| values[slot * self.outputs.len() + index]);
            self.outputs[index].scale
                * stencil(point).map(|(vertex, weight)| weight * value(vertex)).sum::<f64>()
        };
        let pairs = points
            .chunks(SurfacePoint::LENGTH)
            .flat_map(|point| (0..self.outputs.len()).map(move |index| (point, index)));
        Ok(pairs.map(|(point, index)| laplacian(point, index)).collect())
    }
}

/// The points, put exactly on the domain. Refuses any that is not a point of it.
fn checked_points(domain: &Domain, points: &[f64]) -> Result<Vec<f64>> {
    let (length, manifold, mut points) = (domain.point_length(), domain.manifold(), points.to_vec());
    if !points.len().is_multiple_of(length) {
        return Err(Error::Data(format!(
            "a point of {} has {length} numbers, but {} were given",
            domain.name(),
            points.len()
        )));
    }
    let check = |(row, point): (usize, &mut [f64])| {
        let refuse = |cause: &dyn fmt::Display| Some(Error::Data(format!("point {row}: {cause}")));
        let off_surface = |surface: &std::sync::Arc<Surface>| {
            !surface.contains(&SurfacePoint::from_slice(&point[..SurfacePoint::LENGTH]))
        };
        if !point.iter().all(|number| number.is_finite()) || domain.space().surface().is_some_and(off_surface)
        {
            return refuse(&format!("not a point of this {}", domain.name()));
        }
        refuse(&manifold.as_ref()?.project(point).err()?)
    };
    let refusal = points.par_chunks_mut(length).with_min_len(CPU_CHUNK).enumerate().find_map_first(check);
    refusal.map_or(Ok(points), Err)
}
