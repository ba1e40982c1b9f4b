//! The gradient of a cubic through a point, by weighted least squares.

/// The degree of each unknown's term. The two slopes come last.
const DEGREES: [usize; 9] = [3, 3, 3, 3, 2, 2, 2, 1, 1];
const UNKNOWNS: usize = DEGREES.len();
/// By degree: holds the higher terms at zero where the neighbours leave them open.
const RIDGES: [f64; 4] = [0.0, 0.0, 1e-5, 1e-3];
/// Below this, the slope across the neighbours' line would be mostly noise.
const LEAST_SPREAD: f64 = 0.05;

/// Whether the steps' directions have at least `share` of their second moment along every line.
pub(super) fn spans_plane(steps: impl Iterator<Item = [f64; 2]>, share: f64) -> bool {
    // Doubling the angles makes opposite directions equal.
    let (mut count, mut cosines, mut sines) = (0.0, 0.0, 0.0);
    for [x, y] in steps {
        let square = x * x + y * y;
        (count, cosines, sines) =
            (count + 1.0, cosines + (x * x - y * y) / square, sines + 2.0 * x * y / square);
    }
    (1.0 - f64::hypot(cosines, sines) / count) / 2.0 >= share
}

/// Fits rise = g·s + terms of degrees 2 and 3 to pairs of a step s and a rise, and gives g.
pub(super) fn fit(rises: &[([f64; 2], f64)]) -> Option<[f64; 2]> {
    if !spans_plane(rises.iter().map(|&(step, _)| step), LEAST_SPREAD) {
        return None;
    }
    let radius = rises.iter().map(|&([x, y], _)| x.hypot(y)).sum::<f64>() / rises.len() as f64;
    // The normal equations, with the right-hand side last.
    let mut system = [[0.0; UNKNOWNS + 1]; UNKNOWNS];
    for &(step, rise) in rises {
        let [x, y] = step.map(|part| part / radius);
        let (terms, square) =
            ([x * x * x, x * x * y, x * y * y, y * y * y, x * x, x * y, y * y, x, y, rise], x * x + y * y);
        let weight = 1.0 / (square * (1.0 + square * square).powi(2));
        for (row, own) in system.iter_mut().zip(terms) {
            row.iter_mut().zip(terms).for_each(|(entry, other)| *entry += weight * own * other);
        }
    }
    let slopes = [UNKNOWNS - 2, UNKNOWNS - 1];
    let scale: f64 = slopes.iter().map(|&slope| system[slope][slope]).sum();
    for (unknown, degree) in DEGREES.into_iter().enumerate() {
        system[unknown][unknown] += RIDGES[degree] * scale;
    }
    // The matrix is positive definite, so elimination needs no pivoting.
    for pivot in 0..UNKNOWNS {
        let leading = system[pivot].map(|entry| entry / system[pivot][pivot]);
        for row in &mut system {
            let factor = row[pivot];
            row.iter_mut().zip(leading).for_each(|(entry, lead)| *entry -= factor * lead);
        }
        system[pivot] = leading;
    }
    let gradient = slopes.map(|slope| system[slope][UNKNOWNS] / radius);
    gradient.iter().all(|part| part.is_finite()).then_some(gradient)
}
