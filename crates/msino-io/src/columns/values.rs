//! Decides which columns are the values.

use super::finder::Finder;
use super::names::{Meaning, QUATERNION, rotation_name};
use super::rotation::{Rotation, matrix_names};
use crate::error::{listed, quoted};
use crate::grid::GRID_COLUMNS;
use crate::{Error, Reading, Result, Table};

/// An output, and its column unless the table has only its derivatives.
pub(super) struct Value {
    pub name: String,
    pub column: Option<usize>,
}

/// The outputs, which are the entries of a matrix if there is a rotation.
#[derive(Default)]
pub(super) struct Chosen {
    pub values: Vec<Value>,
    pub rotation: Option<Rotation>,
}

impl Chosen {
    fn numbers(values: Vec<Value>) -> Self {
        Self { values, rotation: None }
    }

    fn rotation(finder: &mut Finder, name: &str) -> Result<Self> {
        let rotation = Rotation::take(finder, name)?;
        let names = matrix_names(&rotation.name).into_iter();
        Ok(Self {
            values: names.map(|name| Value { name, column: None }).collect(),
            rotation: Some(rotation),
        })
    }
}

/// The values that the user named, or else the variables that they chose from a grid, less derivatives.
pub(super) fn requested(table: &Table, reading: &Reading) -> Vec<String> {
    if !reading.values.is_empty() || !table.is_grid() {
        return reading.values.clone();
    }
    let is_plain = |name: &&String| matches!(Meaning::of(name, |_| false, &table.names), Meaning::Plain);
    table.names[GRID_COLUMNS.len()..].iter().filter(is_plain).cloned().collect()
}

/// The columns that the user named, which wins over every other reading of them.
pub(super) fn named(finder: &mut Finder, names: &[String], notes: &mut Vec<String>) -> Result<Chosen> {
    let mut values: Vec<Value> = Vec::new();
    for name in names {
        if values.iter().any(|value| value.name == *name) {
            return Err(Error::layout(format!("--values names {} twice", quoted(name))));
        }
        if finder.find(name)?.is_none() && Rotation::parts(finder, name)? > 0 {
            if names.len() > 1 {
                return Err(Error::layout(format!(
                    "{} is a rotation, so it must be the only value",
                    quoted(name)
                )));
            }
            return Chosen::rotation(finder, name);
        }
        let column = finder.require(name, "--values")?;
        values.push(take(finder, column));
    }
    if let Some(name) = names.iter().find_map(|name| rotation_name(name)) {
        notes.push(format!(
            "quaternion values are fitted as separate numbers; --values {name} fits a rotation"
        ));
    }
    Ok(Chosen::numbers(values))
}

fn take(finder: &mut Finder, column: usize) -> Value {
    finder.assign(column, "value");
    Value { name: finder.name(column).to_owned(), column: Some(column) }
}

/// The one column or quaternion that can be a value, or else the one value whose derivatives are given.
pub(super) fn only(finder: &mut Finder, meanings: &[(usize, Meaning)]) -> Result<Chosen> {
    let table = finder.table;
    let quaternions = meanings.iter().filter_map(|(_, meaning)| match meaning {
        Meaning::RotationValue(name) => Some(*name),
        _ => None,
    });
    let mut rotations: Vec<&str> = Vec::new();
    for name in quaternions.clone() {
        let known = rotations.iter().any(|known| known.eq_ignore_ascii_case(name));
        if !known && Rotation::parts(finder, name)? == QUATERNION.len() {
            rotations.push(name);
        }
    }
    let plain = meanings.iter().filter(|(_, meaning)| matches!(meaning, Meaning::Plain));
    let plain: Vec<_> = plain.map(|&(column, _)| column).collect();
    let mut candidates = plain.clone();
    candidates.retain(|&column| !table.columns[column].aside);
    candidates.retain(|&column| table.columns[column].numbers.iter().any(|number| !number.is_nan()));
    let others = candidates.len() + rotations.len() > 1;
    for index in candidates.extract_if(.., |&mut column| is_index(table, column, others)) {
        finder.assign(index, "ignored (row numbers)");
    }
    match (&candidates[..], &rotations[..]) {
        (&[column], []) => return Ok(Chosen::numbers(vec![take(finder, column)])),
        ([], [name]) => return Chosen::rotation(finder, name),
        ([], []) => {}
        _ => {
            let names = candidates.iter().map(|&column| finder.name(column));
            let names = listed(names.chain(rotations));
            return Err(Error::layout(format!(
                "several columns could be the value: {names}; choose with --values"
            )));
        }
    }
    let differentiated = meanings.iter().find_map(|(_, meaning)| match meaning {
        Meaning::Load { .. } => Some("u"),
        _ => meaning.differentiated(),
    });
    if let Some(name) = differentiated {
        let value = match finder.find(name)? {
            Some(column) => take(finder, column),
            None => Value { name: name.to_owned(), column: None },
        };
        return Ok(Chosen::numbers(vec![value]));
    }
    // Taking part of a quaternion fails, and names a column that it lacks.
    if let Some(name) = quaternions.clone().next() {
        return Chosen::rotation(finder, name);
    }
    // A column of text is likely the value, written in a way that was not understood.
    plain.iter().rev().try_for_each(|&column| table.numbers(column).map(drop))?;
    if let Some(&column) =
        plain.iter().rfind(|&&column| table.columns[column].numbers.iter().all(|number| number.is_nan()))
    {
        return Err(Error::value(format!("the column {} holds no numbers", quoted(finder.name(column)))));
    }
    Err(finder
        .lacking("no column is left to be the value: name one with --values, or add a file with --labels"))
}

/// Whether a column numbers the rows, as pandas, R and spreadsheets write them.
fn is_index(table: &Table, column: usize, has_rivals: bool) -> bool {
    let numbers = &table.columns[column].numbers;
    let named_so = table.columns[column].unnamed || table.names[column].eq_ignore_ascii_case("index");
    let counts = || numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    numbers.iter().all(|number| number.fract() == 0.0) && (named_so || column == 0 && has_rivals && counts())
}
