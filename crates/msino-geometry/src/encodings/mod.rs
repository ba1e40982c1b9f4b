//! Input encodings, as maps from jet seeds to jet seeds.

mod fourier;
mod harmonics;

pub use fourier::FourierFeatures;
pub use harmonics::SphericalHarmonics;

/// A smooth map f applied after an embedding φ, with exact derivatives by the chain rule.
pub trait Encoding: Send + Sync {
    /// How many numbers go in.
    fn input_width(&self) -> usize;

    /// How many numbers come out.
    fn output_width(&self) -> usize;

    /// Turns the seeds of φ into the seeds of f∘φ.
    ///
    /// Both hold `dimension` + 2 rows, of the input and the output width. The rows (φ, vᵢ, a)
    /// become (f, ∇f·vᵢ, Σ vᵢᵀ∇²f vᵢ + ∇f·a), so the vᵢ may have been rotated or rescaled.
    fn encode(&self, dimension: usize, seeds: &[f64], encoded: &mut [f64]);
}
