//! The geodesic distance to a goal, along a trajectory of orientations.

use anyhow::Result;
use msino::{Table, geometry::So3};

use super::{partials, table};

pub const DESCRIPTION: &str = "Generated data, not a measurement: 1000 orientations of a tumbling body, with \
    angular velocities. The value is the angle in radians to a goal orientation, with its rate of change along the path.";
/// The column that keeps each stretch of the trajectory on one side of the split.
pub const GROUP: &str = "stretch";
/// The first layer's frequency. A path leaves wide gaps, which need a low one, and a busy machine may cut
/// short the trials that would find it.
pub const FREQUENCY: f64 = 1.0;
const STEPS: u32 = 1000;
const STEPS_IN_STRETCH: u32 = 10;
const SECONDS_PER_STEP: f64 = 0.1;
/// The goal's rotation vector.
const GOAL: [f64; 3] = [0.3, -0.2, 0.1];

/// Three swings whose periods share no multiple.
fn orientation(time: f64) -> [f64; 9] {
    let swings = [(1.0, 0.3), (2_f64.sqrt(), 1.1), (0.6 * 5_f64.cbrt() - 0.2, 2.3)];
    So3::group_exp(&swings.map(|(rate, phase)| 1.5 * (rate * time + phase).sin()))
}

/// The rotation vector from one orientation to another, along the body's axes.
fn turn(from: &[f64; 9], to: &[f64; 9]) -> [f64; 3] {
    So3::group_log(&So3::compose(&So3::inverse(from), to))
}

fn distance([time]: [f64; 1]) -> f64 {
    let [x, y, z] = turn(&So3::group_exp(&GOAL), &orientation(time));
    x.hypot(y).hypot(z)
}

pub fn generate() -> Result<Table> {
    let rows = (0..STEPS).map(|step| {
        let time = f64::from(step) * SECONDS_PER_STEP;
        let now = orientation(time);
        let [qw, qx, qy, qz] = So3::to_quaternion(&now);
        let [[rx], [ry], [rz]] =
            [0, 1, 2].map(|axis| partials(|[time]| turn(&now, &orientation(time))[axis], [time]));
        let [rate] = partials(distance, [time]);
        [f64::from(step / STEPS_IN_STRETCH), qw, qx, qy, qz, rx, ry, rz, distance([time]), rate]
    });
    let names =
        [GROUP, "qw", "qx", "qy", "qz", "along_rx", "along_ry", "along_rz", "distance", "ddistance_dalong"];
    table(names, &Vec::from_iter(rows))
}
