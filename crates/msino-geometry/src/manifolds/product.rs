//! Products of manifolds.

use std::ops::Range;

use rand::Rng;

use super::parameters::{Dimension, check_point};
use super::vectors::with_scratch;
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::{Embedding, Factor};

/// The Riemannian product. Points, frames and embeddings are those of the parts, in order.
///
/// ```
/// use msino_geometry::{Embedding, Euclidean, Product, Sphere};
///
/// let globe_and_time = Product::new(vec![Box::new(Sphere::new(2, 1.0)?), Box::new(Euclidean::LINE)])?;
/// assert_eq!((globe_and_time.dimension(), globe_and_time.point_length()), (3, 4));
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
pub struct Product {
    parts: Vec<Box<dyn Manifold>>,
}

impl Product {
    /// The product of `parts`, whose dimensions must add up to between 1 and 1024.
    pub fn new(parts: Vec<Box<dyn Manifold>>) -> Result<Self, ManifoldError> {
        let product = Self { parts };
        Dimension::try_from(product.dimension())?;
        Ok(product)
    }

    pub(crate) fn pair(first: Box<dyn Manifold>, second: Box<dyn Manifold>) -> Self {
        Self { parts: vec![first, second] }
    }

    /// The manifolds that were multiplied.
    pub fn parts(&self) -> &[Box<dyn Manifold>] {
        &self.parts
    }

    fn embeddings(&self) -> impl Iterator<Item = &dyn Embedding> {
        self.parts.iter().map(|part| &**part as &dyn Embedding)
    }

    /// Each part with its share of a point and of a tangent vector.
    fn shares(&self) -> impl Iterator<Item = (&dyn Manifold, Range<usize>, Range<usize>)> {
        let (mut numbers, mut axes) = (0, 0);
        self.parts.iter().map(move |part| {
            (&**part, take(&mut numbers, part.point_length()), take(&mut axes, part.dimension()))
        })
    }
}

/// The next `count` indices after `taken`.
fn take(taken: &mut usize, count: usize) -> Range<usize> {
    *taken += count;
    *taken - count..*taken
}

/// Writes the seeds of a product of `parts`, in rows of `width` numbers.
pub(crate) fn product_seeds<'a>(
    parts: impl IntoIterator<Item = &'a dyn Embedding>,
    width: usize,
    point: &[f64],
    seeds: &mut [f64],
) {
    seeds.fill(0.0);
    let last_row = seeds.len() / width - 1;
    let (mut numbers, mut rows, mut columns) = (0, 1, 0);
    for part in parts {
        let columns = take(&mut columns, part.embedding_dimension());
        let rows = [0].into_iter().chain(take(&mut rows, part.dimension())).chain([last_row]);
        with_scratch((part.dimension() + 2) * columns.len(), |block| {
            part.seeds(&point[take(&mut numbers, part.point_length())], block);
            for (row, entries) in rows.zip(block.chunks_exact(columns.len())) {
                seeds[row * width..][columns.clone()].copy_from_slice(entries);
            }
        });
    }
}

/// The factors of all `parts`, moved to their places in the product.
pub(crate) fn product_factors<'a>(parts: impl IntoIterator<Item = &'a dyn Embedding>) -> Vec<Factor> {
    let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    let (mut axes, mut coordinates) = (0, 0);
    let mut factors = Vec::new();
    for part in parts {
        factors.extend(part.factors().into_iter().map(|factor| Factor {
            axes: shift(factor.axes, axes),
            coordinates: shift(factor.coordinates, coordinates),
        }));
        axes += part.dimension();
        coordinates += part.embedding_dimension();
    }
    factors
}

impl Embedding for Product {
    fn dimension(&self) -> usize {
        self.embeddings().map(Embedding::dimension).sum()
    }

    fn point_length(&self) -> usize {
        self.embeddings().map(Embedding::point_length).sum()
    }

    fn embedding_dimension(&self) -> usize {
        self.embeddings().map(Embedding::embedding_dimension).sum()
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        product_seeds(self.embeddings(), self.embedding_dimension(), point, seeds);
    }

    fn factors(&self) -> Vec<Factor> {
        product_factors(self.embeddings())
    }
}

impl Manifold for Product {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        for (part, numbers, axes) in self.shares() {
            part.exp(&point[numbers.clone()], &tangent[axes], &mut reached[numbers]);
        }
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        for (part, numbers, axes) in self.shares() {
            part.log(&from[numbers.clone()], &to[numbers], &mut tangent[axes]);
        }
    }

    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        for (part, numbers, axes) in self.shares() {
            let (from, to) = (&from[numbers.clone()], &to[numbers]);
            part.transport(from, to, &vector[axes.clone()], &mut carried[axes]);
        }
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        for (part, numbers, _) in self.shares() {
            part.sample(rng, &mut point[numbers]);
        }
    }

    /// The range over the parts, and zero, since a plane across two parts is flat.
    fn curvature_bounds(&self) -> CurvatureBounds {
        if let [only] = self.parts() {
            return only.curvature_bounds();
        }
        let bounds = self.parts.iter().map(|part| part.curvature_bounds());
        bounds.fold(CurvatureBounds::FLAT, |all, part| CurvatureBounds {
            min: all.min.min(part.min),
            max: all.max.max(part.max),
        })
    }

    fn injectivity_radius(&self) -> f64 {
        self.parts.iter().map(|part| part.injectivity_radius()).fold(f64::INFINITY, f64::min)
    }

    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, self.point_length())?;
        self.shares().try_for_each(|(part, numbers, _)| part.project(&mut point[numbers]))
    }

    /// The largest over the parts, which holds on the product of their regions.
    fn poincare_constant(&self, diameter: f64) -> f64 {
        self.parts.iter().map(|part| part.poincare_constant(diameter)).fold(0.0, f64::max)
    }

    /// Those of each part, and the product of every part's first.
    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let mut product = KnownEigenfunction::new(1.0, 0.0);
        let mut all = Vec::new();
        for (part, numbers, _) in self.shares() {
            let known = part.known_eigenfunctions(&point[numbers]);
            if let Some(first) = known.first() {
                product.value *= first.value;
                product.eigenvalue += first.eigenvalue;
            }
            all.extend(known);
        }
        all.push(product);
        all
    }
}
