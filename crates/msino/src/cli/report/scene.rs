//! One part of the domain, drawn as truth, prediction and error.

use msino_report::{Chart, ColourScale, Panel, Plot, Series, Stroke, View};

use super::cut::Cut;

/// The most dots about a curve.
const MOST_DOTS: usize = 4000;

/// Where a scene's probes and samples lie on the page.
pub enum Layout {
    /// A domain of one dimension, with the coordinates of the probes and of the samples.
    Curve { label: String, grid: Vec<f64>, places: Vec<f64> },
    /// The probes are the chart's grid.
    Chart { chart: Chart, places: Vec<[f64; 2]> },
    /// The probe that colours each vertex, and for each quantity the sample that does.
    Surface { views: Vec<View>, probe_at: Vec<Option<usize>>, sample_at: Vec<Vec<Option<usize>>> },
}

pub struct Scene {
    pub layout: Layout,
    /// Its samples.
    pub cut: Cut,
    /// The points at which the field is drawn.
    pub probes: Vec<f64>,
}

/// One quantity in one scene.
pub struct Numbers<'a> {
    /// Its place among the quantities.
    pub index: usize,
    pub name: &'a str,
    /// The truth and the error at each sample, unless the quantity has no labels.
    pub labels: Option<[Vec<f64>; 2]>,
    /// The prediction at each probe, and whether it is extrapolated.
    pub predicted: &'a [f64],
    pub extrapolated: &'a [bool],
    /// The colours of values, and of errors.
    pub scales: &'a [ColourScale; 2],
}

impl Scene {
    pub fn panels(&self, numbers: &Numbers) -> Vec<Panel> {
        let Numbers { labels, predicted, extrapolated, scales, .. } = numbers;
        let row = |suffix: &str,
                   field: &dyn Fn(&str) -> Panel,
                   samples: &dyn Fn(&str, &[f64], &ColourScale) -> Panel| {
            let prediction = field(&format!("Prediction{suffix}")).noted(&self.cut.place);
            let Some(labels) = labels else { return vec![prediction] };
            let [truth, error] = [(0, "Truth"), (1, "Error")].map(|(index, title)| {
                samples(&format!("{title}{suffix}"), &labels[index], &scales[index]).noted(&self.cut.reach)
            });
            vec![truth, prediction, error]
        };
        match &self.layout {
            Layout::Curve { label, grid, places } => curves(label, grid, places, numbers),
            Layout::Chart { chart, places } => {
                let field = |title: &str| chart.field(title, predicted, extrapolated, &scales[0]);
                row("", &field, &|title, values, scale| chart.samples(title, places, values, scale))
            }
            Layout::Surface { views, probe_at, sample_at } => {
                let spread = |values: &[f64], at: &[Option<usize>]| {
                    Vec::from_iter(at.iter().map(|at| at.map_or(f64::NAN, |at| values[at])))
                };
                let far = Vec::from_iter(probe_at.iter().map(|at| at.is_some_and(|at| extrapolated[at])));
                let each = views.iter().flat_map(|view| {
                    let field =
                        |title: &str| view.panel(title, &spread(predicted, probe_at), &far, &scales[0]);
                    row(&format!(", {}", view.name()), &field, &|title, values, scale| {
                        view.panel(title, &spread(values, &sample_at[numbers.index]), &[], scale)
                    })
                });
                each.collect()
            }
        }
    }
}

fn curves(label: &str, grid: &[f64], places: &[f64], numbers: &Numbers) -> Vec<Panel> {
    let plot = |title: &str, quantity: &str, series: Vec<Series>| {
        Plot { title: title.into(), labels: [label.into(), quantity.into()], series, logarithmic: false }
            .panel()
    };
    let dots = |name: &str, values: &[f64]| {
        let points =
            places.iter().zip(values).map(|(&x, &y)| [x, y]).step_by(places.len().div_ceil(MOST_DOTS));
        Series { name: name.into(), stroke: Stroke::Dots, points: points.collect() }
    };
    let line = |name: &str, stroke: Stroke, is_far: bool| {
        let heights = numbers
            .predicted
            .iter()
            .zip(numbers.extrapolated)
            .map(|(&y, &far)| if far == is_far { y } else { f64::NAN });
        Series { name: name.into(), stroke, points: grid.iter().zip(heights).map(|(&x, y)| [x, y]).collect() }
    };
    let mut series = vec![line("prediction", Stroke::Line, false), line("extrapolated", Stroke::Guide, true)];
    let Some([truth, errors]) = &numbers.labels else {
        return vec![plot("Prediction", numbers.name, series)];
    };
    series.insert(0, dots("truth", truth));
    vec![
        plot("Truth and prediction", numbers.name, series),
        plot("Error", "prediction − truth", vec![dots("", errors)]),
    ]
}
