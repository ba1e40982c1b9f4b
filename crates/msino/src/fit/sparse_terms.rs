//! The terms of the loss that combine several evaluations of the network.

use burn::tensor::{Device, Tensor};
use msino_burn::{Channels, Jet, LaplacianRegularizer, SparseOperator, SparseTerm};
use msino_geometry::{Embedding, SparseMatrix, Surface, SurfacePoint};
use rand::{Rng, seq::index};

use super::labelled::Labelled;
use crate::{Result, device::upload, hessian::Stencil, inputs::Inputs};

/// The Laplacian term of a mesh or cloud, on its interior vertices.
pub(super) struct SurfacePenalty<'a> {
    surface: &'a Surface,
    inputs: Inputs,
    /// A row for each interior vertex, in standard lengths, which `f32` holds whatever the mesh's units.
    matrix: SparseMatrix,
}

impl<'a> SurfacePenalty<'a> {
    /// `None` if the surface has no interior.
    pub fn new(surface: &'a Surface, inputs: Inputs, beta: f64) -> Option<Self> {
        let matrix = LaplacianRegularizer::matrix(surface, beta * inputs.scaling.length().powi(4));
        (matrix.rows() > 0).then_some(Self { surface, inputs, matrix })
    }

    pub fn len(&self) -> usize {
        self.matrix.rows()
    }

    /// The term on `count` random vertices, which are fewer than all.
    pub fn batch(&self, count: usize, outputs: usize, random: &mut dyn Rng, device: &Device) -> SparseTerm {
        let rows = index::sample(random, self.len(), count).into_vec();
        let (operator, vertices) = SparseOperator::from_rows(&self.matrix, &rows, device);
        self.term(operator, Vec::new(), vertices, outputs, device)
    }

    /// The term on all vertices, beside a batch of these `rows`. Where they are mostly vertices, it shares them.
    pub fn whole(&self, labelled: &Labelled, rows: &[usize], device: &Device) -> SparseTerm {
        let mut columns = vec![None; self.matrix.columns()];
        for (column, &row) in rows.iter().enumerate() {
            let point = SurfacePoint::from_slice(labelled.point(row));
            if let Some(corner) = point.weights.iter().position(|&weight| weight == 1.0) {
                columns[point.vertices[corner] as usize] = Some(column);
            }
        }
        let is_shared = 2 * columns.iter().flatten().count() > rows.len();
        let shared = if is_shared { rows } else { &[] };
        let others: Vec<usize> =
            (0..columns.len()).filter(|&vertex| !is_shared || columns[vertex].is_none()).collect();
        (shared.len()..).zip(&others).for_each(|(column, &vertex)| columns[vertex] = Some(column));

        let columns: Vec<usize> = columns.into_iter().flatten().collect();
        let operator =
            SparseOperator::with_columns(&self.matrix, &columns, shared.len() + others.len(), device);
        let points = shared.iter().flat_map(|&row| labelled.point(row)).copied().collect();
        self.term(operator, points, others, labelled.samples.names.len(), device)
    }

    /// The operator's columns are the batch's own `points`, if it shares them, and then these `vertices`.
    fn term(
        &self,
        operator: SparseOperator,
        mut points: Vec<f64>,
        vertices: Vec<usize>,
        outputs: usize,
        device: &Device,
    ) -> SparseTerm {
        let (shares_batch, rows) = (!points.is_empty(), operator.dims()[0]);
        points.extend(vertices.into_iter().flat_map(|vertex| self.surface.vertex_point(vertex).to_array()));
        let seeds = self.inputs.in_frame(&points, Channels::VALUE);
        SparseTerm {
            seeds: Jet::from_samples(&seeds, self.inputs.width(), Channels::VALUE, device),
            operator,
            targets: Tensor::zeros([rows, outputs], device),
            weights: Tensor::full([rows, outputs], self.len() as f64 / rows as f64, device),
            shared: shares_batch.then(Default::default),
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
            shared: None,
        }
    }
}
