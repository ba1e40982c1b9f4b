//! From derivatives along some vectors to derivatives along an orthonormal basis.

use std::ops::Range;

use super::chart::length;

/// An ambient axis says too little of a derivative if less than this share of it is tangent.
pub(super) const LEAST_TANGENT_SHARE: f64 = 0.1;

/// A tangent vector, and the derivative along it or NaN.
pub(super) struct Measurement {
    pub vector: Vec<f64>,
    pub derivative: f64,
}

/// What is known of a gradient within some consecutive frame vectors.
pub(super) struct Partial {
    /// Rows of frame components, unless the directions are those frame vectors themselves.
    pub directions: Option<Vec<f64>>,
    pub derivatives: Vec<f64>,
}

/// Combines measurements whose vectors lie in `span`. A vector adds nothing once what is new in
/// it is no longer than `floor`. `None` if none does.
pub(super) fn resolve(measurements: Vec<Measurement>, floor: f64, span: &Range<usize>) -> Option<Partial> {
    let mut basis = Vec::new();
    extend(&mut basis, measurements, floor, span.len());
    let dimension = basis.first()?.vector.len();
    let along_frame = |known: &Measurement| known.vector.iter().filter(|&&number| number != 0.0).count() == 1;
    if basis.len() == span.len() || basis.iter().all(along_frame) {
        let derivative = |component: usize| {
            let sharing = basis.iter().filter(|known| known.vector[component] != 0.0);
            let terms = sharing.map(|known| known.vector[component] * known.derivative);
            terms.reduce(|sum, term| sum + term).unwrap_or(f64::NAN)
        };
        return Some(Partial { directions: None, derivatives: span.clone().map(derivative).collect() });
    }
    let unlabelled = span.clone().map(|component| Measurement {
        vector: (0..dimension).map(|other| f64::from(other == component)).collect(),
        derivative: f64::NAN,
    });
    extend(&mut basis, unlabelled.collect(), 0.0, span.len());
    Some(Partial {
        derivatives: basis.iter().map(|known| known.derivative).collect(),
        directions: Some(basis.into_iter().flat_map(|known| known.vector).collect()),
    })
}

/// Gram-Schmidt up to `size` vectors, taking the longest remainder first.
fn extend(basis: &mut Vec<Measurement>, mut rest: Vec<Measurement>, floor: f64, size: usize) {
    let mut removed = 0;
    while basis.len() < size {
        for known in &basis[removed..] {
            rest.iter_mut().for_each(|other| other.remove(known));
        }
        removed = basis.len();
        let lengths = rest.iter().map(|other| length(other.vector.iter().copied())).enumerate();
        let longest = lengths.max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((index, length)) = longest.filter(|&(_, length)| length > floor) else {
            return;
        };
        let mut next = rest.swap_remove(index);
        next.vector.iter_mut().for_each(|number| *number /= length);
        next.derivative /= length;
        basis.push(next);
    }
}

impl Measurement {
    /// Takes away the part along a unit vector.
    fn remove(&mut self, unit: &Self) {
        let share: f64 = self.vector.iter().zip(&unit.vector).map(|(a, b)| a * b).sum();
        self.vector.iter_mut().zip(&unit.vector).for_each(|(a, b)| *a -= share * b);
        self.derivative -= share * unit.derivative;
    }
}
