//! From a Hessian on pairs of axes to one on pairs of orthonormal directions.
//!
//! Each direction is a combination of axes, so with the shares in C the result is C·H·Cᵀ.
//! Directions stay within the factors of the domain.

use std::ops::Range;

use super::axes::{Axes, Kind};
use super::basis::{LEAST_TANGENT_SHARE, Measurement, resolve};
use super::chart::length;
use crate::error::quoted;
use crate::{Error, Result};

/// The axes that Hessian columns name, at one point.
pub(super) struct AxisSet<'a> {
    pub families: &'a [Axes],
    /// A row of frame components for each axis.
    pub vectors: &'a [f64],
    pub dimension: usize,
}

/// A symmetric matrix over the axes, with NaN where there is no label.
pub(super) struct Given {
    size: usize,
    entries: Vec<f64>,
}

/// What is known of a Hessian in one basis.
pub(super) struct Piece {
    /// The factors that have labels, and their directions unless those are the frame's.
    pub factors: Vec<(Range<usize>, Option<Vec<f64>>)>,
    /// d × d.
    pub entries: Vec<f64>,
    /// Whether an axis was left out for being nearly normal to the sphere or to the other axes.
    pub lost_axis: bool,
}

impl Given {
    pub fn new(size: usize) -> Self {
        let entries = vec![f64::NAN; size * size];
        Self { size, entries }
    }

    pub fn get(&self, [first, second]: [usize; 2]) -> f64 {
        self.entries[first * self.size + second]
    }

    pub fn set(&mut self, [first, second]: [usize; 2], label: f64) {
        self.entries[first * self.size + second] = label;
        self.entries[second * self.size + first] = label;
    }

    fn has(&self, first: usize, second: usize) -> bool {
        !self.get([first, second]).is_nan()
    }

    fn partners(&self, axis: usize) -> impl Iterator<Item = usize> {
        (0..self.size).filter(move |&other| self.has(axis, other))
    }

    fn only(&self, pairs: &[[usize; 2]]) -> Self {
        let mut part = Self::new(self.size);
        pairs.iter().for_each(|&pair| part.set(pair, self.get(pair)));
        part
    }
}

impl AxisSet<'_> {
    /// One piece if a single basis can hold the labels, and otherwise one for each label.
    pub fn pieces(&self, given: &Given) -> Result<Vec<Piece>> {
        if let Some(piece) = self.piece(given) {
            return Ok(vec![piece]);
        }
        let pairs = (0..given.size).flat_map(|first| {
            let later = given.partners(first).filter(move |&second| second >= first);
            later.map(move |second| [first, second])
        });
        let piece = |pair @ [first, second]: [usize; 2]| {
            let block = || given.only(&[pair, [first; 2], [second; 2]]);
            self.piece(&given.only(&[pair]))
                .or_else(|| self.piece(&block()))
                .ok_or_else(|| self.oblique(pair))
        };
        pairs.map(piece).collect()
    }

    fn oblique(&self, pair: [usize; 2]) -> Error {
        let names: Vec<_> = self.families.iter().flat_map(|axes| &axes.names).collect();
        let [first, second] = pair.map(|axis| quoted(names[axis]));
        Error::value(format!(
            "the axes {first} and {second} are not at right angles on the sphere, so a Hessian's \
             entry for the two needs those for {first} twice and {second} twice"
        ))
    }

    fn vector(&self, axis: usize) -> &[f64] {
        &self.vectors[axis * self.dimension..][..self.dimension]
    }

    /// `None` if oblique axes are paired with different axes, which no orthonormal basis can hold.
    fn piece(&self, given: &Given) -> Option<Piece> {
        // For each direction, the axes that it is made of and their shares; none if it is unknown.
        let mut shares = vec![Vec::new(); self.dimension];
        let (mut factors, mut lost_axis, mut end) = (Vec::new(), false, 0);
        for family in self.families {
            let (span, axes) = (&family.span, end..end + family.names.len());
            end = axes.end;
            let is_used = |&axis: &usize| given.partners(axis).next().is_some();
            let used: Vec<_> = axes.clone().filter(is_used).collect();
            let Some(&first) = used.first() else { continue };
            let alike = |&axis: &usize| given.partners(axis).eq(given.partners(first));
            let (alike, oblique) = (used.iter().all(alike), axes.len() > span.len());
            let shares = &mut shares[span.clone()];
            let directions = if alike && used.len() < axes.len() {
                self.orthonormalize(&used, span, oblique, shares)
            } else if !alike && oblique {
                return None;
            } else if !alike && family.kind == Kind::Compass {
                for (share, axis) in shares.iter_mut().zip(axes.clone()) {
                    share.push((axis, 1.0));
                }
                Some(axes.flat_map(|axis| self.vector(axis)).copied().collect())
            } else {
                self.in_frame(axes, span, shares);
                None
            };
            let known = shares.iter().filter(|share| !share.is_empty()).count();
            lost_axis |= known < used.len().min(span.len());
            if known > 0 {
                factors.push((span.clone(), directions));
            }
        }
        Some(Piece { factors, entries: combine(given, &shares), lost_axis })
    }

    /// Least squares. For a whole family the normal equations are diagonal.
    fn in_frame(&self, axes: Range<usize>, span: &Range<usize>, shares: &mut [Vec<(usize, f64)>]) {
        for (share, component) in shares.iter_mut().zip(span.clone()) {
            let entries = axes.clone().map(|axis| (axis, self.vector(axis)[component]));
            let square: f64 = entries.clone().map(|(_, entry)| entry * entry).sum();
            let sharing = entries.filter(|&(_, entry)| entry != 0.0);
            share.extend(sharing.map(|(axis, entry)| (axis, entry / square)));
        }
    }

    /// The directions that a gradient along these axes has. They are linear in its labels, so a
    /// label of one along one axis gives that axis's shares.
    fn orthonormalize(
        &self,
        used: &[usize],
        span: &Range<usize>,
        oblique: bool,
        shares: &mut [Vec<(usize, f64)>],
    ) -> Option<Vec<f64>> {
        // Oblique axes are a sphere's, which comes first. Each has the length of a frame vector's
        // components along all of them, before it is projected.
        let vectors = self.vectors.chunks_exact(self.dimension);
        let unprojected = length(vectors.map(|vector| vector[0]));
        let floor = f64::from(oblique) * LEAST_TANGENT_SHARE * unprojected;
        let mut directions = None;
        for &axis in used {
            let measurements = used.iter().map(|&other| Measurement {
                vector: self.vector(other).to_vec(),
                derivative: f64::from(other == axis),
            });
            let partial = resolve(measurements.collect(), floor, span)?;
            for (share, part) in shares.iter_mut().zip(partial.derivatives) {
                share.extend((part.abs() > 0.0).then_some((axis, part)));
            }
            directions = partial.directions;
        }
        directions
    }
}

/// An entry is NaN where it needs a label that is missing.
fn combine(given: &Given, shares: &[Vec<(usize, f64)>]) -> Vec<f64> {
    let mut combined = Given::new(shares.len());
    for (row, left) in shares.iter().enumerate() {
        for (column, right) in shares.iter().enumerate().skip(row) {
            let terms = left.iter().flat_map(|&(first, a)| {
                right.iter().map(move |&(second, b)| a * b * given.get([first, second]))
            });
            combined.set([row, column], terms.reduce(|sum, term| sum + term).unwrap_or(f64::NAN));
        }
    }
    combined.entries
}
