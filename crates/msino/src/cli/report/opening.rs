//! The verdict at the top of the page, and the settings at its foot.

use std::path::Path;

use msino::{Field, Scores};
use msino_report::{Card, Page, Section, Table, readable};
use serde_json::Value;

use super::{
    Run,
    baselines::Comparison,
    counted,
    kept::{Facts, Kept},
    quantities::is_rotation,
};
use crate::cli::verdict::why_stopped;

const PREDICTORS: [&str; 3] = ["This model", "Nearest neighbour", "Constant"];

/// The score that the verdict rests on: its name, its unit, and how to read it.
type Measure = (&'static str, &'static str, fn(&Scores) -> Option<f64>);
/// A column of scores: its heading, how to read it, and how to write it.
type Column = (&'static str, fn(&Scores) -> Option<f64>, fn(f64) -> String);

fn measure(field: &Field, scores: &Scores) -> Measure {
    match (scores.rmse, scores.relative_rmse) {
        (None, _) => ("RMSE of the gradient", "", |scores| scores.gradient_rmse),
        _ if is_rotation(field) => ("RMSE", " rad", |scores| scores.rmse),
        // Several values may each have their own unit.
        (_, Some(_)) if field.names().len() > 1 => ("relative RMSE", "", |scores| scores.relative_rmse),
        _ => ("RMSE", "", |scores| scores.rmse),
    }
}

fn percent(share: f64) -> String {
    format!("{}\u{a0}%", readable(100.0 * share))
}

fn scores(comparison: &Comparison) -> [Option<&Scores>; 3] {
    [Some(&comparison.model), comparison.nearest.as_ref(), Some(&comparison.constant)]
}

pub fn page(run: &Run, field: &Field, kept: Option<&Kept>) -> Page {
    let mut names = field.value_columns();
    if names.len() > 4 {
        names = vec![format!("{} values", names.len())];
    }
    let file = run.source.as_ref().and_then(|source| Path::new(source).file_name());
    let facts = [format!("{} samples", counted(run.samples)), format!("fitted by msino on {}", run.device)];
    let mut page = Page {
        title: format!("{} on {}", names.join(", "), place(field)),
        facts: file.map(|file| file.display().to_string()).into_iter().chain(facts).collect(),
        notice: run.generated.clone(),
        verdict: "No rows were held back, so there is no validation error. The errors below are those of training rows, \
            and say little about other points."
            .into(),
        ..Page::default()
    };
    let comparisons = kept.map_or(&[][..], |kept| &kept.facts.comparisons);
    if let Some(own) = &run.validation {
        let (name, unit, read) = measure(field, own);
        let errors =
            comparisons.first().map_or([Some(own), None, None], scores).map(|scores| scores.and_then(read));
        let spread = own
            .relative_rmse
            .map(|share| format!(", which is {} of the labels' standard deviation", percent(share)));
        page.verdict = format!(
            "On {} rows that training did not see, the {name} is {}{unit}{}.{}",
            counted(
                kept.map(|kept| kept.facts.judged_values).filter(|&count| count > 0).unwrap_or(own.samples)
            ),
            readable(read(own).unwrap_or(f64::NAN)),
            spread.unwrap_or_default(),
            standing(errors)
        );
        let most = errors.into_iter().flatten().fold(0.0, f64::max);
        let notes = ["", ", copying the closest training row", ", always giving the training mean"];
        for ((label, note), error) in PREDICTORS.into_iter().zip(notes).zip(errors) {
            let note =
                if own.rmse.is_none() && label == PREDICTORS[2] { ", always giving zero" } else { note };
            page.cards.extend(error.map(|error| Card {
                label: label.into(),
                number: format!("{}{unit}", readable(error)),
                note: format!("validation {name}{note}"),
                bar: (!comparisons.is_empty()).then_some(error / most),
            }));
        }
    }
    page.cards.push(Card {
        label: if field.spline_share() > 0.0 { "Networks stopped after" } else { "Stopped after" }.into(),
        number: format!("{} steps", counted(run.steps)),
        note: format!("and {:.1} s: {}", run.seconds, why_stopped(run.stop_reason)),
        bar: None,
    });
    if let Some(kept) = kept.filter(|_| !comparisons.is_empty()) {
        page.sections.push(Section { tables: vec![table(&kept.facts, field)], ..Section::default() });
    }
    page
}

fn place(field: &Field) -> String {
    let name = field.domain().name();
    let (space, time) = name.split_at(name.find(" ×").unwrap_or(name.len()));
    let space = match space {
        "sphere" => "the sphere".into(),
        "so3" => "rotations, SO(3)".into(),
        "se3" => "poses, SE(3)".into(),
        "hyperbolic" => "hyperbolic space".into(),
        "euclidean" => "flat space".into(),
        other => format!("a {other}"),
    };
    space + time
}

/// How the model stands against the better baseline.
fn standing([own, nearest, constant]: [Option<f64>; 3]) -> String {
    let rivals = [("the nearest neighbour", nearest), ("a constant", constant)];
    let best = rivals
        .into_iter()
        .filter_map(|(name, error)| Some((name, error?)))
        .min_by(|a, b| a.1.total_cmp(&b.1));
    match own.filter(|&own| own > 0.0).zip(best) {
        Some((own, (name, error))) if own >= error => format!(" The model does no better than {name}."),
        Some((own, (name, error))) if own > 0.5 * error => {
            format!(" The error is {:.0}\u{a0}% below that of {name}.", 100.0 * (1.0 - own / error))
        }
        Some((own, (name, error))) => {
            format!(" The error of {name} is {} times as large.", readable(error / own))
        }
        None => String::new(),
    }
}

fn table(facts: &Facts, field: &Field) -> Table {
    let comparisons = &facts.comparisons;
    let listed = &comparisons[usize::from(comparisons.len() > 1)..];
    let columns: [Column; 4] = [
        ("RMSE", |scores| scores.rmse, readable),
        ("Of the spread", |scores| scores.relative_rmse, percent),
        ("Largest error", |scores| scores.max_error, readable),
        ("Gradient RMSE", |scores| scores.gradient_rmse, readable),
    ];
    let columns =
        Vec::from_iter(columns.into_iter().filter(|column| column.1(&comparisons[0].model).is_some()));
    let rows = listed.iter().flat_map(|comparison| {
        PREDICTORS.into_iter().zip(scores(comparison)).map(|(predictor, scores)| {
            let name = comparison
                .output
                .as_ref()
                .map_or(predictor.into(), |name| format!("{name}: {}", predictor.to_lowercase()));
            let cells = columns.iter().map(|&(_, read, show)| scores.and_then(read).map_or("–".into(), show));
            [name].into_iter().chain(cells).collect()
        })
    });
    let mut caption = "Errors on the same validation rows, in the data's units. Those rows also chose the settings and when to stop.".to_owned();
    if field.networks() > 1 && field.spline_share() < 1.0 && !facts.are_separate {
        caption += " The model averages several networks. Each row that was held back is scored by the one network that did not see it.";
    }
    if field.spline_share() > 0.0 {
        caption += &format!(
            " {:.0} % of the model is a kernel spline, which is scored on rows that it did not see.",
            100.0 * field.spline_share()
        );
    }
    if comparisons[0].nearest.is_none() {
        caption += " A search for nearest neighbours would take too long on this data.";
    }
    let headings = ["Predictor"].into_iter().chain(columns.iter().map(|column| column.0));
    Table { caption, headings: headings.map(String::from).collect(), rows: rows.collect(), marked: None }
}

pub fn settings(run: &Run, field: &Field) -> Section {
    let settings = serde_json::to_value(&run.settings).unwrap_or_default();
    let keys = [
        "optimizer",
        "cap",
        "spline",
        "networks",
        "depth",
        "width",
        "activation",
        "frequency",
        "encoding",
        "batch",
        "lambda",
        "beta",
        "seed",
    ];
    let cells = keys.map(|key| match &settings[key] {
        Value::Null => "–".into(),
        Value::Number(number) if number.is_f64() => readable(number.as_f64().unwrap_or(f64::NAN)),
        other => other.to_string().replace(['"', '{', '}'], ""),
    });
    let table = Table {
        caption: format!(
            "Each network has {} parameters. To repeat the run, give its summary.json to --config.",
            counted(field.architecture().parameter_count())
        ),
        headings: keys.map(String::from).into(),
        rows: vec![cells.into()],
        marked: None,
    };
    Section { tables: vec![table], ..Section::default() }
}
