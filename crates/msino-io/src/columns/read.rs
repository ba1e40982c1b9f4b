//! A whole table to samples.

use std::f64::consts::TAU;

use msino_geometry::{Domain, Embedding};
use rayon::prelude::*;

use super::axes::Kind;
use super::batch::Batch;
use super::chart::{Chart, Form};
use super::convert::Converter;
use super::finder::Finder;
use super::labels::Labels;
use super::{ROWS_PER_TASK, WEIGHT, groups, values};
use crate::validate::is_weight;
use crate::{Error, On, Reading, Result, Samples, Table};

pub(crate) fn read_samples(table: &Table, reading: &Reading) -> Result<(Samples, Vec<String>)> {
    let (mut finder, mut notes) = (Finder::new(table), table.notes.clone());
    let group = reading.group.as_ref().map(|name| finder.require(name, "--group")).transpose()?;
    let named = values::named(&mut finder, &values::requested(table, reading), &mut notes)?;
    // A group column of numbers may be a coordinate too, such as the time.
    if let Some(column) = group.filter(|&column| table.numbers(column).is_err()) {
        finder.assign(column, "group");
    }
    let (chart, point_columns) = Chart::find(&mut finder, reading, &mut notes)?;
    let weights = finder.find(WEIGHT)?.map(|column| finder.take(column, "weight")).transpose()?;
    if let Some(column) = group {
        finder.assign(column, "group");
    }
    let labels = Labels::find(&mut finder, &chart, named)?;
    for column in labels.values.iter().filter_map(|value| value.column) {
        table.numbers(column)?;
    }
    check_compass_units(&chart, &labels, reading)?;

    let converter = Converter {
        table,
        chart: &chart,
        point_columns: &point_columns,
        labels: &labels,
        missing: reading.missing,
    };
    let batch = convert_all(&converter)?;
    let count = batch.rows.len();
    notes.extend(remarks(&converter, &batch));
    let weigh = |weights| batch.rows.iter().map(|&row| weight(table, weights, row)).collect();
    let groups = match group.map(|column| groups::keys(&table.columns[column])) {
        Some(keys) => Some(batch.rows.iter().map(|&row| keys[row]).collect()),
        None => table.is_trajectory().then(|| groups::blocks(&batch.rows)),
    };
    let of_surface = if let Some(crate::On::Cortex(_, side)) = reading.on { Some(side) } else { None };
    let samples = Samples {
        hemisphere: of_surface.or(table.hemisphere).filter(|_| chart.domain.surface().is_some()),
        domain: chart.domain,
        names: labels.values.into_iter().map(|value| value.name).collect(),
        rotation: labels.rotation.map(|rotation| rotation.name),
        gradients: batch.gradients.finish(count),
        laplacians: batch.laplacians.finish(count),
        hessians: batch.hessians.finish(count),
        directions: batch.directions.finish(count),
        weights: weights.map(weigh).transpose()?,
        groups,
        points: batch.points,
        values: batch.values,
    };
    samples.validate_arrays().map_err(|mut error| {
        if let Some(crate::Place::Row(sample)) = error.place {
            error.place = Some(table.place(batch.rows[sample]));
        }
        error
    })?;
    Ok((samples, [finder.report(), notes].concat()))
}

fn convert_all(converter: &Converter) -> Result<Batch> {
    let rows = converter.table.len();
    let starts = (0..rows).into_par_iter().step_by(ROWS_PER_TASK);
    let batches = starts.map(|start| converter.convert(start..rows.min(start + ROWS_PER_TASK)));
    let mut whole = Batch::new(converter.chart.domain.dimension(), converter.labels.values.len());
    for batch in batches.collect::<Vec<_>>() {
        whole.append(batch?);
    }
    if whole.rows.is_empty() {
        return Err(Error::value("no row has a label"));
    }
    Ok(whole)
}

fn weight(table: &Table, weights: &[f64], row: usize) -> Result<f64> {
    if !is_weight(weights[row]) {
        let found = if weights[row].is_nan() { "missing".to_owned() } else { weights[row].to_string() };
        let message = format!("the weight is {found}, but must be a number from 0 up");
        return Err(Error::value(message).at(table.place(row)));
    }
    Ok(weights[row])
}

/// East and north are per radian without a radius, and per unit of length with one. Where only
/// the points give the radius, either could be meant.
fn check_compass_units(chart: &Chart, labels: &Labels, reading: &Reading) -> Result<()> {
    let stated = reading.radius.is_some() || matches!(reading.on, Some(On::Domain(_)));
    let compass =
        labels.families.iter().chain(&labels.hessians.families).any(|axes| axes.kind == Kind::Compass);
    match chart.form {
        Form::OnSphere { radius } if radius != 1.0 && compass && !stated => Err(Error::layout(format!(
            "the points lie at radius {radius}, so east and north could be per radian or per unit of \
             length; for the second, give --radius",
            radius = radius as f32
        ))),
        _ => Ok(()),
    }
}

/// What the user might not expect.
fn remarks(converter: &Converter, batch: &Batch) -> Vec<String> {
    let Converter { table, chart, labels, .. } = converter;
    let mut notes = Vec::new();
    let thickness =
        labels.values.iter().filter_map(|value| value.column).filter(|&column| converter.drops_zeros(column));
    let cells = thickness.flat_map(|column| table.columns[column].numbers.iter().enumerate());
    let zeros = cells.filter(|&(row, &number)| number == 0.0 && !table.is_masked(row)).count();
    let masked = table.masked.iter().filter(|&&masked| masked).count();
    if !table.masked.is_empty() {
        notes.push(format!("left out {masked} rows where the mask is zero or missing"));
    }
    if zeros > 0 {
        notes.push(format!(
            "left out {zeros} zeros of cortical thickness as the medial wall; --missing nan keeps them"
        ));
    }
    let unlabelled = table.len() - masked - batch.rows.chunk_by(|a, b| a == b).count();
    if unlabelled > zeros {
        notes.push(format!("left out {unlabelled} rows that have no label"));
    }
    if batch.values.iter().all(|value| value.is_nan()) {
        let freedom = if labels.derivatives.is_empty() && labels.directional.is_empty() {
            "second derivatives, which leave at least a constant open"
        } else {
            "derivatives, which fix the value up to a constant"
        };
        notes.push(format!("there are only {freedom}"));
    }
    if batch.lost_axes > 0 {
        notes.push(format!(
            "left out Hessian labels in {} rows, where their axes barely span the sphere's directions",
            batch.lost_axes
        ));
    }
    let has_second = !(labels.laplacians.is_empty() && labels.hessians.entries.is_empty());
    if has_second && labels.at.iter().any(Option::is_some) {
        notes.push("second derivatives are read at the point, not at the `at_` columns".to_owned());
    }
    let partly_ambient = labels.derivatives.iter().any(|set| {
        let columns = &set.components.columns;
        columns.len() > labels.families[set.components.family].span.len() && columns.contains(&None)
    });
    if partly_ambient {
        notes
            .push("with an axis left out, the gradient columns must be those of a tangent vector".to_owned());
    }
    let mut head = converter.point_columns[..chart.form_width].iter().copied().flatten();
    match (chart.form, chart.domain.space()) {
        (Form::OnSphere { radius }, Domain::Sphere(sphere)) if radius != sphere.radius() => notes.push(
            "the points are unit vectors, and derivatives along their axes are per unit of those".to_owned(),
        ),
        (_, Domain::Torus(_)) if head.any(|angle| angle.abs() > 2.0 * TAU) => {
            notes.push("some angles are over two turns; angles are read as radians".to_owned());
        }
        _ => {}
    }
    notes
}
