//! The variables and the slices that the user chose. What is left open is an error that lists the choices.

use netcdf_reader::NcDimension;

use super::coordinates::Located;
use super::numbers::Slab;
use super::{Dataset, Variable};
use crate::error::{listed, quoted};
use crate::{Error, FileOptions, Result};

/// How many of a dimension's indices a message shows.
const SHOWN_INDICES: u64 = 24;

pub(super) fn no_grid() -> Error {
    Error::layout(
        "no variable has latitudes and longitudes; their units must be `degrees_north` and `degrees_east`",
    )
}

pub(super) fn choose_variable(need: &str, located: &[Located]) -> Error {
    let choices = listed(located.iter().map(|located| located.variable.path()));
    Error::layout(format!("{need}; choose with --var from {choices}"))
}

impl Dataset {
    /// The variables that the options name, or else those of the outermost group that has any.
    pub(super) fn chosen(&self, options: &FileOptions) -> Result<Vec<Located<'_>>> {
        let mut located = self.located();
        if options.variables.is_empty() {
            let outermost = located.first().map(|first| &first.variable.group);
            located.retain(|located| Some(&located.variable.group) == outermost);
            return Ok(located);
        }
        let mut chosen = Vec::new();
        for name in &options.variables {
            let name = name.trim_start_matches('/');
            let find = |is_named: &dyn Fn(&Variable) -> bool| {
                located.iter().position(|other| is_named(other.variable))
            };
            let index = find(&|variable| variable.path() == name)
                .or_else(|| find(&|variable| variable.path().eq_ignore_ascii_case(name)));
            let is_taken =
                chosen.iter().any(|other: &Located| other.variable.path().eq_ignore_ascii_case(name));
            match index {
                Some(index) => chosen.push(located.remove(index)),
                None if is_taken => {}
                None if located.is_empty() && chosen.is_empty() => return Err(no_grid()),
                None => {
                    return Err(choose_variable(
                        &format!("there is no grid of {}", quoted(name)),
                        &self.located(),
                    ));
                }
            }
        }
        Ok(chosen)
    }

    /// Refuses a selection that is along no further dimension of these variables, or is out of range.
    pub(super) fn check_selection(&self, chosen: &[Located], options: &FileOptions) -> Result<()> {
        let mut further: Vec<(&Variable, &NcDimension)> = Vec::new();
        for located in chosen {
            let dimensions = located.variable.header.dimensions.iter();
            let dimensions = dimensions.filter(|dimension| !located.is_horizontal(&dimension.name));
            further.extend(dimensions.map(|dimension| (located.variable, dimension)));
        }
        for (position, (name, index)) in options.select.iter().enumerate() {
            if options.select[..position].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::layout(format!("--select names {} twice", quoted(name))));
            }
            let mut named = further.iter().filter(|(_, dimension)| dimension.name == *name).peekable();
            if named.peek().is_none() {
                let names: std::collections::BTreeSet<_> =
                    further.iter().map(|(_, dimension)| &dimension.name).collect();
                let choices = if names.is_empty() { "none".to_owned() } else { listed(names) };
                return Err(Error::layout(format!(
                    "--select names {}, but the further dimensions are {choices}",
                    quoted(name)
                )));
            }
            if let Some((variable, dimension)) = named.find(|(_, dimension)| *index as u64 >= dimension.size)
            {
                return Err(Error::layout(format!(
                    "there is no index {index}: {}",
                    self.indices(variable, dimension)
                )));
            }
        }
        Ok(())
    }

    /// The one map of `variable` that the options select, on the grid of `located`.
    pub(super) fn map(&self, variable: &Variable, located: &Located, options: &FileOptions) -> Result<Slab> {
        let slab = selected(variable, options);
        let dimensions = variable.header.dimensions.iter().zip(&slab);
        let open = dimensions.filter(|(dimension, range)| {
            !located.is_horizontal(&dimension.name) && range.end - range.start != 1
        });
        let open: Vec<_> = open.map(|(dimension, _)| dimension).collect();
        if open.is_empty() {
            return Ok(slab);
        }
        let flags: Vec<_> =
            open.iter().map(|dimension| format!("--select {}=INDEX", dimension.name)).collect();
        let choices: Vec<_> = open.iter().map(|dimension| self.indices(variable, dimension)).collect();
        let (name, flags, choices) = (quoted(&variable.path()), flags.join(" "), choices.join("; "));
        Err(Error::layout(format!("{name} is not a single map, so choose one with {flags}: {choices}")))
    }

    /// Such as "`level` has the indices 0 (200), 1 (500) in hPa".
    fn indices(&self, variable: &Variable, dimension: &NcDimension) -> String {
        let name = quoted(&dimension.name);
        let Some(last) = dimension.size.checked_sub(1) else {
            return format!("{name} is empty");
        };
        let coordinate =
            self.in_scope(variable).find(|other| other.header.is_coordinate_variable_for(&dimension.name));
        let labelled = |index: u64| {
            let numbers = coordinate.and_then(|coordinate| {
                self.numbers(coordinate, std::slice::from_ref(&(index..index + 1))).ok()
            });
            match numbers.as_deref() {
                Some(&[number]) if f64::from(number as f32) == number && number.fract() != 0.0 => {
                    format!("{index} ({})", number as f32)
                }
                Some(&[number]) => format!("{index} ({number})"),
                _ => index.to_string(),
            }
        };
        let mut shown: Vec<_> = (0..last.min(SHOWN_INDICES)).map(labelled).collect();
        shown.extend((last > SHOWN_INDICES).then(|| "...".to_owned()));
        shown.push(labelled(last));
        let units = coordinate.map(|coordinate| coordinate.text("units")).filter(|units| !units.is_empty());
        let units = units.map_or(String::new(), |units| format!(" in {}", quoted(&units)));
        format!("{name} has the indices {}{units}", shown.join(", "))
    }
}

/// All of a variable, but for the indices that the options select.
pub(super) fn selected(variable: &Variable, options: &FileOptions) -> Slab {
    let mut slab = super::numbers::whole(variable);
    for (name, index) in &options.select {
        if let Some(axis) = variable.axis(name) {
            slab[axis] = *index as u64..*index as u64 + 1;
        }
    }
    slab
}
