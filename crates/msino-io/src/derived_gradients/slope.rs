//! The gradient of a quadratic through a point, by weighted least squares.

/// Two slopes and three curvatures.
const UNKNOWNS: usize = 5;
/// Holds the curvatures at zero where the neighbours leave them open.
const RIDGE: f64 = 1e-4;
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

/// Fits rise = g·s + sᵀHs/2 to pairs of a step s and a rise, and gives g.
pub(super) fn fit(rises: &[([f64; 2], f64)]) -> Option<[f64; 2]> {
    if !spans_plane(rises.iter().map(|&(step, _)| step), LEAST_SPREAD) {
        return None;
    }
    let radius = rises.iter().map(|&([x, y], _)| x.hypot(y)).sum::<f64>() / rises.len() as f64;
    // The normal equations, with the curvatures first and the right-hand side last.
    let mut system = [[0.0; UNKNOWNS + 1]; UNKNOWNS];
    for &(step, rise) in rises {
        let [x, y] = step.map(|part| part / radius);
        let (terms, square) = ([x * x, x * y, y * y, x, y, rise], x * x + y * y);
        let weight = 1.0 / (square * (1.0 + square * square).powi(2));
        for (row, own) in system.iter_mut().zip(terms) {
            row.iter_mut().zip(terms).for_each(|(entry, other)| *entry += weight * own * other);
        }
    }
    let ridge = RIDGE * (system[3][3] + system[4][4]);
    (0..3).for_each(|curvature| system[curvature][curvature] += ridge);
    // The matrix is positive definite, so elimination needs no pivoting.
    for pivot in 0..UNKNOWNS {
        let leading = system[pivot].map(|entry| entry / system[pivot][pivot]);
        for row in &mut system {
            let factor = row[pivot];
            row.iter_mut().zip(leading).for_each(|(entry, lead)| *entry -= factor * lead);
        }
        system[pivot] = leading;
    }
    let gradient = [3, 4].map(|slope| system[slope][UNKNOWNS] / radius);
    gradient.iter().all(|part| part.is_finite()).then_some(gradient)
}
