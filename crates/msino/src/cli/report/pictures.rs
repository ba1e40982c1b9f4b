//! Truth, prediction and error, side by side on shared colour scales.

use anyhow::{Context, Result};
use msino::{Derivatives, Field};
use msino_report::{Chart, ColourScale, Figure, Section};
use rayon::prelude::*;

use super::{
    coordinates::Coordinate,
    counted,
    kept::Kept,
    quantities::Quantity,
    scene::{Layout, Numbers, Scene},
    slices, surfaces,
};

/// The multiplications that the maps' predictions should take, which is a fraction of a second.
const WORK: usize = 3_000_000_000;

pub fn section(field: &Field, kept: Option<&Kept>) -> Result<Section> {
    let (points, labels) = kept.map_or((&[][..], &[][..]), |kept| (&kept.points, &kept.values));
    let predict = |points: &[f64]| anyhow::Ok(field.predict(points, Derivatives::NONE)?.values);
    // This also refuses points that are not of the domain.
    let fitted = if points.is_empty() { Vec::new() } else { predict(points)? };
    let shown =
        labels.chunks(field.names().len()).filter(|row| row.iter().any(|label| !label.is_nan())).count();
    let valued = kept.map_or(0, |kept| kept.facts.valued_rows);

    let (domain, quantities) = (field.domain(), Quantity::all(field));
    let truths = Vec::from_iter(quantities.iter().map(|quantity| quantity.of(labels)));
    let coordinates = Coordinate::all(domain, points)
        .context("the folder keeps no sample of the data to say where it lay")?;
    let scenes = match domain.surface() {
        Some(surface) => surfaces::scenes(
            field,
            surface,
            coordinates.first(),
            points,
            &truths,
            valued as f64 / shown as f64,
        ),
        None => slices::scenes(domain, &coordinates, WORK / field.parameter_count()),
    };
    let answers =
        scenes.iter().map(|scene| Ok((predict(&scene.probes)?, field.extrapolated(&scene.probes)?)));
    let answers = answers.collect::<Result<Vec<_>>>()?;

    let figures = quantities.iter().enumerate().map(|(index, quantity)| {
        let (name, truth) = (&quantity.name, &truths[index]);
        let errors = Vec::from_iter(
            quantity.beside(&fitted, labels).iter().zip(truth).map(|(fitted, truth)| fitted - truth),
        );
        let predicted = Vec::from_iter(answers.iter().map(|answer| quantity.of(&answer.0)));
        let near = predicted
            .iter()
            .flatten()
            .zip(answers.iter().flat_map(|answer| &answer.1))
            .filter(|pair| !pair.1);
        let in_scenes = |numbers: &[f64]| {
            Vec::from_iter(scenes.iter().flat_map(|scene| &scene.cut.rows).map(|&row| numbers[row]))
        };
        let values = near.map(|pair| *pair.0).chain(in_scenes(truth)).chain(in_scenes(&quantity.of(&fitted)));
        let scales = [
            ColourScale::for_values(name, values),
            ColourScale::for_errors("prediction − truth", in_scenes(&errors)),
        ];
        let has_labels = truth.iter().any(|label| !label.is_nan());
        let panels = scenes.par_iter().enumerate().flat_map(|(at, scene)| {
            let pick = |numbers: &Vec<f64>| scene.cut.rows.iter().map(|&row| numbers[row]).collect();
            let labels = has_labels.then(|| [truth, &errors].map(pick));
            scene.panels(&Numbers {
                index,
                name,
                labels,
                predicted: &predicted[at],
                extrapolated: &answers[at].1,
                scales: &scales,
            })
        });
        let mut caption = format!("{name}: {}", describe(&scenes[0]));
        if !has_labels && kept.is_some() {
            caption += " It has no value labels, and gradients fix it only up to a constant.";
        }
        let name = if quantities.len() == 1 { "function".into() } else { format!("function-{}", index + 1) };
        Figure { name, caption, panels: panels.collect() }
    });

    let is_coloured = !matches!(scenes[0].layout, Layout::Curve { .. });
    let is_extrapolated = answers.iter().any(|answer| answer.1.contains(&true));
    let sentences = [
        (kept.is_none(), "This folder keeps no sample of the data, so there is no truth to show.".to_owned()),
        (shown > 0, "Truth and error are shown only at the data, training rows included.".into()),
        (shown < valued, format!("They show {} of the {} rows.", counted(shown), counted(valued))),
        (
            shown > 0 && is_coloured,
            "Grey means no data, and the few numbers beyond a colour bar take its end colours.".into(),
        ),
        (
            is_extrapolated && is_coloured,
            "Stripes mark where the prediction is extrapolated: far from all training data.".into(),
        ),
        (
            quantities.len() < field.value_columns().len(),
            format!("Only the first {} values are drawn.", quantities.len()),
        ),
    ];
    let paragraph =
        Vec::from_iter(sentences.into_iter().filter(|sentence| sentence.0).map(|sentence| sentence.1))
            .join(" ");
    Ok(Section { paragraphs: vec![paragraph], figures: figures.collect(), ..Section::default() })
}

fn describe(scene: &Scene) -> &'static str {
    match scene.layout {
        Layout::Curve { .. } => "along its one coordinate.",
        Layout::Surface { .. } => "the surface from two opposite sides.",
        Layout::Chart { chart: Chart::Globe, .. } => {
            "Mollweide's equal-area map, centred on longitude 0, with meridians every 60°."
        }
        Layout::Chart { .. } if scene.cut.place.is_empty() => "over its two coordinates.",
        Layout::Chart { .. } => {
            "slices through the data. Each prediction lies exactly in its slice. The dots are the rows nearest to it, \
            so their values may differ from the slice's; each error is measured at the row itself."
        }
    }
}
