//! A spline's jets, for a few points at a time, side by side in vector lanes.

use std::array::from_fn;

use rayon::prelude::*;

use super::Spline;

const LANES: usize = 16;
type Lanes = [f64; LANES];

#[inline(always)]
fn add(sums: &mut Lanes, term: impl Fn(usize) -> f64) {
    sums.iter_mut().enumerate().for_each(|(lane, sum)| *sum += term(lane));
}

impl Spline {
    /// The jets, `[points, channels]`, at seeds `[points, channels, width]`, of which it reads the first
    /// columns. The channels are the value, the tangents, and perhaps the Laplacian.
    pub fn jets(&self, seeds: &[f32], width: usize, tangents: usize, laplacian: bool) -> Vec<f64> {
        let channels = 1 + tangents + usize::from(laplacian);
        let mut jets = vec![0.0; seeds.len() / width];
        let groups = jets.par_chunks_mut(LANES * channels).zip(seeds.par_chunks(LANES * channels * width));
        groups.for_each(|(jets, seeds)| {
            // Each channel's scaled coordinates.
            let coordinate = |channel: usize, axis: usize| -> Lanes {
                let seed = |lane| seeds.get((lane * channels + channel) * width + axis).copied();
                from_fn(|lane| f64::from(seed(lane).unwrap_or(0.0)) * self.scales[axis])
            };
            let rows =
                Vec::from_iter((0..channels).map(|channel| {
                    Vec::from_iter((0..self.scales.len()).map(|axis| coordinate(channel, axis)))
                }));
            let bent = if laplacian { &rows[1..=tangents] } else { &[] };
            let (value, gradient, bend) = pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.sum_terms(&rows[0], channels > 1, bent),
            );
            for (lane, jet) in jets.chunks_mut(channels).enumerate() {
                jet[0] = self.offset + value[lane];
                for (number, row) in jet.iter_mut().zip(&rows).skip(1) {
                    *number = row.iter().zip(&gradient).map(|(seed, slope)| seed[lane] * slope[lane]).sum();
                }
                jet[channels - 1] += bend[lane];
            }
        });
        jets
    }

    /// The value, the gradient in scaled coordinates if it is wanted, and the sum of the second derivatives
    /// along these tangents.
    #[inline(always)]
    fn sum_terms(
        &self,
        point: &[Lanes],
        wants_gradient: bool,
        tangents: &[Vec<Lanes>],
    ) -> (Lanes, Vec<Lanes>, Lanes) {
        let (width, zero) = (point.len(), [0.0; LANES]);
        let (mut value, mut gradient, mut bend) = (zero, vec![zero; width], zero);
        for term in self.terms.chunks_exact(2 * width + 1) {
            let (a, axes) = (term[width], || point.iter().zip(term.iter().zip(&term[width + 1..])));
            // With d = x − c, these are 1 + |d|² and d·v.
            let (mut base, mut lean) = ([1.0; LANES], zero);
            for (x, (c, v)) in axes() {
                add(&mut base, |i| (x[i] - c) * (x[i] - c));
                add(&mut lean, |i| (x[i] - c) * v);
            }
            let (mut k2, mut k3, mut radial) = (zero, zero, zero);
            for i in 0..LANES {
                k2[i] = base[i].recip();
                let k = k2[i].sqrt();
                k3[i] = k * k2[i];
                value[i] += a * k + lean[i] * k3[i];
                radial[i] = -k3[i] * (a + 3.0 * lean[i] * k2[i]);
            }
            if wants_gradient {
                for (slope, (x, (c, v))) in gradient.iter_mut().zip(axes()) {
                    add(slope, |i| radial[i] * (x[i] - c) + k3[i] * v);
                }
            }
            for tangent in tangents {
                let (mut along_d, mut along_v, mut square) = (zero, zero, zero);
                for (e, (x, (c, v))) in tangent.iter().zip(axes()) {
                    add(&mut along_d, |i| e[i] * (x[i] - c));
                    add(&mut along_v, |i| e[i] * v);
                    add(&mut square, |i| e[i] * e[i]);
                }
                add(&mut bend, |i| {
                    let turn = (3.0 * a + 15.0 * lean[i] * k2[i]) * along_d[i] - 6.0 * along_v[i];
                    radial[i] * square[i] + k3[i] * k2[i] * along_d[i] * turn
                });
            }
        }
        (value, gradient, bend)
    }
}
