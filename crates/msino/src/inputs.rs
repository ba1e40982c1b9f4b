//! From points in the user's units to the network's jet seeds.

use std::iter;

use msino_burn::Channels;
use msino_geometry::{Domain, Embedding, Encoding, Manifold, SurfacePoint};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::encoding::Encoder;

/// The mean square of a standardised input, which is that of a coordinate on the unit sphere.
const MEAN_SQUARE: f64 = 1.0 / 3.0;
/// The scaling is measured on as many points as have this many numbers in their seeds.
const MOST_MEASURED: usize = 1 << 23;

/// The units in which the data has size one, so that nothing depends on the user's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// The centre of each embedding coordinate.
    pub centers: Vec<f64>,
    /// For each factor of the domain, the spread of its coordinates.
    pub spreads: Vec<f64>,
    /// For each frame axis, the length that counts as one.
    pub lengths: Vec<f64>,
}

impl Scaling {
    pub fn measure(domain: &Domain, points: &[f64], balance_factors: bool) -> Self {
        let (dimension, width) = (domain.dimension(), domain.embedding_dimension());
        let points = points.par_chunks(domain.point_length());
        let stride = (points.len() * (dimension + 2) * width).div_ceil(MOST_MEASURED) | 1;
        let seeds: Vec<Vec<f64>> = points
            .step_by(stride)
            .map(|point| {
                let mut seeds = vec![0.0; (dimension + 2) * width];
                domain.seeds(point, &mut seeds);
                seeds
            })
            .collect();
        let mean = |function: &dyn Fn(&[f64]) -> f64| {
            seeds.iter().map(|seeds| function(seeds)).sum::<f64>() / seeds.len() as f64
        };
        // Offsets from the first point keep a constant coordinate exact.
        let centers: Vec<f64> =
            (0..width).map(|column| seeds[0][column] + mean(&|row| row[column] - seeds[0][column])).collect();

        let (mut spreads, mut lengths) = (Vec::new(), Vec::new());
        for factor in domain.factors() {
            let columns = || factor.coordinates.clone();
            let variance = mean(&|row| columns().map(|column| (row[column] - centers[column]).powi(2)).sum());
            let stretch = mean(&|row| {
                let tangents = factor.axes.clone().flat_map(|axis| &row[(1 + axis) * width..][columns()]);
                tangents.map(|number| number * number).sum::<f64>() / factor.axes.len() as f64
            });
            let usable = |number: f64| if number.is_normal() { number } else { 1.0 };
            let mut spread = usable((variance / columns().len() as f64 / MEAN_SQUARE).sqrt());
            let mut length = usable(spread / stretch.sqrt());
            if let (Some(&first), false) = (lengths.first(), balance_factors) {
                (spread, length) = (spread * first / length, first);
            }
            spreads.push(spread);
            lengths.extend(factor.axes.clone().map(|_| length));
        }
        Self { centers, spreads, lengths }
    }

    /// The [basis](Basis) of frame vectors, each of its axis's length.
    pub fn frame(&self) -> Vec<f64> {
        diagonal(&self.lengths)
    }

    /// The unit of length that λ, β and predicted derivatives are converted by.
    pub fn length(&self) -> f64 {
        self.lengths[0]
    }
}

fn diagonal(entries: &[f64]) -> Vec<f64> {
    let size = entries.len();
    (0..size * size).map(|at| if at % (size + 1) == 0 { entries[at / size] } else { 0.0 }).collect()
}

/// The d tangent vectors along which a jet differentiates.
#[derive(Clone, Copy)]
pub(crate) struct Basis<'a> {
    /// One vector a row, in frame components, orthonormal once each axis is divided by its length.
    pub vectors: &'a [f64],
    /// The length of each axis.
    pub lengths: &'a [f64],
}

/// The standardised coordinates of a point, then its encoding.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub domain: Domain,
    pub scaling: Scaling,
    pub encoder: Encoder,
}

/// Makes seeds one point at a time, with its own working memory.
pub(crate) struct Seeder<'a> {
    inputs: &'a Inputs,
    factors: Vec<msino_geometry::Factor>,
    /// The domain's dimension and embedding dimension, and the encoding's width.
    sizes: [usize; 3],
    /// The centre of and the factor on each number of the coordinates, and the factor on the features.
    centers: Vec<f64>,
    shrinks: Vec<f64>,
    gain: f64,
    raw: Vec<f64>,
    coordinates: Vec<f64>,
    features: Vec<f64>,
}

