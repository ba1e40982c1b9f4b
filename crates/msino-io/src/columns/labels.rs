//! Finds the gradient columns, and gives a role to every column that is left.

use super::axes::Axes;
use super::chart::Chart;
use super::finder::Finder;
use super::names::{ALONG, Meaning};
use super::values::{self, Value};
use crate::error::{listed, quoted};
use crate::{Error, Result};

/// A column for each axis of a family, where the table has one.
pub(super) struct Components {
    pub family: usize,
    pub columns: Vec<Option<usize>>,
}

/// One output's derivatives along one family of axes.
pub(super) struct Derivatives {
    pub output: usize,
    /// -1 for forces and torques.
    pub sign: f64,
    pub components: Components,
}

/// The label columns of a table.
#[derive(Default)]
pub(super) struct Labels {
    pub values: Vec<Value>,
    /// The families of axes that columns name.
    pub families: Vec<Axes>,
    pub derivatives: Vec<Derivatives>,
    /// Each output that has a derivative along the row's vector, and its column.
    pub directional: Vec<(usize, usize)>,
    /// That vector.
    pub along: Vec<Components>,
    /// For each point column, the one that says where the derivatives were measured.
    pub at: Vec<Option<usize>>,
}

/// The family and the axis within it.
type AxisIndex = (usize, usize);

fn find_axis(families: &[Axes], axis: &str) -> Option<AxisIndex> {
    let position = |axes: &Axes| {
        axes.names
            .iter()
            .position(|name| name == axis && !name.is_empty())
    };
    families
        .iter()
        .enumerate()
        .find_map(|(family, axes)| Some((family, position(axes)?)))
}

impl Labels {
    /// `values` are those that the user named, if any.
    pub fn find(finder: &mut Finder, chart: &Chart, mut values: Vec<Value>) -> Result<Self> {
        let at = find_at(finder, chart)?;
        let families = chart.axes();
        let is_axis = |axis: &str| find_axis(&families, axis).is_some();
        let meaning = |column| {
            (
                column,
                Meaning::of(finder.name(column), is_axis, &finder.table.names),
            )
        };
        let mut meanings: Vec<_> = finder.free().into_iter().map(meaning).collect();
        let named = !values.is_empty();
        if !named {
            values.push(values::only(finder, &meanings)?);
            let free = finder.free();
            meanings.retain(|(column, _)| free.contains(column));
        }
        let mut labels = Self {
            values,
            families,
            at,
            ..Self::default()
        };
        for (column, meaning) in meanings {
            let role = labels.place(finder, column, meaning, named)?;
            if !role.starts_with("ignored") {
                finder.table.numbers(column)?;
            }
            finder.assign(column, role);
        }
        if !labels.directional.is_empty() && labels.along.is_empty() {
            let name = quoted(finder.name(labels.directional[0].1));
            return Err(Error::layout(format!(
                "{name} needs a vector in `along_<axis>` columns"
            )));
        }
        labels.drop_unused_families();
        Ok(labels)
    }

    /// Records a column and returns its role.
    fn place(
        &mut self,
        finder: &Finder,
        column: usize,
        meaning: Meaning,
        named: bool,
    ) -> Result<String> {
        let name = quoted(finder.name(column));
        let twice = || {
            Error::layout(format!(
                "{name} repeats what other columns give; keep one form"
            ))
        };
        let role = match meaning {
            Meaning::Derivative { of, axis } => {
                let Some(output) = self.output(finder, of) else {
                    if !named
                        && !finder
                            .table
                            .names
                            .iter()
                            .any(|name| name.eq_ignore_ascii_case(of))
                    {
                        let value = &self.values[0].name;
                        let advice =
                            format!("derivatives of the value are named `d{value}_d<axis>`");
                        return Err(Error::layout(format!(
                            "{name} belongs to no column; {advice}"
                        )));
                    }
                    return Ok(format!("ignored ({of} is not a value)"));
                };
                if axis == ALONG {
                    self.directional.push((output, column));
                    return Ok(format!(
                        "directional derivative of {}",
                        self.values[output].name
                    ));
                }
                let axis =
                    find_axis(&self.families, &axis).ok_or_else(|| self.unknown_axis(&name))?;
                self.add_derivative(output, axis, 1.0, column)
                    .ok_or_else(twice)?;
                return Ok(format!("gradient of {}", self.values[output].name));
            }
            Meaning::Load { kind, axis } => {
                let takes = |axes: &Axes| axes.load == Some(kind) && axis < axes.names.len();
                let Some(family) = self.families.iter().position(takes) else {
                    return Ok(format!("ignored (the domain has no such {kind})"));
                };
                if self.values.len() > 1 {
                    return Err(Error::layout(format!(
                        "{name} needs a single value to be the gradient of"
                    )));
                }
                self.add_derivative(0, (family, axis), -1.0, column)
                    .ok_or_else(twice)?;
                return Ok(format!("minus the gradient of {}", self.values[0].name));
            }
            Meaning::Along(_) if !has_directional(finder) => {
                "ignored (no derivative is given along it)"
            }
            Meaning::Along(axis) => {
                let axis =
                    find_axis(&self.families, &axis).ok_or_else(|| self.unknown_axis(&name))?;
                let known = self
                    .along
                    .iter()
                    .position(|other| self.overlap(other.family, axis.0));
                let index = known.unwrap_or_else(|| {
                    self.along.push(Components::empty(&self.families, axis.0));
                    self.along.len() - 1
                });
                self.along[index].set(axis, column).ok_or_else(twice)?;
                "direction"
            }
            Meaning::At => {
                return Err(Error::layout(format!(
                    "{name} does not match any point column"
                )));
            }
            Meaning::SecondDerivative => "ignored (second derivatives are not fitted)",
            Meaning::RotationValue => "ignored (values that are rotations are not fitted)",
            Meaning::Plain if self.resembles_derivative(finder.name(column)) => {
                return Err(self.unknown_axis(&name));
            }
            Meaning::Plain if finder.table.columns[column].has_text => "ignored (text)",
            Meaning::Plain | Meaning::Extrapolated => "ignored",
        };
        Ok(role.to_owned())
    }

