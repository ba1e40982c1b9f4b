//! Compares gradient labels with the differences between neighbouring values.

mod axes;
mod diagnosis;
mod evidence;
pub(crate) mod neighbourhood;
mod pairs;
mod report;

pub use report::{GradientCheck, GradientMistake, GradientVerdict, OutputCheck};

use crate::{Result, Samples};
use axes::Axes;
use evidence::Evidence;
use neighbourhood::Pool;

/// The most rows that neighbours are sought among.
const LARGEST_POOL: usize = 1 << 17;

/// Noise can hide the differences between close values, so pools this much thinner are tried next.
const THINNING: usize = 6;

/// No pool is thinned to fewer rows.
const SMALLEST_POOL: usize = 100;

impl Samples {
    /// Looks for a wrong sign, swapped axes, a wrong unit or unrelated numbers in the gradient labels.
    ///
    /// Noise is no mistake, and where the samples are too few, too sparse or too noisy the verdict
    /// is that it cannot tell. Samples that do not [`validate`](Self::validate) get no verdict.
    ///
    /// ```
    /// use msino_geometry::{Domain, Euclidean};
    /// use msino_io::Samples;
    ///
    /// let x: Vec<f64> = (0..300).map(|step| f64::from(step) / 30.0).collect();
    /// let line = Domain::Euclidean(Euclidean::new(1)?);
    /// let samples = Samples::new(line, x.clone(), x.iter().map(|x| x.cos()).collect())?
    ///     .with_gradients(x.iter().map(|x| x.sin()).collect())?;
    /// let check = samples.check_gradients();
    /// assert!(check.is_inconsistent());
    /// assert!(check.to_string().contains("wrong sign"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check_gradients(&self) -> GradientCheck {
        let mut outputs = Vec::new();
        let (Some(gradients), Ok(())) = (&self.gradients, self.validate_arrays()) else {
            return GradientCheck { outputs };
        };
        let axes = Axes::new(&self.domain);
        for (output, name) in self.names.iter().enumerate() {
            let mut labels = gradients[output..].iter().step_by(self.names.len());
            if labels.any(|label| !label.is_nan()) {
                let Ok(verdict) = self.check_output(output, &axes) else {
                    return GradientCheck { outputs: Vec::new() };
                };
                outputs.push(OutputCheck { name: name.clone(), verdict });
            }
        }
        GradientCheck { outputs }
    }

    fn check_output(&self, output: usize, axes: &Axes) -> Result<GradientVerdict> {
        let (valued, labelled) = neighbourhood::usable_rows(self, output);
        let mut verdict = GradientVerdict::CannotTell;
        let mut size = valued.len().min(LARGEST_POOL);
        while let Some(pool) = Pool::new(self, output, &valued, size)? {
            let pairs = pairs::gather(&pool, &labelled, axes)?;
            let evidence = Evidence::new(&pairs, axes);
            if let Some(mistake) = diagnosis::find_mistake(&evidence) {
                return Ok(GradientVerdict::Inconsistent(mistake));
            }
            if evidence.confirms_labels() {
                verdict = GradientVerdict::Consistent;
            }
            if size <= 2 * SMALLEST_POOL
                || verdict == GradientVerdict::Consistent && evidence.resolves_every_axis()
            {
                break;
            }
            size = SMALLEST_POOL.max(size / THINNING);
        }
        Ok(verdict)
    }
}
