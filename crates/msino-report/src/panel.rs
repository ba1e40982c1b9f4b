//! A drawing, before it takes any file format. Places are in CSS pixels from the top left.

use crate::{font, raster::Raster};

/// Red, green, blue and opacity.
pub(crate) type Colour = [u8; 4];

pub(crate) const WIDTH: f64 = 360.0;
/// The height that the title takes.
pub(crate) const TITLE_HEIGHT: f64 = 28.0;
pub(crate) const LABEL_SIZE: f64 = 11.0;
pub(crate) const INK: Colour = [31, 41, 51, 255];
pub(crate) const FAINT_INK: Colour = [92, 104, 117, 255];
pub(crate) const RULE: Colour = [226, 230, 235, 255];
/// The length of a dash, and of the gap after it.
pub(crate) const DASH: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    /// The place at these shares of the width and of the height, from the bottom left.
    pub fn at(&self, [across, up]: [f64; 2]) -> [f64; 2] {
        [self.left + across * self.width, self.top + (1.0 - up) * self.height]
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

/// Which part of a text lies at its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle, of a text that reads upwards.
    Upwards,
}

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub words: String,
    pub place: [f64; 2],
    pub anchor: Anchor,
    pub size: f64,
    pub colour: Colour,
}

#[derive(Clone, Debug)]
pub(crate) enum Mark {
    /// Lines with round ends, so that a line of no length is a dot.
    Lines {
        lines: Vec<Vec<[f64; 2]>>,
        colour: Colour,
        width: f64,
        dashed: bool,
    },
    Text(Text),
    Picture(Area, Raster),
}

/// One titled picture with its axes or colour bar.
#[derive(Clone, Debug)]
pub struct Panel {
    pub(crate) title: String,
    pub(crate) height: f64,
    pub(crate) marks: Vec<Mark>,
}

impl Panel {
    pub(crate) fn new(title: &str, height: f64) -> Self {
        let size = 13.5;
        let words = font::fitted(title, size, WIDTH - 8.0);
        let text = Text { words, place: [WIDTH / 2.0, 17.0], anchor: Anchor::Middle, size, colour: INK };
        Self { title: text.words.clone(), height, marks: vec![Mark::Text(text)] }
    }

    /// Adds a line of small print at the foot, unless it is empty.
    pub fn noted(mut self, note: &str) -> Self {
        if !note.is_empty() {
            self.label(note, [WIDTH / 2.0, self.height + 9.0], Anchor::Middle);
            self.height += 16.0;
        }
        self
    }

    pub(crate) fn label(&mut self, words: &str, place: [f64; 2], anchor: Anchor) {
        let words =
            font::fitted(words, LABEL_SIZE, if anchor == Anchor::Upwards { 230.0 } else { WIDTH + 10.0 });
        self.marks.push(Mark::Text(Text { words, place, anchor, size: LABEL_SIZE, colour: FAINT_INK }));
    }

    /// A thin line.
    pub(crate) fn rule(&mut self, line: Vec<[f64; 2]>, colour: Colour) {
        self.marks.push(Mark::Lines { lines: vec![line], colour, width: 0.8, dashed: false });
    }
}
