//! The built-in font: the widths and outlines of texts.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, OutlineCurve};
use tiny_skia::{Path, PathBuilder};

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid"));
/// The font's units in one em.
const EM: f32 = 2048.0;

fn advance(letter: char) -> f32 {
    FONT.h_advance_unscaled(FONT.glyph_id(letter)) / EM
}

/// A text's width. The fonts that a browser puts in its place are narrower.
pub(crate) fn width(words: &str, size: f64) -> f64 {
    f64::from(words.chars().map(advance).sum::<f32>()) * size
}

/// The text cut to a width, and without the characters that XML forbids.
pub(crate) fn fitted(words: &str, size: f64, most: f64) -> String {
    let mut kept = String::new();
    for letter in words.chars() {
        if width(&kept, size) + size > most {
            return kept + "…";
        }
        kept.push(if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') {
            ' '
        } else {
            letter
        });
    }
    kept
}

/// The outline of a text of size one, which starts at the origin.
pub(crate) fn outline(words: &str) -> Option<Path> {
    let (mut path, mut start) = (PathBuilder::new(), 0.0);
    for letter in words.chars() {
        let mut pen = None;
        for curve in FONT.outline(FONT.glyph_id(letter)).into_iter().flat_map(|outline| outline.curves) {
            let points = match curve {
                OutlineCurve::Line(from, to) => [from, to, to],
                OutlineCurve::Quad(from, control, to) => [from, control, to],
                OutlineCurve::Cubic(..) => unreachable!("TrueType outlines are quadratic"),
            };
            let [from, control, to] = points.map(|point| (start + point.x / EM, -point.y / EM));
            if pen.replace(to) != Some(from) {
                path.move_to(from.0, from.1);
            }
            path.quad_to(control.0, control.1, to.0, to.1);
        }
        start += advance(letter);
    }
    path.finish()
}
