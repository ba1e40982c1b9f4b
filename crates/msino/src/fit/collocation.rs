//! The β term without Laplacian labels, at fresh points around the samples.
//!
//! At any fixed points, a network learns to be harmonic there and to bend between them.

use std::sync::OnceLock;

use burn::tensor::{Device, Tensor};
use msino_burn::{Channels, FusedPasses, Jet, SobolevLabels, SobolevLoss, SobolevObjective};
use msino_geometry::{
    Domain, Embedding, Manifold, NeighbourTree, SurfacePoint, balance_blocks, distinct_rows,
};
use rand::{RngExt, rngs::ChaCha8Rng};
use rayon::prelude::*;

use super::{batches::BatchObjective, labelled::Labelled};
use crate::{
    device::upload,
    inputs::{Basis, Inputs},
};

/// A sample's spacing is the distance to this many others, so that their surroundings overlap.
const NEIGHBOURS: usize = 8;
/// The most samples that count as neighbours.
const MOST_SITES: usize = 8192;
/// A small batch gives each sample several points, up to this many rows (channels × points), for a steadier term.
const STEADY_ROWS: usize = 1024;

pub(super) struct Collocation<'a> {
    labelled: &'a Labelled<'a>,
    inputs: Inputs,
    /// Distinct samples, in standardised coordinates times `scales`.
    sites: NeighbourTree,
    scales: Vec<f32>,
    /// Each row's spacing among the sites, once it has been needed.
    spacings: Vec<OnceLock<f32>>,
}

impl<'a> Collocation<'a> {
    /// Around these rows, which are in random order.
    pub fn new(labelled: &'a Labelled<'a>, inputs: Inputs, rows: &[usize]) -> Self {
        let width = inputs.domain.embedding_dimension();
        let points = rows.iter().take(MOST_SITES).flat_map(|&row| labelled.point(row));
        let coordinates = inputs.coordinates(&Vec::from_iter(points.copied()));
        let blocks = Vec::from_iter(inputs.domain.factors().into_iter().map(|factor| factor.coordinates));
        let distinct = distinct_rows(&coordinates, width).into_iter();
        let mut sites =
            Vec::from_iter(distinct.flat_map(|row| &coordinates[row * width..][..width]).copied());
        let scales = balance_blocks(&sites, width, &blocks);
        sites.iter_mut().zip(scales.iter().cycle()).for_each(|(number, scale)| *number *= scale);
        let (sites, spacings) = (NeighbourTree::new(&sites, width).0, vec![OnceLock::new(); labelled.len()]);
        Self { labelled, inputs, sites, scales, spacings }
    }

    /// The term at new points around each of these rows, with that row's weight.
    pub fn objective(
        &self,
        rows: &[usize],
        passes: FusedPasses,
        beta: f64,
        random: &mut ChaCha8Rng,
        device: &Device,
    ) -> BatchObjective {
        let channels = Channels::all(self.inputs.domain.dimension());
        let rows = &rows.repeat((STEADY_ROWS / (channels.count() * rows.len())).max(1));
        let count = rows.len();
        let weights = rows.iter().map(|&row| self.labelled.weights[row]).collect();
        let no_values = Tensor::full([count, self.labelled.samples.names.len()], f32::NAN, device);
        let labels = SobolevLabels::new(no_values).with_weights(upload(weights, [count], device));
        SobolevObjective {
            passes,
            seeds: Jet::from_samples(
                &self.seeds(rows, channels, random),
                self.inputs.width(),
                channels,
                device,
            ),
            labels: SobolevLoss { lambda: 0.0, beta }.targets(&labels, channels),
            sparse_terms: Vec::new(),
        }
    }

    /// `[rows, channels, width]`, after a step from each row of up to its spacing along each axis.
    fn seeds(&self, rows: &[usize], channels: Channels, random: &mut ChaCha8Rng) -> Vec<f32> {
        let Inputs { domain, scaling, .. } = &self.inputs;
        let (manifold, factors, size) =
            (domain.manifold(), domain.factors(), channels.count() * self.inputs.width());
        let basis = Basis { vectors: &scaling.frame(), lengths: &scaling.lengths };
        let draws =
            (0..rows.len() * channels.tangents).map(|_| random.random::<f64>() - random.random::<f64>());
        let (mut steps, mut seeds) = (Vec::from_iter(draws), vec![0.0; rows.len() * size]);
        let each = seeds.par_chunks_mut(size).zip(steps.par_chunks_mut(channels.tangents)).zip(rows);
        each.with_min_len(256).for_each_init(
            || (self.inputs.seeder(), vec![0.0; domain.point_length()]),
            |(seeder, reached), ((seeds, step), &row)| {
                let point = self.labelled.point(row);
                let spacing = self.spacings[row].get_or_init(|| {
                    seeder.write(point, basis, seeds);
                    self.spacing(seeds)
                });
                for factor in &factors {
                    // No step is longer than the data is wide.
                    let reach = f64::from(spacing / self.scales[factor.coordinates.start]).min(1.0);
                    factor.axes.clone().for_each(|axis| step[axis] *= reach * scaling.lengths[axis]);
                }
                walk(domain, manifold.as_deref(), point, step, reached);
                seeder.write(reached, basis, seeds);
            },
        );
        seeds
    }

    /// That of the point with these seeds, which begin with its coordinates.
    fn spacing(&self, seeds: &[f32]) -> f32 {
        let site = Vec::from_iter(seeds.iter().zip(&self.scales).map(|(number, scale)| number * scale));
        self.sites.near(&site, 1 + NEIGHBOURS).get(NEIGHBOURS).map_or(f32::INFINITY, |last| last.1)
    }
}

/// Follows a geodesic. On a surface with time, it goes along the tangent plane and back to the surface.
fn walk(domain: &Domain, manifold: Option<&dyn Manifold>, point: &[f64], step: &[f64], reached: &mut [f64]) {
    if let Some(manifold) = manifold {
        return manifold.exp(point, step, reached);
    }
    let surface = domain.surface().expect("only surfaces lack geodesics");
    let start = SurfacePoint::from_slice(point);
    let (position, [first, second]) = (surface.position(&start), surface.frame(&start));
    let moved = [0, 1, 2].map(|axis| position[axis] + step[0] * first[axis] + step[1] * second[axis]);
    let (place, times) = reached.split_at_mut(SurfacePoint::LENGTH);
    place.copy_from_slice(&surface.closest_point(moved).0.to_array());
    for ((time, start), step) in times.iter_mut().zip(&point[SurfacePoint::LENGTH..]).zip(&step[2..]) {
        *time = start + step;
    }
}
