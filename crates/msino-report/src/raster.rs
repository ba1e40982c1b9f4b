//! Pictures made of pixels.

use std::io;

use crate::panel::{Area, Colour};

/// Pixels for each CSS pixel, which keeps pictures sharp on dense screens.
pub(crate) const DENSITY: f64 = 2.0;
pub(crate) const WHITE: Colour = [255; 4];

/// Opaque pixels, row by row from the top.
#[derive(Clone, Debug)]
pub(crate) struct Raster {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Colour>,
}

/// The columns and rows of pixels in an area.
pub(crate) fn resolution(area: &Area) -> [usize; 2] {
    [area.width, area.height].map(|length| (length * DENSITY) as usize)
}

impl Raster {
    /// `colour` takes a pixel's column and row.
    pub fn new([width, height]: [usize; 2], colour: impl Fn(usize, usize) -> Colour) -> Self {
        Self { width, height, pixels: (0..width * height).map(|at| colour(at % width, at / width)).collect() }
    }

    /// A PNG file, at half the resolution as often as it takes to fit so many bytes.
    pub fn png_within(&self, bytes: usize) -> io::Result<Vec<u8>> {
        let png = self.png()?;
        if png.len() <= bytes || self.width.min(self.height) < 2 {
            return Ok(png);
        }
        Self::new([self.width / 2, self.height / 2], |column, row| {
            self.pixels[2 * (row * self.width + column)]
        })
        .png_within(bytes)
    }

    pub fn png(&self) -> io::Result<Vec<u8>> {
        let mut encoder = lodepng::Encoder::new();
        encoder.settings_mut().zlibsettings.set_level(3);
        encoder.encode(self.pixels.as_flattened(), self.width, self.height).map_err(io::Error::other)
    }
}

/// The pixels of a picture of this size whose centres are within `radius` of a place, as their index
/// and squared distance.
pub(crate) fn disc([x, y]: [f64; 2], radius: f64, size: [usize; 2]) -> impl Iterator<Item = (usize, f64)> {
    let squared =
        move |column: usize, row: usize| (column as f64 + 0.5 - x).powi(2) + (row as f64 + 0.5 - y).powi(2);
    block([x - radius, y - radius], [x + radius, y + radius], size)
        .map(move |[column, row]| (row * size[0] + column, squared(column, row)))
        .filter(move |pixel| pixel.1 <= radius * radius)
}

/// The column and row of each pixel whose centre lies between two corners.
pub(crate) fn block(least: [f64; 2], most: [f64; 2], size: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    let [columns, rows] =
        [0, 1].map(|axis| (least[axis] - 0.5).ceil() as usize..((most[axis] + 0.5) as usize).min(size[axis]));
    rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
}
