//! Predicted against true values and gradients, and the spread of the errors.

use msino::Field;
use msino_report::{Axis, Figure, Panel, Plot, Section, Series, Stroke};

use super::{kept::Kept, quantities::Quantity};

pub fn section(field: &Field, kept: &Kept) -> Section {
    let mut panels = Vec::new();
    for quantity in Quantity::all(field) {
        let [values, gradients] = [&kept.value_pairs, &kept.gradient_pairs].map(|[truth, predicted]| {
            let pairs = quantity.of(truth).into_iter().zip(quantity.beside(predicted, truth));
            Vec::from_iter(pairs.map(<[f64; 2]>::from).filter(|pair| pair[0].is_finite()))
        });
        let name = &quantity.name;
        let errors = values.iter().map(|&[truth, predicted]| [truth, predicted - truth]).collect();
        panels.extend(plot(name, ["true", "predicted"], values, 1.0));
        panels.extend(plot(&format!("Error of {name}"), ["true", "predicted − true"], errors, 0.0));
        panels.extend(plot(
            &format!("Gradient of {name}"),
            ["true component", "predicted component"],
            gradients,
            1.0,
        ));
    }
    let rows = if kept.facts.comparisons.is_empty() { "training rows" } else { "validation rows" };
    let caption =
        format!("Labels of {rows}, a few thousand at most. A perfect prediction lies on the dashed line.");
    Section {
        figures: vec![Figure { name: "predicted-against-true".into(), caption, panels }],
        ..Section::default()
    }
}

/// Dots over a line of this slope through the origin, unless there are none.
fn plot(title: &str, labels: [&str; 2], points: Vec<[f64; 2]>, slope: f64) -> Option<Panel> {
    points.first()?;
    let guide =
        Axis::spanning("", points.iter().map(|point| point[0])).range().map(|x| [x, slope * x]).into();
    let series = [(Stroke::Dots, points), (Stroke::Guide, guide)];
    let series = series.map(|(stroke, points)| Series { name: String::new(), stroke, points }).into();
    Some(Plot { title: title.into(), labels: labels.map(String::from), series, logarithmic: false }.panel())
}