impl Inputs {
    pub fn width(&self) -> usize {
        self.domain.embedding_dimension() + self.encoder.width()
    }

    pub fn seeder(&self) -> Seeder<'_> {
        let rows = |width| vec![0.0; (self.domain.dimension() + 2) * width];
        let factors = self.domain.factors();
        let shrinks = factors
            .iter()
            .zip(&self.scaling.spreads)
            .flat_map(|(factor, spread)| factor.coordinates.clone().map(|_| spread.recip()));
        let mut centers = rows(self.domain.embedding_dimension());
        centers.iter_mut().zip(&self.scaling.centers).for_each(|(to, from)| *to = *from);
        Seeder {
            inputs: self,
            centers,
            shrinks: Vec::from_iter(shrinks).repeat(self.domain.dimension() + 2),
            gain: (MEAN_SQUARE / self.encoder.mean_square()).sqrt(),
            sizes: [self.domain.dimension(), self.domain.embedding_dimension(), self.encoder.width()],
            factors,
            raw: rows(self.width()),
            coordinates: rows(self.domain.embedding_dimension()),
            features: rows(self.encoder.width()),
        }
    }

    /// The standardised coordinates of each point, without its encoding.
    pub fn coordinates(&self, points: &[f64]) -> Vec<f32> {
        Self { encoder: Encoder::None, ..self.clone() }.in_frame(points, Channels::VALUE)
    }

    /// Seeds, `[points, channels, width]`, along the frame and per [`Scaling::length`].
    pub fn in_frame(&self, points: &[f64], channels: Channels) -> Vec<f32> {
        let (dimension, length) = (self.domain.dimension(), self.scaling.length());
        let stretches = |width: usize| {
            let rows = iter::once(1.0).chain(iter::repeat_n(length, dimension)).chain([length.powi(2)]);
            Vec::from_iter(rows.flat_map(|stretch| iter::repeat_n(stretch, width)))
        };
        let stretches = [self.domain.embedding_dimension(), self.encoder.width()].map(stretches);
        let (points, row) = (points.par_chunks(self.domain.point_length()), channels.count() * self.width());
        let mut seeds = vec![0.0; points.len() * row];
        let rows = seeds.par_chunks_mut(row).zip(points).with_min_len(256);
        rows.for_each_init(
            || self.seeder(),
            |seeder, (seeds, point)| seeder.write_in_frame(point, &stretches, seeds),
        );
        seeds
    }
}

/// Rewrites `raw`, the seeds along the first axes of the frame, as seeds along `basis`.
fn change_basis(raw: &[f64], width: usize, basis: Basis, seeds: &mut [f64]) {
    let (dimension, laplacian) = (basis.lengths.len(), raw.len() - width);
    seeds.fill(0.0);
    seeds[..width].copy_from_slice(&raw[..width]);
    seeds[(dimension + 1) * width..].copy_from_slice(&raw[laplacian..]);
    for (row, vector) in seeds[width..].chunks_mut(width).zip(basis.vectors.chunks(dimension)) {
        for (tangent, &component) in
            raw[width..laplacian].chunks(width).zip(vector).filter(|pair| *pair.1 != 0.0)
        {
            row.iter_mut().zip(tangent).for_each(|(sum, number)| *sum += component * number);
        }
    }
}

fn multiply(numbers: &mut [f64], factors: &[f64]) {
    numbers.iter_mut().zip(factors).for_each(|(number, factor)| *number *= factor);
}

