//! Gradient labels from the values at neighbouring samples.

mod neighbours;
mod slope;

use msino_geometry::Embedding;
use rayon::prelude::*;

use crate::{Error, Result, Samples};
use neighbours::Neighbour;

/// The neighbourhoods of samples on a two-dimensional domain, such as a grid's cells or a mesh's vertices.
///
/// They depend on the points alone, so one estimator serves every split into training and validation rows.
/// A gradient is that of a cubic, fitted to up to 16 neighbours from all sides. Its error falls with
/// the square of their spacing, or faster.
///
/// ```
/// use msino_geometry::{Domain, Euclidean};
/// use msino_io::{GradientEstimator, Samples};
///
/// let points: Vec<f64> = (0..25).flat_map(|cell| [f64::from(cell / 5), f64::from(cell % 5)]).collect();
/// let values = points.chunks(2).map(|point| 3.0 * point[0] - point[1]).collect();
/// let samples = Samples::new(Domain::Euclidean(Euclidean::new(2)?), points, values)?;
/// let training: Vec<usize> = (0..20).collect();
/// let gradients = GradientEstimator::new(&samples)?.gradients(&samples.values, &training);
/// assert!((gradients[0] - 3.0).abs() < 1e-5 && gradients[2 * 20].is_nan());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct GradientEstimator {
    neighbours: Vec<Vec<Neighbour>>,
    outputs: usize,
}

impl GradientEstimator {
    /// Finds each sample's neighbours. Samples with no weight or no value have none, and are nobody's.
    pub fn new(samples: &Samples) -> Result<Self> {
        samples.validate()?;
        if samples.domain.dimension() != 2 {
            let name = samples.domain.name();
            return Err(Error::layout(format!(
                "gradients are derived only in two dimensions, as on grids and meshes, not on {name}"
            )));
        }
        if samples.rotation.is_some() {
            return Err(Error::layout("a rotation can have only values as labels"));
        }
        Ok(Self { neighbours: neighbours::find(samples)?, outputs: samples.names.len() })
    }

    /// Gradient labels for all n samples, n × 2 × m in the frame, as [`Samples::with_gradients`] takes them.
    ///
    /// `values` are n × m, and only those of `rows` are read. A label is NaN outside `rows`, where the value
    /// is missing, and where the usable neighbours lie along one line.
    ///
    /// # Panics
    /// If `values` has another length, or a row is out of range.
    pub fn gradients(&self, values: &[f64], rows: &[usize]) -> Vec<f64> {
        let outputs = self.outputs;
        assert_eq!(values.len(), self.neighbours.len() * outputs, "expected the samples' n × m values");
        let mut is_usable = vec![false; self.neighbours.len()];
        rows.iter().for_each(|&row| is_usable[row] = true);
        let value = |row: usize, output: usize| {
            Some(values[row * outputs + output]).filter(|value| is_usable[row] && !value.is_nan())
        };
        let mut gradients = vec![f64::NAN; 2 * values.len()];
        gradients.par_chunks_mut(2 * outputs).enumerate().for_each(|(row, labels)| {
            for output in 0..outputs {
                let Some(own) = value(row, output) else { continue };
                let rise = |other: &Neighbour| {
                    Some((other.step.map(f64::from), value(other.row as usize, output)? - own))
                };
                let rises: Vec<_> = self.neighbours[row].iter().filter_map(rise).collect();
                if let Some(gradient) = slope::fit(&rises) {
                    [labels[output], labels[outputs + output]] = gradient;
                }
            }
        });
        gradients
    }
}
