//! Arithmetic on short slices.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(crate) fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

pub(crate) fn scale(a: &mut [f64], factor: f64) {
    a.iter_mut().for_each(|a| *a *= factor);
}

/// `sum += factor · a`.
pub(crate) fn add_scaled(sum: &mut [f64], factor: f64, a: &[f64]) {
    sum.iter_mut().zip(a).for_each(|(sum, a)| *sum += factor * a);
}

/// `result = p·a + q·b`.
pub(crate) fn combine(result: &mut [f64], p: f64, a: &[f64], q: f64, b: &[f64]) {
    for ((result, a), b) in result.iter_mut().zip(a).zip(b) {
        *result = p * a + q * b;
    }
}

/// Scales a finite vector to unit length without overflow. Returns false for the zero vector.
#[inline(always)]
pub(crate) fn normalize(a: &mut [f64]) -> bool {
    let mut square = dot(a, a);
    if !(1e-200..1e200).contains(&square) {
        let largest = a.iter().fold(0.0, |largest, a| a.abs().max(largest));
        if largest == 0.0 {
            return false;
        }
        a.iter_mut().for_each(|a| *a /= largest);
        square = dot(a, a);
    }
    scale(a, square.sqrt().recip());
    true
}

pub(crate) fn fill_normal(rng: &mut dyn Rng, a: &mut [f64]) {
    a.fill_with(|| rng.sample(StandardNormal));
}

/// Draws a uniformly distributed unit vector.
pub(crate) fn fill_unit(rng: &mut dyn Rng, a: &mut [f64]) {
    fill_normal(rng, a);
    while !normalize(a) {
        fill_normal(rng, a);
    }
}

/// Lends `length` zeros, from the stack when they are few.
pub(crate) fn with_scratch<T>(length: usize, work: impl FnOnce(&mut [f64]) -> T) -> T {
    const ON_STACK: usize = 48;
    if length <= ON_STACK { work(&mut [0.0; ON_STACK][..length]) } else { work(&mut vec![0.0; length]) }
}

/// Gives `work` this length, as a constant if it is three, so that its loops unroll for the globe.
#[inline(always)]
pub(crate) fn unrolled<T>(length: usize, work: impl FnOnce(usize) -> T) -> T {
    if length == 3 { work(3) } else { work(length) }
}
