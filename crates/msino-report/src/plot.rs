//! Curves and scatter plots.

use crate::{
    Axis, Panel, font,
    panel::{Anchor, Area, Colour, FAINT_INK, LABEL_SIZE, Mark, RULE, TITLE_HEIGHT, WIDTH},
};

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [Colour; 5] =
    [[0, 114, 178, 255], [213, 94, 0, 255], [0, 158, 115, 255], [204, 121, 167, 255], [230, 159, 0, 255]];
const AREA: Area = Area { left: 68.0, top: TITLE_HEIGHT + 16.0, width: 278.0, height: 200.0 };

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    /// A line in the next colour.
    Line,
    /// A dot at each point, in the next colour.
    Dots,
    /// A dashed grey line, to compare with.
    Guide,
    /// A thin pale line, for context.
    Faint,
}

/// Points that belong together.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend, which leaves out empty names.
    pub name: String,
    /// How it is drawn.
    pub stroke: Stroke,
    /// Each x and y. A point that cannot be drawn breaks the line.
    pub points: Vec<[f64; 2]>,
}

/// Series on one pair of axes.
#[derive(Clone, Debug, Default)]
pub struct Plot {
    /// The words above it.
    pub title: String,
    /// The names of the x and y axes.
    pub labels: [String; 2],
    /// The series, of which later ones lie on top.
    pub series: Vec<Series>,
    /// Whether y is on a logarithmic scale, where only positive numbers show. A narrow range stays linear.
    pub logarithmic: bool,
}

impl Plot {
    /// Draws the plot, on axes that hold every point.
    pub fn panel(&self) -> Panel {
        let mut panel = Panel::new(&self.title, AREA.bottom() + 38.0);
        let is_drawn =
            |&[x, y]: &[f64; 2]| x.abs() <= 1e300 && y.abs() <= 1e300 && (y > 0.0 || !self.logarithmic);
        let drawn = || self.series.iter().flat_map(|series| &series.points).filter(|point| is_drawn(point));
        if drawn().next().is_none() {
            panel.label("nothing to show", [WIDTH / 2.0, AREA.at([0.5, 0.5])[1]], Anchor::Middle);
            return panel;
        }
        // Two powers of ten must show, or a logarithmic scale could not be read.
        let exponents = || drawn().map(|point| point[1].log10());
        let (least, most) = (exponents().fold(f64::MAX, f64::min), exponents().fold(f64::MIN, f64::max));
        let logarithmic = self.logarithmic && most.floor() > least.ceil();
        let height = |point: &[f64; 2]| if logarithmic { point[1].log10() } else { point[1] };
        let x = Axis::spanning(&self.labels[0], drawn().map(|point| point[0])).padded();
        let y = Axis { logarithmic, ..Axis::spanning(&self.labels[1], drawn().map(height)).padded() };
        x.draw_below(&mut panel, &AREA, Some(RULE));
        y.draw_beside(&mut panel, &AREA, Some(RULE));
        panel.rule([[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]].map(|corner| AREA.at(corner)).into(), FAINT_INK);

        let place = |point: &[f64; 2]| AREA.at([x.share(point[0]), y.share(height(point))]);
        let (mut colours, mut legend) = (COLOURS.into_iter().cycle(), Vec::new());
        for series in self.series.iter().filter(|series| series.points.iter().any(is_drawn)) {
            let (colour, width) = match series.stroke {
                Stroke::Guide => (FAINT_INK, 1.0),
                Stroke::Faint => ([170, 180, 191, 255], 0.9),
                Stroke::Line => (colours.next().unwrap_or(FAINT_INK), 1.6),
                Stroke::Dots => {
                    let [red, green, blue, _] = colours.next().unwrap_or(FAINT_INK);
                    ([red, green, blue, 170], (60.0 / (series.points.len() as f64).sqrt()).clamp(2.0, 6.0))
                }
            };
            let longest = if series.stroke == Stroke::Dots { 1 } else { usize::MAX };
            let runs = series.points.split(|point| !is_drawn(point)).flat_map(|run| run.chunks(longest));
            // A lone point is doubled, to make a dot.
            let lines =
                runs.map(|run| run.iter().cycle().take(run.len().max(2)).map(place).collect()).collect();
            panel.marks.push(Mark::Lines { lines, colour, width, dashed: series.stroke == Stroke::Guide });
            if !series.name.is_empty() {
                legend.push((series, colour));
            }
        }
        draw_legend(&mut panel, &legend);
        panel
    }
}

fn draw_legend(panel: &mut Panel, entries: &[(&Series, Colour)]) {
    let room = |series: &Series| 24.0 + font::width(&series.name, LABEL_SIZE);
    let mut left = (WIDTH + 8.0 - entries.iter().map(|entry| room(entry.0)).sum::<f64>()).max(4.0) / 2.0;
    for &(series, colour) in entries {
        let (ends, width) =
            if series.stroke == Stroke::Dots { ([8.0, 8.0], 5.0) } else { ([0.0, 12.0], 1.8) };
        let lines = vec![ends.map(|end| [left + end, TITLE_HEIGHT + 3.0]).into()];
        panel.marks.push(Mark::Lines { lines, colour, width, dashed: series.stroke == Stroke::Guide });
        panel.label(&series.name, [left + 16.0, TITLE_HEIGHT + 7.0], Anchor::Start);
        left += room(series);
    }
}
