//! Validated parameters, so that a constructor and a saved file pass the same checks.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::ManifoldError;

/// The largest dimension of a built-in manifold.
const MAX_DIMENSION: usize = 1024;

/// A dimension from 1 to [`MAX_DIMENSION`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "usize")]
pub(crate) struct Dimension(pub(super) usize);

impl Dimension {
    pub(crate) const ONE: Self = Self(1);
}

impl TryFrom<usize> for Dimension {
    type Error = ManifoldError;

    fn try_from(dimension: usize) -> Result<Self, ManifoldError> {
        in_range("dimension", dimension, 1..=MAX_DIMENSION).map(Self)
    }
}

/// A positive, finite length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Length(pub(super) f64);

impl TryFrom<f64> for Length {
    type Error = ManifoldError;

    fn try_from(length: f64) -> Result<Self, ManifoldError> {
        positive("radius or length scale", length).map(Self)
    }
}

pub(crate) fn in_range(
    name: &'static str,
    found: usize,
    range: RangeInclusive<usize>,
) -> Result<usize, ManifoldError> {
    if range.contains(&found) {
        return Ok(found);
    }
    let (min, max) = range.into_inner();
    Err(ManifoldError::OutOfRange { name, min, max, found })
}

pub(crate) fn positive(name: &'static str, found: f64) -> Result<f64, ManifoldError> {
    if found > 0.0 && found.is_normal() { Ok(found) } else { Err(ManifoldError::NotPositive { name, found }) }
}

pub(crate) fn check_length(
    name: &'static str,
    numbers: &[f64],
    expected: usize,
) -> Result<(), ManifoldError> {
    let found = numbers.len();
    if found == expected { Ok(()) } else { Err(ManifoldError::WrongLength { name, expected, found }) }
}

pub(crate) fn check_finite(numbers: &[f64]) -> Result<(), ManifoldError> {
    if numbers.iter().all(|number| number.is_finite()) { Ok(()) } else { Err(ManifoldError::NotFinite) }
}

/// Refuses a point of the wrong length or with a coordinate that is not finite.
pub(super) fn check_point(point: &[f64], length: usize) -> Result<(), ManifoldError> {
    check_length("point", point, length)?;
    check_finite(point)
}
