//! Ranges, ticks, and numbers for people.

use crate::{
    Panel, font,
    panel::{Anchor, Area, Colour, FAINT_INK, LABEL_SIZE},
};

/// A number to three significant digits, or a dash if it is not finite.
///
/// ```
/// use msino_report::readable;
///
/// assert_eq!([12.289, -0.05, 3.2e-7, f64::NAN].map(readable), ["12.3", "−0.0500", "3.20e−7", "–"]);
/// ```
pub fn readable(number: f64) -> String {
    match number {
        0.0 => "0".into(),
        _ if !number.is_finite() => "–".into(),
        _ => {
            let rounded = format!("{number:.2e}").parse().unwrap_or(number);
            to_place(number, exponent(rounded).saturating_sub(2), number.abs())
        }
    }
}

fn exponent(number: f64) -> i32 {
    (number.abs().log10() + 1e-9).floor().clamp(-330.0, 330.0) as i32
}

/// A number down to the digit of 10^`place`, in the notation that suits numbers of this size.
fn to_place(number: f64, place: i32, size: f64) -> String {
    let text = match number {
        0.0 => "0".into(),
        _ if (1e-3..1e5).contains(&size) => format!("{number:.*}", (-place).max(0) as usize),
        _ => format!("{number:.*e}", (exponent(number) - place).max(0) as usize),
    };
    text.replace('-', "−")
}

/// A named range of numbers.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(crate) label: String,
    pub(crate) range: [f64; 2],
    /// Whether the numbers are exponents of ten.
    pub(crate) logarithmic: bool,
}

impl Axis {
    /// The range that holds these numbers, widened if they are all equal.
    pub fn spanning(label: &str, numbers: impl IntoIterator<Item = f64>) -> Self {
        let finite =
            numbers.into_iter().filter(|number| number.is_finite()).map(|number| number.clamp(-1e300, 1e300));
        let [least, most] = finite
            .map(|number| [number; 2])
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or([0.0; 2]);
        let size = least.abs().max(most.abs());
        let margin = match size {
            ..1e-290 => 1.0,
            _ if most - least <= 1e-12 * size => 0.1 * size,
            _ => 0.0,
        };
        Self { label: label.into(), range: [least - margin, most + margin], logarithmic: false }
    }

    /// The least and the greatest number.
    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// The number at a share of the range.
    pub fn at(&self, share: f64) -> f64 {
        self.range[0] + share * (self.range[1] - self.range[0])
    }

    pub(crate) fn share(&self, number: f64) -> f64 {
        (number - self.range[0]) / (self.range[1] - self.range[0])
    }

    /// The same axis with a small margin at each end.
    pub fn padded(self) -> Self {
        Self { range: [self.at(-0.03), self.at(1.03)], ..self }
    }

    /// Up to about `count` round numbers, as their share of the range and their text.
    fn ticks(&self, count: usize) -> Vec<(f64, String)> {
        let [least, most] = self.range;
        let rough = ((most - least) / count as f64).max(if self.logarithmic { 1.0 } else { 0.0 });
        let power = 10_f64.powi(exponent(rough));
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let numbers = (0..=count).map(|index| ((least / step - 1e-9).ceil() + index as f64) * step);
        let text = |number: f64| match self.logarithmic {
            true if (-2.0..=3.0).contains(&number) => format!("{}", 10_f64.powi(number as i32) as f32),
            true => format!("1e{number}").replace('-', "−"),
            false => to_place(number, exponent(step), least.abs().max(most.abs())),
        };
        numbers.map(|number| (self.share(number), text(number))).filter(|tick| tick.0 <= 1.0 + 1e-9).collect()
    }

    /// Draws the axis under an area, with lines of a colour across it.
    pub(crate) fn draw_below(&self, panel: &mut Panel, area: &Area, grid: Option<Colour>) {
        let has_room = |ticks: &Vec<(f64, String)>| {
            ticks
                .windows(2)
                .all(|pair| font::width(&pair[1].1, LABEL_SIZE) + 10.0 < (pair[1].0 - pair[0].0) * area.width)
        };
        for (share, text) in (1..=7).rev().map(|count| self.ticks(count)).find(has_room).unwrap_or_default() {
            let [x, y] = area.at([share, 0.0]);
            grid.into_iter().for_each(|colour| panel.rule(vec![[x, area.top], [x, y]], colour));
            panel.rule(vec![[x, y], [x, y + 3.0]], FAINT_INK);
            panel.label(&text, [x, y + 15.0], Anchor::Middle);
        }
        panel.label(&self.label, [area.left + area.width / 2.0, area.bottom() + 30.0], Anchor::Middle);
    }

    /// Draws the axis to the left of an area.
    pub(crate) fn draw_beside(&self, panel: &mut Panel, area: &Area, grid: Option<Colour>) {
        let (mut ticks, mut label, mut widest) = (self.ticks(7), self.label.clone(), 0.0);
        // Long numbers would leave the panel, so the ticks count from the first, which the label gives.
        let is_long = ticks.iter().any(|tick| font::width(&tick.1, LABEL_SIZE) + 20.0 > area.left);
        if let Some((share, first)) = ticks.first().filter(|_| {
            is_long && !self.logarithmic && self.range[0].abs() > 10.0 * (self.at(1.0) - self.at(0.0))
        }) {
            label = format!("{label}, from {first}");
            ticks = Self { range: self.range.map(|end| end - self.at(*share)), ..self.clone() }.ticks(7);
        }
        for (share, text) in ticks {
            let [x, y] = area.at([0.0, share]);
            grid.into_iter().for_each(|colour| panel.rule(vec![[x, y], [x + area.width, y]], colour));
            panel.rule(vec![[x - 3.0, y], [x, y]], FAINT_INK);
            panel.label(&text, [x - 6.0, y + 4.0], Anchor::End);
            widest = font::width(&text, LABEL_SIZE).max(widest);
        }
        let place = [(area.left - widest - 14.0).max(10.0), area.top + area.height / 2.0];
        panel.label(&label, place, Anchor::Upwards);
    }
}
