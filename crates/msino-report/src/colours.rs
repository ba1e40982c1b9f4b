//! From numbers to colours.

use crate::{
    Axis, Panel,
    panel::{Area, Colour, Mark},
    raster::{Raster, WHITE},
};

/// Few enough that a map, with its stripes, fits a PNG palette.
const LEVELS: usize = 125;
/// Where there is no number.
pub(crate) const BLANK: Colour = [200, 204, 210, 255];
/// The height that a colour bar takes.
pub(crate) const BAR_HEIGHT: f64 = 54.0;

/// A range of numbers with their colours. Panels that share one can be compared by eye.
#[derive(Clone, Debug)]
pub struct ColourScale {
    axis: Axis,
    colours: Vec<Colour>,
}

/// The finite numbers at which this share of them is cut off, below and above.
fn trimmed(numbers: impl Iterator<Item = f64>, share: f64) -> [f64; 2] {
    let mut numbers: Vec<f64> = numbers.filter(|number| number.is_finite()).collect();
    let Some(last) = numbers.len().checked_sub(1) else { return [0.0; 2] };
    let cut = (share * last as f64) as usize;
    [cut, last - cut].map(|rank| *numbers.select_nth_unstable_by(rank, f64::total_cmp).1)
}

impl ColourScale {
    /// Viridis, over all but the lowest and highest thousandth of these values.
    pub fn for_values(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Axis::spanning(label, trimmed(values.into_iter(), 0.001));
        Self::new(axis, |share| colorous::VIRIDIS.eval_continuous(share))
    }

    /// Blue below zero and red above, over all but the largest hundredth of these errors.
    pub fn for_errors(label: &str, errors: impl IntoIterator<Item = f64>) -> Self {
        let [_, most] = trimmed(errors.into_iter().map(f64::abs), 0.01);
        Self::new(Axis::spanning(label, [-most, most]), |share| {
            colorous::RED_BLUE.eval_continuous(1.0 - share)
        })
    }

    fn new(axis: Axis, gradient: impl Fn(f64) -> colorous::Color) -> Self {
        let colours = (0..LEVELS).map(|level| gradient(level as f64 / (LEVELS - 1) as f64));
        Self { axis, colours: colours.map(|colour| [colour.r, colour.g, colour.b, 255]).collect() }
    }

    /// The numbers at the two ends. Any beyond them take the ends' colours.
    pub fn range(&self) -> [f64; 2] {
        self.axis.range
    }

    pub(crate) fn colour(&self, number: f64) -> Colour {
        if !number.is_finite() {
            return BLANK;
        }
        self.colours[((self.axis.share(number) * LEVELS as f64) as usize).min(LEVELS - 1)]
    }

    /// Draws the colour bar at the foot of a panel.
    pub(crate) fn draw(&self, panel: &mut Panel) {
        let area = Area { left: 68.0, top: panel.height - BAR_HEIGHT + 8.0, width: 232.0, height: 9.0 };
        panel.marks.push(Mark::Picture(area, Raster::new([LEVELS, 4], |level, _| self.colours[level])));
        self.axis.draw_below(panel, &area, None);
    }
}

/// A pixel's colour under the pale stripes that mark an extrapolated region.
pub(crate) fn striped(colour: Colour, column: usize, row: usize) -> Colour {
    if (column + row) % 12 >= 5 {
        return colour;
    }
    std::array::from_fn(|channel| WHITE[channel] - (WHITE[channel] - colour[channel]) / 4)
}
