//! The paper's curves and its table, from `metrics.csv`.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use msino::{Cap, SplineShare};
use msino_report::{Figure, Plot, Section, Series, Stroke, Table, readable};

use super::{Run, counted, kept::Kept};

/// About how many rows the table has.
const TABLE_ROWS: usize = 10;
/// The loss's terms: their columns and their names.
const TERMS: [(&str, &str); 5] = [
    ("loss", "total"),
    ("value_loss", "value"),
    ("gradient_loss", "gradient"),
    ("laplacian_loss", "Laplacian"),
    ("hessian_loss", "Hessian"),
];

type Row = HashMap<String, Option<f64>>;

fn cell(row: &Row, column: &str) -> f64 {
    row.get(column).copied().flatten().unwrap_or(f64::NAN)
}

fn curve(rows: &[Row], column: &str, name: &str, stroke: Stroke) -> Series {
    Series {
        name: name.into(),
        stroke,
        points: rows.iter().map(|row| [cell(row, "step"), cell(row, column)]).collect(),
    }
}

pub fn section(path: &Path, run: &Run, kept: Option<&Kept>) -> Result<Section> {
    let rows: Vec<Row> = csv::Reader::from_path(path)?.deserialize().collect::<Result<_, _>>()?;
    let mut networks = rows.chunk_by(|a, b| cell(a, "network") == cell(b, "network"));
    let first = networks.next().unwrap_or_default();
    let line = |column: &str, name: &str| curve(first, column, name, Stroke::Line);
    let is_used = |term: &&(&str, &str)| first.iter().any(|row| cell(row, term.0) > 0.0);
    let mut terms = Vec::from_iter(TERMS.iter().filter(is_used).copied());
    if terms.len() == 2 {
        // A lone term is the total.
        terms.remove(0);
    }

    let mut errors = Vec::from_iter(networks.map(|rows| curve(rows, "validation_error", "", Stroke::Faint)));
    errors.iter_mut().take(1).for_each(|series| series.name = "later networks".into());
    errors.push(line("validation_error", if errors.is_empty() { "" } else { "first network" }));
    let mut cap = curve(first, "curvature", "cap, 1/L", Stroke::Guide);
    cap.points.iter_mut().for_each(|point| point[1] = point[1].recip());
    let mut level = curve(first, "step", "no progress", Stroke::Guide);
    level.points.iter_mut().for_each(|point| point[1] = 1.0);
    let has_gradients = terms.iter().any(|term| term.0 == "gradient_loss");
    let error_title = if run.validation.is_some() { "Validation error" } else { "Root of the training loss" };
    let mut losses = Vec::from_iter(terms.iter().map(|term| line(term.0, term.1)));
    if losses.len() > 1 {
        // The total is dashed and on top, since one term often hides it.
        losses[0].stroke = Stroke::Guide;
        losses.rotate_left(1);
    }
    let plots = [
        ("Loss and its terms", "loss", losses, true),
        (error_title, "share of the labels' spread", errors, true),
        ("Gradient weight λ", "λ", vec![line("lambda", "")], true),
        ("Loss ratio", "factor per step", vec![level, line("loss_ratio", "")], false),
        ("Smoothness L", "L", vec![line("curvature", "")], true),
        ("Step size η", "η", vec![line("step_size", "η"), cap], true),
    ];
    let plots = plots.into_iter().filter(|plot| has_gradients || plot.1 != "λ");
    let panels = plots.map(|(title, label, series, logarithmic)| {
        Plot { title: title.into(), labels: ["step".into(), label.into()], series, logarithmic }.panel()
    });
    let no_lambda = if has_gradients { "" } else { " There is no gradient term, and so no λ." };
    let constant = match run.settings.cap {
        Cap::Spectral => "the squared spectral norm of the Jacobian, in the optimiser's metric",
        Cap::Layerwise => "the paper's constant from the layers' spectral norms",
        Cap::Frobenius => "the paper's constant from the Jacobian's Frobenius norm",
    };
    let caption = format!(
        "Losses are on values of unit spread, and each term includes its weight. L is {constant}, and caps the \
        step. A loss ratio under 1 is progress."
    );
    Ok(Section {
        figures: vec![Figure {
            name: "training".into(),
            caption: caption + no_lambda,
            panels: panels.collect(),
        }],
        tables: vec![table(first, &terms, has_gradients, run, kept)],
        ..Section::default()
    })
}

fn table(rows: &[Row], terms: &[(&str, &str)], has_gradients: bool, run: &Run, kept: Option<&Kept>) -> Table {
    let best = run.networks.first().map(|network| network.best_step as f64);
    let is_best = |row: &Row| Some(cell(row, "step")) == best;
    let stride = rows.len().div_ceil(TABLE_ROWS);
    let shown =
        rows.iter().enumerate().filter(|&(at, row)| at % stride == 0 || at + 1 == rows.len() || is_best(row));
    let shown = Vec::from_iter(shown.map(|row| row.1));

    let epochs_per_step = kept
        .zip(run.settings.batch)
        .map(|(kept, batch)| (batch as f64 / kept.facts.training_rows as f64).min(1.0));
    let mut columns = terms.to_vec();
    columns.extend(run.validation.is_some().then_some(("validation_error", "validation")));
    columns.extend(has_gradients.then_some(("lambda", "λ")));
    columns.extend([
        ("loss_ratio", "loss ratio"),
        ("curvature", "L"),
        ("step_size", "η"),
        ("seconds", "seconds"),
    ]);
    let cells = |row: &&Row| {
        let step = cell(row, "step");
        let epoch = epochs_per_step.map(|rate| {
            if rate * step < 10.0 && rate < 1.0 {
                readable(rate * step)
            } else {
                counted((rate * step).round() as usize)
            }
        });
        let numbers = columns.iter().map(|&(column, _)| match cell(row, column) {
            ratio if column == "loss_ratio" && ratio.is_finite() => format!("{ratio:.4}"),
            number => readable(number),
        });
        epoch.into_iter().chain([counted(step as usize)]).chain(numbers).collect()
    };
    let headings = epochs_per_step
        .map(|_| "epoch")
        .into_iter()
        .chain(["step"])
        .chain(columns.iter().map(|column| column.1));
    let whose = if run.networks.len() > 1 { "The first network's progress" } else { "Progress" };
    let outcome = match run.settings.spline {
        Some(SplineShare::Fixed(1.0)) => {
            "The tinted row was its best, but the model is a kernel spline instead"
        }
        _ if run.networks.first().is_some_and(|network| network.newton_steps > 0) => {
            "Newton steps went on from the weights of the tinted row"
        }
        _ => "The weights of the tinted row were kept",
    };
    Table {
        caption: format!("{whose}. {outcome}. Every row is in metrics.csv."),
        headings: headings.map(String::from).collect(),
        rows: shown.iter().map(cells).collect(),
        marked: shown.iter().position(|row| is_best(row)),
    }
}
