//! Values and derivatives of a field, in the user's units.

use msino_burn::Channels;
use msino_geometry::{Domain, Embedding, So3, Surface, SurfacePoint};
use msino_io::{Answers, Queries, Table};
use rayon::prelude::*;

use crate::{Error, Field, Result, field::check_hemisphere, hessian::Stencil};

/// The fewest points that are worth checking on a thread of their own.
const POINTS_PER_TASK: usize = 1 << 13;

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
        check_length(domain, points)?;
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
        // The scale and shift of each number of a point's values, gradients and Laplacians.
        let maps =
            [(0, 1), (1, channels.tangents), (2, usize::from(channels.laplacian))].map(|(order, count)| {
                let outputs = self.outputs.iter().cycle().take(count * outputs);
                Vec::from_iter(outputs.map(|output| {
                    (output.scale / length.powi(order), if order == 0 { output.mean } else { 0.0 })
                }))
            });
        let seeds =
            |first, points: &[f64]| Ok(self.inputs.in_frame(&project(domain, points, first)?, channels));
        let [mut values, gradients, laplacians] = self.run(points, channels, maps, seeds)?;
        if self.rotation.is_some() {
            values.as_chunks_mut().0.iter_mut().for_each(|matrix| *matrix = So3::nearest(matrix));
        }
        Ok(Prediction {
            values,
            hessians: derivatives
                .hessian
                .then(|| self.hessians(&checked_points(domain, points)?))
                .transpose()?,
            gradients: derivatives.gradient.then_some(gradients),
            laplacians: match (derivatives.laplacian, surface) {
                (false, _) => None,
                (true, None) => Some(laplacians),
                (true, Some(surface)) => {
                    Some(self.surface_laplacians(surface, &checked_points(domain, points)?)?)
                }
            },
        })
    }

    fn hessians(&self, points: &[f64]) -> Result<Vec<f64>> {
        let stencil = Stencil::new(self.domain())?;
        let (dimension, outputs, lengths) =
            (self.domain().dimension(), self.outputs.len(), &self.inputs.scaling.lengths);
        let basis = self.inputs.scaling.frame();
        let unscaled = vec![(1.0, 0.0); stencil.curves() * 3 * outputs];
        let [jets] = self.run(points, Stencil::CHANNELS, [unscaled], |_, points| {
            let points = points.chunks(self.domain().point_length());
            Ok(stencil.seeds(&self.inputs, points.map(|point| (point, &basis[..])).collect()))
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
        let maps = self.outputs.iter().map(|output| (output.scale, 0.0)).collect();
        let seeds = |_, points: &[f64]| Ok(self.inputs.in_frame(points, Channels::VALUE));
        let [values] = self.run(vertex_points.as_flattened(), Channels::VALUE, [maps], seeds)?;
        let laplacian = |point, index: usize| {
            let value =
                |vertex: usize| slots[vertex].map_or(0.0, |slot| values[slot * self.outputs.len() + index]);
            stencil(point).map(|(vertex, weight)| weight * value(vertex)).sum::<f64>()
        };
        let pairs = points
            .chunks(SurfacePoint::LENGTH)
            .flat_map(|point| (0..self.outputs.len()).map(move |index| (point, index)));
        Ok(pairs.map(|(point, index)| laplacian(point, index)).collect())
    }
}

fn check_length(domain: &Domain, points: &[f64]) -> Result<()> {
    let (name, length, given) = (domain.name(), domain.point_length(), points.len());
    match given.is_multiple_of(length) {
        true => Ok(()),
        false => Err(Error::Data(format!("a point of {name} has {length} numbers, but {given} were given"))),
    }
}

fn checked_points(domain: &Domain, points: &[f64]) -> Result<Vec<f64>> {
    check_length(domain, points)?;
    project(domain, points, 0)
}

/// The points, put exactly on the domain. Refuses any that is not a point of it, counting from `first`.
fn project(domain: &Domain, points: &[f64], first: usize) -> Result<Vec<f64>> {
    let (manifold, surface, mut points) = (domain.manifold(), domain.space().surface(), points.to_vec());
    let length = domain.point_length();
    let refusal =
        points.par_chunks_mut(POINTS_PER_TASK * length).enumerate().find_map_first(|(task, points)| {
            for (row, point) in (first + task * POINTS_PER_TASK..).zip(points.chunks_exact_mut(length)) {
                let off_surface = |surface: &std::sync::Arc<Surface>| {
                    !surface.contains(&SurfacePoint::from_slice(&point[..SurfacePoint::LENGTH]))
                };
                if !point.iter().all(|number| number.is_finite()) || surface.is_some_and(off_surface) {
                    return Some(format!("point {row}: not a point of this {}", domain.name()));
                }
                if let Some(manifold) = &manifold
                    && let Err(cause) = manifold.project(point)
                {
                    return Some(format!("point {row}: {cause}"));
                }
            }
            None
        });
    refusal.map_or(Ok(points), |cause| Err(Error::Data(cause)))
}
