//! Kernel regression on values and directional derivatives, solved exactly.
//!
//! The kernel is the inverse multiquadric k = (1 + |x − c|²)^−½ of scaled embedding coordinates. It
//! reads the same jet seeds as a network, so it knows nothing of the manifold.

mod evaluate;
mod shape;
mod system;
mod triangle;

use serde::{Deserialize, Serialize};
pub use shape::SplineShape;
use system::{OFFSET_VARIANCE, System};

/// Labelled jet seeds. A sample's channels are its value, and then any derivatives along its tangents.
#[derive(Clone, Copy, Debug)]
pub struct SplineData<'a> {
    /// `[samples, channels, width]`, with coordinates of about unit size.
    pub seeds: &'a [f32],
    /// `[samples, channels]`, about zero, and NaN where missing.
    pub labels: &'a [f32],
    /// One for each sample: positive, and in inverse proportion to its noise's variance.
    pub weights: &'a [f32],
}

impl SplineData<'_> {
    fn channels(&self) -> usize {
        self.labels.len() / self.weights.len()
    }

    fn width(&self) -> usize {
        self.seeds.len() / self.labels.len()
    }

    fn seed(&self, sample: usize, channel: usize) -> &[f32] {
        &self.seeds[(sample * self.channels() + channel) * self.width()..][..self.width()]
    }

    /// The channel and number of each label of a sample.
    fn labels_of(&self, sample: usize) -> impl Iterator<Item = (usize, f32)> {
        let labels = self.labels[sample * self.channels()..][..self.channels()].iter().copied();
        labels.enumerate().filter(|(_, label)| !label.is_nan())
    }

    fn label_count(&self) -> usize {
        self.labels.iter().filter(|label| !label.is_nan()).count()
    }
}

/// A constant plus Σ a·k + k³·(x − c)·v, with a term for each sample c.
///
/// On a few samples, or exact samples of a very smooth function, it beats a network. Fitting costs the
/// cube of the number of labels, and four bytes times its square.
///
/// ```
/// use msino_geometry::{Spline, SplineData, SplineShape};
///
/// // Values and slopes of the sine at eight points of a line.
/// let points = (0..8).map(|index| index as f32 / 2.0);
/// let seeds: Vec<f32> = points.clone().flat_map(|x| [x, 1.0]).collect();
/// let labels: Vec<f32> = points.flat_map(|x| [x.sin(), x.cos()]).collect();
/// let data = SplineData { seeds: &seeds, labels: &labels, weights: &[1.0; 8] };
/// let shape = SplineShape::choose(data, &|| true).unwrap();
/// let [spline, _] = Spline::fit(data, &shape, &[0, 1, 2, 3, 4, 5, 6, 7], 0, &|| true).unwrap();
/// assert!((spline.jets(&[1.2], 1, 0, false)[0] - 1.2f64.sin()).abs() < 1e-4);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spline {
    scales: Vec<f64>,
    offset: f64,
    terms: Vec<f64>,
}

impl Spline {
    /// The spline of the samples in `order`, and for little more work the one that lacks the last `held`.
    ///
    /// `None` once `proceed` says no, or if the system is too near to singular.
    pub fn fit(
        data: SplineData,
        shape: &SplineShape,
        order: &[usize],
        held: usize,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Option<[Self; 2]> {
        let system = System::new(data, shape, order);
        let triangle = system.factor(proceed)?;
        let (whitened, width) = (triangle.solve(system.labels.clone()), data.width());
        Some([order.len(), order.len() - held].map(|samples| {
            // The factor of the first labels alone is the leading part of this one.
            let mut leading = whitened.clone();
            leading[system.places.partition_point(|&place| place < samples)..].fill(0.0);
            let mut terms = vec![0.0; samples * (2 * width + 1)];
            for (term, &sample) in terms.chunks_mut(2 * width + 1).zip(order) {
                term.iter_mut().zip(shape.scaled(data.seed(sample, 0))).for_each(|(to, from)| *to = from);
            }
            for (label, weight) in triangle.solve_transposed(leading).into_iter().enumerate() {
                if let Some(term) = terms.chunks_mut(2 * width + 1).nth(system.places[label]) {
                    let parts = term[width..].iter_mut().zip(&system.parts);
                    parts.for_each(|(sum, part)| *sum += weight * part[label]);
                }
            }
            let offset = OFFSET_VARIANCE * terms.chunks(2 * width + 1).map(|term| term[width]).sum::<f64>();
            Self { scales: shape.scales.clone(), offset, terms }
        }))
    }

    /// The spline with these [scales](Self::scales), [offset](Self::offset) and [terms](Self::terms), if their lengths agree.
    pub fn from_arrays(scales: Vec<f64>, offset: f64, terms: Vec<f64>) -> Option<Self> {
        (!scales.is_empty() && terms.len().is_multiple_of(2 * scales.len() + 1)).then_some(Self {
            scales,
            offset,
            terms,
        })
    }

    /// The factor on each coordinate.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The constant.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// Each term's c, a and v in turn, in scaled coordinates.
    pub fn terms(&self) -> &[f64] {
        &self.terms
    }
}
