//! The Hessian from second derivatives along geodesics, which the fused kernels already carry.

use msino_burn::Channels;
use msino_geometry::{Domain, Manifold};
use rayon::prelude::*;

use crate::{Error, Result, inputs::Inputs};

/// The d² curves through a point that give its Hessian in a basis b.
///
/// Curve i·d + j runs along bᵢ if i = j, along (bᵢ + bⱼ)/2 if i < j, and along (bⱼ − bᵢ)/2 if i > j.
pub(crate) struct Stencil {
    manifold: Box<dyn Manifold>,
}

impl Stencil {
    /// The jet of a curve: value, first and second derivative.
    pub const CHANNELS: Channels = Channels::all(1);

    pub fn new(domain: &Domain) -> Result<Self> {
        let refusal = || Error::Settings(format!("a {} has no Hessian, only a Laplacian", domain.name()));
        Ok(Self { manifold: domain.manifold().ok_or_else(refusal)? })
    }

    pub fn curves(&self) -> usize {
        self.manifold.dimension().pow(2)
    }

    /// The curves whose second derivatives, times these factors, add up to Hessian entry (i, j).
    pub fn entry(&self, i: usize, j: usize) -> Vec<(usize, f64)> {
        let (low, high, dimension) = (i.min(j), i.max(j), self.manifold.dimension());
        let difference = (i != j).then_some((high * dimension + low, -1.0));
        [(low * dimension + high, 1.0)].into_iter().chain(difference).collect()
    }

    /// The seeds of every curve at each (point, basis), `[points, curves, 3, width]`.
    pub fn seeds(&self, inputs: &Inputs, sites: Vec<(&[f64], &[f64])>) -> Vec<f32> {
        let (dimension, size) = (self.manifold.dimension(), 3 * inputs.width());
        let mut seeds = vec![0.0; sites.len() * self.curves() * size];
        seeds.par_chunks_mut(self.curves() * size).zip(sites).with_min_len(64).for_each_init(
            || inputs.seeder(),
            |seeder, (seeds, (point, basis))| {
                for (curve, seeds) in seeds.chunks_mut(size).enumerate() {
                    let (i, j) = (curve / dimension, curve % dimension);
                    let sign = if i > j { -1.0 } else { 1.0 };
                    let component = |axis: usize| {
                        (basis[j * dimension + axis] + sign * basis[i * dimension + axis]) / 2.0
                    };
                    seeder.write_geodesic(
                        &*self.manifold,
                        point,
                        &Vec::from_iter((0..dimension).map(component)),
                        seeds,
                    );
                }
            },
        );
        seeds
    }
}
