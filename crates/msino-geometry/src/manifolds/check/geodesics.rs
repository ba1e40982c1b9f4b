//! Properties of exp, log, distance, transport and curvature.

use super::trial::{Trial, difference, gap, scaled};
use super::{Property, PropertyViolation};
use crate::manifolds::vectors::{dot, norm, normalize};

/// The sides of the triangles that show torsion and curvature, relative to the trial's length.
const TORSION_SIDE: f64 = 1e-4;
const CURVATURE_SIDE: f64 = 2e-2;

/// The error allowed in torsion and curvature, which those triangles give only to leading order.
const TRIANGLE_TOLERANCE: f64 = 2e-3;

pub(super) fn check_exp_and_log(trial: &Trial) -> Result<(), PropertyViolation> {
    let point = &trial.point;
    for target in [&trial.other, point] {
        let reached = trial.exp(point, &trial.log(point, target));
        trial.exact(Property::ExpUndoesLog, trial.separation(target, &reached))?;
    }
    for time in [trial.reach, 1e-7 * trial.length] {
        let tangent = scaled(time, &trial.first);
        let recovered = trial.log(point, &trial.exp(point, &tangent));
        trial.exact(Property::LogUndoesExp, gap(&recovered, &tangent) / trial.length)?;
    }
    Ok(())
}

pub(super) fn check_distance(trial: &Trial) -> Result<(), PropertyViolation> {
    let (point, other) = (&trial.point, &trial.other);
    let length = norm(&trial.log(point, other));
    for (from, to, expected) in [(point, other, length), (other, point, length), (point, point, 0.0)] {
        let error = trial.manifold.distance(from, to) - expected;
        trial.exact(Property::Distance, error / (trial.length + expected))?;
    }
    Ok(())
}

pub(super) fn check_isometry(trial: &Trial) -> Result<(), PropertyViolation> {
    let carry = |vector: &[f64]| trial.transport(&trial.point, &trial.other, vector);
    let (first, second) = (carry(&trial.first), carry(&trial.second));
    let errors = [
        norm(&first) - 1.0,
        dot(&first, &second) - dot(&trial.first, &trial.second),
        gap(&carry(&difference(&trial.first, &trial.second)), &difference(&first, &second)),
    ];
    errors.into_iter().try_for_each(|error| trial.exact(Property::TransportIsIsometry, error))
}

/// An isometry is the Levi-Civita transport if it has no torsion over short steps and composes.
pub(super) fn check_parallel(trial: &Trial) -> Result<(), PropertyViolation> {
    let property = Property::TransportIsLeviCivita;
    let (point, first, second) = (&trial.point, &trial.first, &trial.second);
    let (middle, end) = (trial.step(0.4 * trial.reach, first), trial.step(trial.reach, first));

    let velocity = trial.transport(point, &end, &scaled(-trial.reach, first));
    trial.exact(property, gap(&velocity, &trial.log(&end, point)) / trial.length)?;

    let in_two_legs = trial.transport(&middle, &end, &trial.transport(point, &middle, second));
    trial.exact(property, gap(&in_two_legs, &trial.transport(point, &end, second)))?;

    // The third side of a small triangle is the difference of the other two, up to cubic terms.
    let side = TORSION_SIDE * trial.length;
    let (near, far) = (trial.step(side, first), trial.step(side, second));
    let third = trial.transport(point, &near, &scaled(side, &difference(second, first)));
    let torsion = gap(&third, &trial.log(&near, &far)) / (side * TORSION_SIDE);
    trial.within(property, torsion, TRIANGLE_TOLERANCE)
}

/// The squared hypotenuse of a right triangle with legs t is 2t² − Kt⁴/3 and higher terms.
pub(super) fn check_curvature(trial: &Trial) -> Result<(), PropertyViolation> {
    let bounds = trial.manifold.curvature_bounds();
    trial.require(Property::Curvature, bounds.min <= bounds.max)?;
    let first = &trial.first;
    let mut across = difference(&trial.second, &scaled(dot(first, &trial.second), first));
    if first.len() == 1 || !normalize(&mut across) {
        return Ok(());
    }
    let leg = CURVATURE_SIDE * trial.length;
    let hypotenuse = |t: f64| trial.manifold.distance(&trial.step(t, first), &trial.step(t, &across));
    // The mirrored triangle cancels the term in the curvature's slope.
    let square = 0.5 * (hypotenuse(leg).powi(2) + hypotenuse(-leg).powi(2));
    let curvature = 3.0 * (2.0 * leg * leg - square) / leg.powi(4);
    let excess = curvature - curvature.clamp(bounds.min, bounds.max);
    trial.within(Property::Curvature, excess * trial.length.powi(2), TRIANGLE_TOLERANCE)
}
