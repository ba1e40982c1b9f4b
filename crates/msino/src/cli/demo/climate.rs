//! A temperature field on the globe.

use anyhow::Result;
use msino::Table;

use super::{partials, table};

pub const DESCRIPTION: &str = "Generated data, not a measurement: a temperature in kelvin, with its gradient, \
    on a 64 × 64 grid. It has a warm equator, two wavy fronts and four warm or cold spots.";
const SIDE: u32 = 64;
/// Each spot's latitude and longitude in degrees, its radius in radians, and its kelvins.
const SPOTS: [[f64; 4]; 4] =
    [[20.0, 15.0, 0.3, 9.0], [33.0, 90.0, 0.2, -16.0], [-8.0, -105.0, 0.3, -8.0], [-24.0, 135.0, 0.22, 8.0]];

/// Takes radians.
fn temperature([latitude, longitude]: [f64; 2]) -> f64 {
    let (height, ring) = latitude.sin_cos();
    // Each power of `ring` keeps its wave smooth at the poles.
    let wave = |count: i32, phase: f64| ring.powi(count) * (f64::from(count) * longitude + phase).sin();
    let north_front = (height - 0.7 - 0.35 * wave(5, 0.4) - 0.1 * wave(2, 1.0)) / 0.1;
    let south_front = (-height - 0.75 - 0.3 * wave(4, 2.0)) / 0.1;
    let spots = SPOTS.iter().map(|&[north, east, radius, kelvins]| {
        let (sin, cos) = north.to_radians().sin_cos();
        let cosine = height * sin + ring * cos * (longitude - east.to_radians()).cos();
        kelvins * ((cosine - 1.0) / (radius * radius)).exp()
    });
    286.0 - 24.0 * height * height - 6.0 * north_front.tanh() - 8.0 * south_front.tanh() + spots.sum::<f64>()
}

pub fn generate() -> Result<Table> {
    let centre = |cell: u32| (f64::from(cell) + 0.5) / f64::from(SIDE) - 0.5;
    let rows = (0..SIDE * SIDE).map(|cell| {
        let [latitude, longitude] = [180.0 * centre(cell / SIDE), 360.0 * centre(cell % SIDE)];
        let place = [latitude, longitude].map(f64::to_radians);
        let ([north, east], ring) = (partials(temperature, place), place[0].cos());
        [latitude, longitude, temperature(place), east / ring, north, ring]
    });
    table(
        ["lat", "lon", "temperature", "dtemperature_deast", "dtemperature_dnorth", "weight"],
        &Vec::from_iter(rows),
    )
}
