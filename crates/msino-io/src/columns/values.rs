//! Decides which columns are the values.

use super::finder::Finder;
use super::names::{Meaning, is_rotation_value};
use crate::error::{listed, quoted};
use crate::{Error, Result, Table};

/// An output, and its column unless the table has only its derivatives.
pub(super) struct Value {
    pub name: String,
    pub column: Option<usize>,
}

const NO_ROTATIONS: &str = "values that are rotations are not fitted";

/// The columns that the user named, which wins over every other reading of them.
pub(super) fn named(
    finder: &mut Finder,
    names: &[String],
    notes: &mut Vec<String>,
) -> Result<Vec<Value>> {
    let mut values: Vec<Value> = Vec::new();
    for name in names {
        if values.iter().any(|value| value.name == *name) {
            return Err(Error::layout(format!(
                "--values names {} twice",
                quoted(name)
            )));
        }
        if finder.find(name)?.is_none() && finder.find(&format!("{name}_qw"))?.is_some() {
            return Err(Error::layout(format!(
                "{} is a rotation; {NO_ROTATIONS}",
                quoted(name)
            )));
        }
        let column = finder.require(name, "--values")?;
        values.push(take(finder, column));
    }
    if names.iter().any(|name| is_rotation_value(name)) {
        notes
            .push("quaternion values are fitted as separate numbers, not as a rotation".to_owned());
    }
    Ok(values)
}

fn take(finder: &mut Finder, column: usize) -> Value {
    finder.assign(column, "value");
    Value {
        name: finder.name(column).to_owned(),
        column: Some(column),
    }
}

/// The one column that can be a value, or else the one value whose derivatives are given.
pub(super) fn only(finder: &mut Finder, meanings: &[(usize, Meaning)]) -> Result<Value> {
    let table = finder.table;
    let plain = meanings
        .iter()
        .filter(|(_, meaning)| matches!(meaning, Meaning::Plain));
    let plain: Vec<_> = plain.map(|&(column, _)| column).collect();
    let mut candidates = plain.clone();
    candidates.retain(|&column| {
        table.columns[column]
            .numbers
            .iter()
            .any(|number| !number.is_nan())
    });
    let others = candidates.len() > 1;
    for index in candidates.extract_if(.., |&mut column| is_index(table, column, others)) {
        finder.assign(index, "ignored (row numbers)");
    }
    match candidates[..] {
        [column] => return Ok(take(finder, column)),
        [] => {}
        _ => {
            let names = listed(candidates.iter().map(|&column| finder.name(column)));
            return Err(Error::layout(format!(
                "several columns could be the value: {names}; choose with --values"
            )));
        }
    }
    let differentiated = meanings.iter().find_map(|(_, meaning)| match meaning {
        Meaning::Derivative { of, .. } => Some(*of),
        Meaning::Load { .. } => Some("u"),
        _ => None,
    });
    if let Some(name) = differentiated {
        return Ok(match finder.find(name)? {
            Some(column) => take(finder, column),
            None => Value {
                name: name.to_owned(),
                column: None,
            },
        });
    }
    if meanings
        .iter()
        .any(|(_, meaning)| matches!(meaning, Meaning::RotationValue))
    {
        return Err(Error::layout(format!(
            "there is no value column, and {NO_ROTATIONS}"
        )));
    }
    // A column of text is likely the value, written in a way that was not understood.
    plain
        .iter()
        .rev()
        .try_for_each(|&column| table.numbers(column).map(drop))?;
    if let Some(&column) = plain.iter().rfind(|&&column| {
        table.columns[column]
            .numbers
            .iter()
            .all(|number| number.is_nan())
    }) {
        return Err(Error::value(format!(
            "the column {} holds no numbers",
            quoted(finder.name(column))
        )));
    }
    Err(finder.lacking("no column is left to be the value: name one with --values"))
}

/// Whether a column numbers the rows, as pandas, R and spreadsheets write them.
fn is_index(table: &Table, column: usize, has_rivals: bool) -> bool {
    let numbers = &table.columns[column].numbers;
    let named_so =
        table.columns[column].unnamed || table.names[column].eq_ignore_ascii_case("index");
    let counts = || numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    numbers.iter().all(|number| number.fract() == 0.0)
        && (named_so || column == 0 && has_rivals && counts())
}