    /// The output with this name, in any letter case unless that is another column's name.
    fn output(&self, finder: &Finder, name: &str) -> Option<usize> {
        let exact = finder.table.names.iter().any(|other| other == name);
        self.values.iter().position(|value| {
            if exact {
                value.name == name
            } else {
                value.name.eq_ignore_ascii_case(name)
            }
        })
    }

    /// Such as `du_east` or `du/dx`.
    fn resembles_derivative(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.values.iter().any(|value| {
            let rest = name.strip_prefix(&format!("d{}", value.name.to_ascii_lowercase()));
            rest.is_some_and(|rest| rest.starts_with(['_', '/', ' ']))
        })
    }

    fn unknown_axis(&self, name: &str) -> Error {
        let axes = self
            .families
            .iter()
            .flat_map(|axes| &axes.names)
            .filter(|name| !name.is_empty());
        Error::layout(format!(
            "{name} names no axis of this domain; write `d<value>_d<axis>` or `along_<axis>` with one of {}",
            listed(axes)
        ))
    }

    fn overlap(&self, family: usize, other: usize) -> bool {
        self.families[family].span == self.families[other].span
    }

    /// `None` if the same derivatives are given already, in this form or another.
    fn add_derivative(
        &mut self,
        output: usize,
        axis: AxisIndex,
        sign: f64,
        column: usize,
    ) -> Option<()> {
        let same = |other: &Derivatives| {
            other.output == output && self.overlap(other.components.family, axis.0)
        };
        let index = self.derivatives.iter().position(same).unwrap_or_else(|| {
            let components = Components::empty(&self.families, axis.0);
            self.derivatives.push(Derivatives {
                output,
                sign,
                components,
            });
            self.derivatives.len() - 1
        });
        let derivatives = &mut self.derivatives[index];
        derivatives
            .components
            .set(axis, column)
            .filter(|()| derivatives.sign == sign)
    }

    fn drop_unused_families(&mut self) {
        let all = std::mem::take(&mut self.families);
        let mut renumbered = vec![None; all.len()];
        let derivatives = self
            .derivatives
            .iter_mut()
            .map(|derivatives| &mut derivatives.components);
        for Components { family, .. } in derivatives.chain(&mut self.along) {
            *family = *renumbered[*family].get_or_insert_with(|| {
                self.families.push(all[*family].clone());
                self.families.len() - 1
            });
        }
    }
}

impl Components {
    fn empty(families: &[Axes], family: usize) -> Self {
        Self {
            family,
            columns: vec![None; families[family].names.len()],
        }
    }

    /// `None` if the axis is of another family, or has a column already.
    fn set(&mut self, (family, axis): AxisIndex, column: usize) -> Option<()> {
        (family == self.family && self.columns[axis].replace(column).is_none()).then_some(())
    }
}

fn has_directional(finder: &Finder) -> bool {
    finder
        .table
        .names
        .iter()
        .any(|name| name.to_ascii_lowercase().ends_with("_dalong"))
}

/// A translation or a time may be given on its own, but never part of the point's other columns.
fn find_at(finder: &mut Finder, chart: &Chart) -> Result<Vec<Option<usize>>> {
    let names: Vec<_> = chart
        .names
        .iter()
        .map(|name| format!("at_{name}"))
        .collect();
    let at = names
        .iter()
        .map(|name| finder.find(name))
        .collect::<Result<Vec<_>>>()?;
    if at[..chart.form_width].iter().any(Option::is_some) {
        for name in &names[..chart.form_width] {
            finder.require(name, "the place where the gradient was measured")?;
        }
    }
    for &column in at.iter().flatten() {
        finder.take(column, "where the gradient was measured")?;
    }
    Ok(at)
}
