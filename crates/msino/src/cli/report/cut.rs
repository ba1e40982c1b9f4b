//! The rows that lie near a slice.

use msino_report::readable;

use super::coordinates::Coordinate;

/// A slice shows the nearest eighth of the rows, but at least and at most this many.
const NEAR_ROWS: [usize; 2] = [40, 1000];

/// Some coordinates held still, and the rows that lie nearest to that.
pub struct Cut {
    pub rows: Vec<usize>,
    /// Where it lies, in words.
    pub place: String,
    /// How near the rows lie, in words.
    pub reach: String,
}

impl Cut {
    pub fn new(fixed: &[(&Coordinate, f64)], count: usize) -> Self {
        let gap = |row: usize| {
            fixed
                .iter()
                .map(|(coordinate, at)| (coordinate.numbers[row] - at).abs() / coordinate.span())
                .fold(0.0, f64::max)
        };
        let mut gaps = Vec::from_iter((0..count).map(gap));
        gaps.sort_by(f64::total_cmp);
        // Rows on a grid lie exactly in the slice, and need no others. A few that were rounded into it do.
        let is_exact = gaps.get((count / 16).clamp(3, NEAR_ROWS[0]) - 1).is_some_and(|&gap| gap < 1e-9);
        let last = (count / 8).clamp(NEAR_ROWS[0], NEAR_ROWS[1]).min(count).checked_sub(1);
        let most = last.filter(|_| !is_exact).map_or(0.0, |last| gaps[last]);
        let rows = Vec::from_iter((0..count).filter(|&row| gap(row) <= most + 1e-9));

        let settings = fixed
            .iter()
            .map(|(coordinate, at)| format!("{} = {}", coordinate.name, shown(*at, coordinate.span())));
        let place = if fixed.is_empty() {
            String::new()
        } else {
            format!("at {}", Vec::from_iter(settings).join(", "))
        };
        let reach = match fixed {
            _ if most == 0.0 => place.clone(),
            [(coordinate, _)] => format!("rows {place} ± {}", readable(most * coordinate.span())),
            _ => format!("rows off the slice by up to {:.0} % of each range", 100.0 * most),
        };
        Self { rows, place, reach }
    }
}

/// A number, with enough digits to place it in a range of this span.
fn shown(number: f64, span: f64) -> String {
    if number.abs() <= 3.0 * span {
        return readable(number);
    }
    format!("{number:.*}", (2.0 - span.log10()).clamp(0.0, 17.0) as usize)
}
