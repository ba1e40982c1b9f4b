//! The terms of the loss that combine several evaluations of the network.

use burn::tensor::{Device, Tensor};
use msino_burn::{Channels, Jet, SparseOperator, SparseTerm};
use msino_geometry::{Embedding, SparseMatrix, Surface};
use rand::{Rng, seq::IndexedRandom};

use super::labelled::Labelled;
use crate::{Result, device::upload, hessian::Stencil, inputs::Inputs};

/// The Laplacian term of a mesh or cloud, on its interior vertices.
pub(super) struct SurfacePenalty<'a> {
    surface: &'a Surface,
    inputs: Inputs,
    /// In standard lengths, which `f32` holds whatever the mesh's units.
    laplacian: SparseMatrix,
    interior: Vec<usize>,
    /// Turns an area into β times a share of the whole, in standard lengths.
    weight_per_area: f64,
}

impl<'a> SurfacePenalty<'a> {
    /// `None` if the surface has no interior.
    pub fn new(surface: &'a Surface, inputs: Inputs, beta: f64) -> Option<Self> {
        let areas = surface.vertex_areas();
        let interior: Vec<usize> =
            (0..areas.len()).filter(|&vertex| areas[vertex] > 0.0 && !surface.is_boundary(vertex)).collect();
        let area: f64 = interior.iter().map(|&vertex| areas[vertex]).sum();
        let (operator, square) = (surface.laplacian(), inputs.scaling.length().powi(2));
        let entries = interior.iter().flat_map(|&row| {
            operator.row(row).map(move |(column, value)| (row as u32, column as u32, value * square))
        });
        let laplacian =
            SparseMatrix::from_triplets(areas.len(), areas.len(), &entries.collect::<Vec<_>>()).ok()?;
        (area > 0.0).then(|| Self { surface, inputs, laplacian, interior, weight_per_area: beta / area })
    }

    pub fn len(&self) -> usize {
        self.interior.len()
    }

    /// The term on `count` random vertices, or on all if there are no more.
    pub fn batch(&self, count: usize, outputs: usize, random: &mut dyn Rng, device: &Device) -> SparseTerm {
        let rows: Vec<usize> = self.interior.sample(random, count).copied().collect();
        let (operator, vertices) = SparseOperator::from_rows(&self.laplacian, &rows, device);
        let points: Vec<f64> =
            vertices.iter().flat_map(|&vertex| self.surface.vertex_point(vertex).to_array()).collect();
        let seeds = self.inputs.in_frame(&points, Channels::VALUE);
        let factor = self.weight_per_area * self.interior.len() as f64 / rows.len() as f64;
        let weights = rows.iter().map(|&vertex| (factor * self.surface.vertex_areas()[vertex]) as f32);
        SparseTerm {
            seeds: Jet::from_samples(&seeds, self.inputs.width(), Channels::VALUE, device),
            operator,
            targets: Tensor::zeros([rows.len(), outputs], device),
            weights: upload(weights.collect(), [rows.len(), 1], device).expand([rows.len(), outputs]),
        }
    }
}

/// The Hessian labels' term: a weight times the mean squared Frobenius norm of their error.
pub(super) struct HessianTerm<'a> {
    labelled: &'a Labelled<'a>,
    labels: &'a [f32],
    inputs: Inputs,
    stencil: Stencil,
    weight: f64,
}

impl<'a> HessianTerm<'a> {
    /// `None` without Hessian labels.
    pub fn new(labelled: &'a Labelled<'a>, inputs: Inputs, weight: f64) -> Result<Option<Self>> {
        let Some(labels) = &labelled.hessians else {
            return Ok(None);
        };
        Ok(Some(Self { labelled, labels, stencil: Stencil::new(&inputs.domain)?, inputs, weight }))
    }

    pub fn batch(&self, rows: &[usize], device: &Device) -> SparseTerm {
        let (dimension, outputs, curves) =
            (self.inputs.domain.dimension(), self.labelled.samples.names.len(), self.stencil.curves());
        let (mut triplets, mut targets, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (sample, &row) in rows.iter().enumerate() {
            for (i, j) in (0..dimension).flat_map(|i| (i..dimension).map(move |j| (i, j))) {
                let entry = (targets.len() / outputs) as u32;
                triplets.extend(
                    self.stencil
                        .entry(i, j)
                        .into_iter()
                        .map(|(curve, factor)| (entry, (sample * curves + curve) as u32, factor)),
                );
                let weight = self.labelled.weights[row]
                    * (if i == j { 1.0 } else { 2.0 } * self.weight / rows.len() as f64) as f32;
                for &label in &self.labels[((row * dimension + i) * dimension + j) * outputs..][..outputs] {
                    targets.push(if label.is_nan() { 0.0 } else { label });
                    weights.push(if label.is_nan() { 0.0 } else { weight });
                }
            }
        }
        let (shape, columns) = ([targets.len() / outputs, outputs], rows.len() * curves);
        let matrix = SparseMatrix::from_triplets(shape[0], columns, &triplets)
            .expect("the entries lie within the shape");
        let seeds = self.stencil.seeds(
            &self.inputs,
            rows.iter().map(|&row| (self.labelled.point(row), self.labelled.basis(row))).collect(),
        );
        SparseTerm {
            seeds: Jet::from_samples(&seeds, self.inputs.width(), Stencil::CHANNELS, device),
            operator: SparseOperator::new(&matrix, device),
            targets: upload(targets, shape, device),
            weights: upload(weights, shape, device),
        }
    }
}