impl Seeder<'_> {
    /// Writes as many channels as `seeds` holds.
    pub fn write(&mut self, point: &[f64], basis: Basis, seeds: &mut [f32]) {
        let Inputs { domain, encoder, .. } = self.inputs;
        let [dimension, width, encoded] = self.sizes;
        let laplacian_row = dimension + 1;
        let raw = &mut self.raw[..(dimension + 2) * width];
        domain.seeds(point, raw);
        change_basis(raw, width, basis, &mut self.coordinates);
        for factor in &self.factors {
            let square = basis.lengths[factor.axes.start].powi(2);
            self.coordinates[laplacian_row * width..][factor.coordinates.clone()]
                .iter_mut()
                .for_each(|number| *number *= square);
        }
        if let Encoder::Eigenfunctions(eigenfunctions) = encoder {
            let raw = &mut self.raw[..4 * encoded];
            eigenfunctions.seeds(&point[..SurfacePoint::LENGTH], raw);
            change_basis(raw, encoded, basis, &mut self.features);
            self.features[laplacian_row * encoded..]
                .iter_mut()
                .for_each(|number| *number *= basis.lengths[0].powi(2));
        }
        self.finish(dimension, seeds);
    }

    /// The same along the frame itself, given the factor on each number of the coordinates and of the
    /// eigenfunctions.
    fn write_in_frame(&mut self, point: &[f64], stretches: &[Vec<f64>; 2], seeds: &mut [f32]) {
        self.inputs.domain.seeds(point, &mut self.coordinates);
        multiply(&mut self.coordinates, &stretches[0]);
        if let Encoder::Eigenfunctions(eigenfunctions) = &self.inputs.encoder {
            let [dimension, _, encoded] = self.sizes;
            let raw = &mut self.raw[..4 * encoded];
            eigenfunctions.seeds(&point[..SurfacePoint::LENGTH], raw);
            // They do not change along time, whose row stays zero.
            self.features[..3 * encoded].copy_from_slice(&raw[..3 * encoded]);
            self.features[(dimension + 1) * encoded..].copy_from_slice(&raw[3 * encoded..]);
            multiply(&mut self.features, &stretches[1]);
        }
        self.finish(self.sizes[0], seeds);
    }

    /// Writes the three channels of the curve along one geodesic, whose "Laplacian" is the Hessian on
    /// `velocity` twice.
    pub fn write_geodesic(
        &mut self,
        manifold: &dyn Manifold,
        point: &[f64],
        velocity: &[f64],
        seeds: &mut [f32],
    ) {
        // Fourth-order differences in f64 are exact to f32: (step, first, second derivative's weight).
        const STENCIL: [(f64, f64, f64); 4] =
            [(-2.0, 1.0, -1.0), (-1.0, -8.0, 16.0), (1.0, 8.0, 16.0), (2.0, -1.0, -1.0)];
        const STEP: f64 = 5e-3;
        let (dimension, width) = (manifold.dimension(), manifold.embedding_dimension());
        let (raw, mut reached) = (&mut self.raw[..(dimension + 2) * width], point.to_vec());
        manifold.seeds(point, raw);
        self.coordinates.fill(0.0);
        self.coordinates[..width].copy_from_slice(&raw[..width]);
        for (multiple, first, second) in STENCIL {
            let tangent: Vec<f64> = velocity.iter().map(|component| component * multiple * STEP).collect();
            manifold.exp(point, &tangent, &mut reached);
            manifold.seeds(&reached, raw);
            for (column, position) in raw[..width].iter().enumerate() {
                let offset = (position - self.coordinates[column]) / (12.0 * STEP);
                self.coordinates[width + column] += first * offset;
                self.coordinates[2 * width + column] += second * offset / STEP;
            }
        }
        self.finish(1, seeds);
    }

    /// Standardises and encodes the first `tangents` + 2 rows of the coordinates.
    fn finish(&mut self, tangents: usize, seeds: &mut [f32]) {
        let encoder = &self.inputs.encoder;
        let (rows, [_, width, encoded]) = (tangents + 2, self.sizes);
        if let Encoder::Harmonics(harmonics) = encoder {
            let on_sphere = self.coordinates.chunks(width).flat_map(|row| &row[..3]);
            self.raw.iter_mut().zip(on_sphere).for_each(|(to, from)| *to = *from);
            harmonics.encode(tangents, &self.raw[..rows * 3], &mut self.features[..rows * encoded]);
        }
        for (number, (center, shrink)) in
            self.coordinates.iter_mut().zip(self.centers.iter().zip(&self.shrinks))
        {
            *number = (*number - center) * shrink;
        }
        if let Encoder::Fourier(waves) = encoder {
            waves.encode(tangents, &self.coordinates[..rows * width], &mut self.features[..rows * encoded]);
        }

        if encoded == 0 {
            return seeds.iter_mut().zip(&self.coordinates).for_each(|(to, &from)| *to = from as f32);
        }
        for (channel, row) in seeds.chunks_mut(width + encoded).enumerate() {
            let features =
                self.features[channel * encoded..][..encoded].iter().map(|number| number * self.gain);
            let numbers = self.coordinates[channel * width..][..width].iter().copied().chain(features);
            row.iter_mut().zip(numbers).for_each(|(to, from)| *to = from as f32);
        }
    }
}
