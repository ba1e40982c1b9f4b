//! Panels side by side.

use std::io;

use maud::html;
use tiny_skia::{Color, Pixmap, Transform};

use crate::{
    Panel, bitmap,
    panel::WIDTH,
    raster::{DENSITY, Raster},
    svg,
};

const COLUMNS: usize = 3;
const GAP: f64 = 12.0;

/// Panels in rows of three.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// A name for its file, without the extension.
    pub name: String,
    /// What the page says under it.
    pub caption: String,
    /// The panels, row by row.
    pub panels: Vec<Panel>,
}

impl Figure {
    /// The whole figure's size, and each panel with its top left corner.
    fn layout(&self) -> ([f64; 2], Vec<(&Panel, [f64; 2])>) {
        let left = |column: usize| GAP + column as f64 * (WIDTH + GAP);
        let (mut top, mut placed) = (GAP, Vec::new());
        for row in self.panels.chunks(COLUMNS) {
            placed.extend(row.iter().enumerate().map(|(column, panel)| (panel, [left(column), top])));
            top += GAP + row.iter().map(|panel| panel.height).fold(0.0, f64::max);
        }
        ([left(self.panels.len().min(COLUMNS)), top], placed)
    }

    /// The text of an SVG file, in which maps and surfaces are embedded pictures.
    pub fn svg(&self) -> io::Result<String> {
        let (size, placed) = self.layout();
        let content = html! {
            rect width="100%" height="100%" fill="white" {}
            @for (panel, [left, top]) in placed {
                g transform={ "translate(" (left) " " (top) ")" } { (svg::marks(panel, usize::MAX)?) }
            }
        };
        Ok(svg::element(size, &self.name, content).into_string())
    }

    /// The bytes of a PNG file, with two pixels for each unit of the SVG's size.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let (size, placed) = self.layout();
        let [width, height] = size.map(|length| (length * DENSITY) as usize);
        let mut pixmap =
            Pixmap::new(width as u32, height as u32).ok_or(io::Error::other("too many panels"))?;
        pixmap.fill(Color::WHITE);
        for (panel, [left, top]) in placed {
            let transform =
                Transform::from_scale(DENSITY as f32, DENSITY as f32).pre_translate(left as f32, top as f32);
            for mark in &panel.marks {
                bitmap::draw(mark, &mut pixmap, transform);
            }
        }
        Raster { width, height, pixels: pixmap.data().as_chunks().0.to_vec() }.png()
    }
}
