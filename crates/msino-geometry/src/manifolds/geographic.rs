//! Latitude and longitude on the 2-sphere.

use super::parameters::check_finite;
use super::sphere::reflect;
use super::{ManifoldError, Sphere};

impl Sphere {
    /// The point of the 2-sphere at a latitude and longitude in degrees.
    ///
    /// The z axis points north and the x axis to longitude 0. A pole is one point whatever its
    /// longitude, and longitudes repeat every 360 degrees.
    pub fn point_from_lat_lon(latitude: f64, longitude: f64) -> Result<[f64; 3], ManifoldError> {
        up_east_north(latitude, longitude).map(|[up, ..]| up)
    }

    /// The latitude and longitude of a point of the 2-sphere, in degrees.
    pub fn lat_lon(&[x, y, z]: &[f64; 3]) -> (f64, f64) {
        (z.atan2(x.hypot(y)).to_degrees(), y.atan2(x).to_degrees())
    }

    /// The unit vectors east and north, in components of the frame at that point.
    ///
    /// At a pole they are the limits along the meridian of `longitude`.
    pub fn east_north(latitude: f64, longitude: f64) -> Result<[[f64; 2]; 2], ManifoldError> {
        let [up, east, north] = up_east_north(latitude, longitude)?;
        Ok([east, north].map(|mut direction| {
            reflect(&up, &mut direction);
            [direction[0], direction[1]]
        }))
    }
}

fn up_east_north(latitude: f64, longitude: f64) -> Result<[[f64; 3]; 3], ManifoldError> {
    check_finite(&[latitude, longitude])?;
    if latitude.abs() > 90.0 {
        return Err(ManifoldError::Latitude(latitude));
    }
    let height = latitude.to_radians().sin();
    // The sine of the colatitude is exactly zero at the poles, where the cosine would not be.
    let ring = (90.0 - latitude.abs()).to_radians().sin();
    let (sin, cos) = longitude.rem_euclid(360.0).to_radians().sin_cos();
    Ok([
        // Adding zero turns −0 into 0, so that equal points have equal bits.
        [ring * cos, ring * sin, height].map(|coordinate| coordinate + 0.0),
        [-sin, cos, 0.0],
        [-height * cos, -height * sin, ring],
    ])
}
