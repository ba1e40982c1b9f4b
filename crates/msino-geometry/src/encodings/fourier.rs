//! Random Fourier features.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::Encoding;
use crate::ManifoldError;
use crate::manifolds::parameters::{check_finite, check_length, in_range, positive};
use crate::manifolds::vectors::{dot, fill_normal, scale};

/// The most inputs, and the most frequency vectors.
const MAX_COUNT: usize = 4096;

/// cos(w·φ) and sin(w·φ), side by side, for each frequency vector w.
///
/// ```
/// use msino_geometry::{Encoding, FourierFeatures};
///
/// let features = FourierFeatures::from_frequencies(1, vec![3.0])?;
/// let mut jet = [0.0; 6];
/// features.encode(1, &[0.0, 1.0, 0.0], &mut jet);
/// assert_eq!(jet, [1.0, 0.0, 0.0, 3.0, -9.0, 0.0]);
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FourierFeatures {
    input_width: usize,
    frequencies: Vec<f64>,
}

impl FourierFeatures {
    /// Draws `count` vectors, for 2·`count` outputs. Both sizes may be 1 to 4096.
    ///
    /// Their entries are normal with standard deviation `frequency`, in radians per unit of φ.
    pub fn new(input_width: usize, count: usize, frequency: f64, seed: u64) -> Result<Self, ManifoldError> {
        let mut frequencies = vec![0.0; checked_size(input_width, count)?];
        fill_normal(&mut ChaCha8Rng::seed_from_u64(seed), &mut frequencies);
        scale(&mut frequencies, positive("frequency", frequency)?);
        Self::from_frequencies(input_width, frequencies)
    }

    /// Uses these vectors, one after another, as [`frequencies`](Self::frequencies) gives them.
    pub fn from_frequencies(input_width: usize, frequencies: Vec<f64>) -> Result<Self, ManifoldError> {
        let count = frequencies.len().div_ceil(input_width.max(1));
        check_length("frequencies", &frequencies, checked_size(input_width, count)?)?;
        check_finite(&frequencies)?;
        Ok(Self { input_width, frequencies })
    }

    /// The frequency vectors, one after another.
    pub fn frequencies(&self) -> &[f64] {
        &self.frequencies
    }
}

fn checked_size(input_width: usize, count: usize) -> Result<usize, ManifoldError> {
    Ok(in_range("input width", input_width, 1..=MAX_COUNT)?
        * in_range("number of frequencies", count, 1..=MAX_COUNT)?)
}

impl Encoding for FourierFeatures {
    fn input_width(&self) -> usize {
        self.input_width
    }

    fn output_width(&self) -> usize {
        2 * self.frequencies.len() / self.input_width
    }

    fn encode(&self, dimension: usize, seeds: &[f64], encoded: &mut [f64]) {
        let count = self.output_width() / 2;
        let (pairs, _) = encoded.as_chunks_mut::<2>();
        for (feature, frequency) in self.frequencies.chunks_exact(self.input_width).enumerate() {
            let phase = |row: usize| dot(frequency, &seeds[row * self.input_width..]);
            let (sin, cos) = phase(0).sin_cos();
            pairs[feature] = [cos, sin];
            let mut squares = 0.0;
            for row in 1..=dimension {
                let rate = phase(row);
                squares += rate * rate;
                pairs[row * count + feature] = [-sin * rate, cos * rate];
            }
            let bend = phase(dimension + 1);
            pairs[(dimension + 1) * count + feature] =
                [-sin * bend - cos * squares, cos * bend - sin * squares];
        }
    }
}
