//! The covariance of the labels under the kernel.

use faer::MatMut;

use super::{SplineData, SplineShape, triangle::Triangle};

/// A label has at least this share of its variance as noise, which keeps `f64` factors accurate.
const LEAST_NOISE: f64 = 1e-11;
/// That of the constant term, over the kernel's. It is large, so that one value can shift the whole function.
pub(super) const OFFSET_VARIANCE: f64 = 100.0;

/// Labels, each the measurement a·f(x) + e·∇f(x). Every array runs over the labels, so that loops vectorise.
pub(super) struct System {
    /// Each coordinate of x.
    points: Vec<Vec<f64>>,
    /// a, and then each coordinate of e.
    pub parts: Vec<Vec<f64>>,
    noise: Vec<f64>,
    pub labels: Vec<f64>,
    /// The place of each one's sample in the order.
    pub places: Vec<usize>,
}

impl System {
    pub fn new(data: SplineData, shape: &SplineShape, order: &[usize]) -> Self {
        let (mut points, mut parts) = (vec![Vec::new(); data.width()], vec![Vec::new(); 1 + data.width()]);
        let (mut noise, mut labels, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &sample) in order.iter().enumerate() {
            for (channel, label) in data.labels_of(sample) {
                points.iter_mut().zip(shape.scaled(data.seed(sample, 0))).for_each(|(all, x)| all.push(x));
                let direction = shape.scaled(data.seed(sample, channel)).map(|e| e * f64::from(channel > 0));
                let own = [f64::from(channel == 0)].into_iter().chain(direction);
                parts.iter_mut().zip(own).for_each(|(all, part)| all.push(part));
                noise.push(shape.noise[channel.min(1)] / f64::from(data.weights[sample]));
                labels.push(f64::from(label));
                places.push(place);
            }
        }
        Self { points, parts, noise, labels, places }
    }

    pub fn factor(&self, proceed: &(dyn Fn() -> bool + Sync)) -> Option<Triangle> {
        let fill = |tile: MatMut<f64>, row: usize, column: usize| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.fill(tile, row, column),
            );
        };
        Triangle::factor(self.labels.len(), &fill, proceed)
    }

    /// Writes the covariances of the labels from `row` on with those from `column` on.
    #[inline(always)]
    fn fill(&self, tile: MatMut<f64>, row: usize, column: usize) {
        let count = tile.nrows();
        // With d = x − x′, these are |d|², d·e, d·e′ and e·e′.
        let mut sums = [(); 4].map(|()| vec![0.0; count]);
        for (other, entries) in (column..).zip(tile.col_iter_mut()) {
            sums.iter_mut().for_each(|sum| sum.fill(0.0));
            let [square, own_offset, other_offset, overlap] = sums.each_mut().map(|sum| &mut sum[..count]);
            for (xs, es) in self.points.iter().zip(&self.parts[1..]) {
                let (x, e, xs, es) = (xs[other], es[other], &xs[row..][..count], &es[row..][..count]);
                for i in 0..count {
                    let d = xs[i] - x;
                    square[i] += d * d;
                    own_offset[i] += d * es[i];
                    other_offset[i] += d * e;
                    overlap[i] += es[i] * e;
                }
            }
            let entries =
                &mut entries.try_as_col_major_mut().expect("tiles are dense").as_slice_mut()[..count];
            let (a, own) = (self.parts[0][other], &self.parts[0][row..][..count]);
            for i in 0..count {
                let k2 = (1.0 + square[i]).recip();
                let slopes = own[i] * other_offset[i] - a * own_offset[i] + overlap[i];
                entries[i] =
                    k2.sqrt() * (own[i] * a + k2 * (slopes - 3.0 * k2 * own_offset[i] * other_offset[i]));
            }
            if let Some(variance) = other.checked_sub(row).and_then(|at| entries.get_mut(at)) {
                // A label along no direction has no variance, and says nothing.
                *variance =
                    if *variance > 0.0 { *variance * (1.0 + LEAST_NOISE + self.noise[other]) } else { 1.0 };
            }
            entries.iter_mut().zip(own).for_each(|(entry, own)| *entry += OFFSET_VARIANCE * own * a);
        }
    }
}
