//! Panels as SVG.

use std::{fmt::Write, io};

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{Markup, html};

use crate::{
    Panel,
    panel::{Anchor, Colour, DASH, Mark, Text},
};

/// An `svg` element of this size.
pub(crate) fn element([width, height]: [f64; 2], title: &str, content: Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(title)
            font-family="Helvetica, Arial, 'DejaVu Sans', sans-serif" stroke-linecap="round" stroke-linejoin="round" {
            (content)
        }
    }
}

/// No picture among them takes more than `bytes`.
pub(crate) fn marks(panel: &Panel, bytes: usize) -> io::Result<Markup> {
    Ok(html! { @for each in &panel.marks { (mark(each, bytes)?) } })
}

fn mark(mark: &Mark, bytes: usize) -> io::Result<Markup> {
    Ok(match mark {
        Mark::Lines { lines, colour, width, dashed } => html! {
            path d=(path(lines)) fill="none" stroke=(hex(*colour)) stroke-width=(width)
                stroke-opacity=(format!("{:.2}", f64::from(colour[3]) / 255.0)) stroke-dasharray=[dashed.then_some(DASH)] {}
        },
        Mark::Text(Text { words, place: [x, y], anchor, size, colour }) => {
            let turn = if *anchor == Anchor::Upwards { " rotate(-90)" } else { "" };
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle | Anchor::Upwards => "middle",
                Anchor::End => "end",
            };
            html! {
                text transform=(format!("translate({x:.1} {y:.1}){turn}")) text-anchor=(anchor) font-size=(size)
                    fill=(hex(*colour)) { (words) }
            }
        }
        Mark::Picture(area, raster) => html! {
            image x=(area.left) y=(area.top) width=(area.width) height=(area.height) preserveAspectRatio="none"
                xlink:href={ "data:image/png;base64," (BASE64_STANDARD.encode(raster.png_within(bytes)?)) } {}
        },
    })
}

fn hex([red, green, blue, _]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn path(lines: &[Vec<[f64; 2]>]) -> String {
    let mut path = String::new();
    for line in lines {
        for (index, [x, y]) in line.iter().enumerate() {
            write!(path, "{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' })
                .expect("a string takes any text");
        }
    }
    path
}
