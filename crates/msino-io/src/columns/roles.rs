//! Gives a role to each column that is neither the point nor a value.

use super::axes::Axes;
use super::chart::Chart;
use super::finder::Finder;
use super::hessian_columns::Entry;
use super::labels::{Components, Derivatives, Labels};
use super::names::{ALONG, Meaning};
use crate::error::{listed, quoted};
use crate::{Error, Result};

/// The family and the axis within it.
type AxisIndex = (usize, usize);

pub(super) fn find_axis(families: &[Axes], axis: &str) -> Option<AxisIndex> {
    let position = |axes: &Axes| axes.names.iter().position(|name| name == axis && !name.is_empty());
    families.iter().enumerate().find_map(|(family, axes)| Some((family, position(axes)?)))
}

impl Labels {
    /// Records a column and returns its role.
    pub fn place(
        &mut self,
        finder: &Finder,
        chart: &Chart,
        column: usize,
        meaning: Meaning,
        named: bool,
    ) -> Result<String> {
        let name = quoted(finder.name(column));
        let twice = || Error::layout(format!("{name} repeats what other columns give; keep one form"));
        let of = meaning.differentiated();
        if let Some(rotation) = &self.rotation
            && of.is_some_and(|of| rotation.includes(of))
        {
            return Err(Error::layout(format!(
                "{name} is a derivative of the rotation {}, which can have only values as labels",
                quoted(&rotation.name)
            )));
        }
        let output = match of.map(|of| (of, self.output(finder, of))) {
            Some((of, None)) => return self.stray(finder, &name, of, named),
            Some((_, Some(output))) => output,
            None => 0,
        };
        let role = match meaning {
            Meaning::Derivative { axis, .. } => {
                if axis == ALONG {
                    self.directional.push((output, column));
                    return Ok(format!("directional derivative of {}", self.values[output].name));
                }
                let axis = find_axis(&self.families, &axis).ok_or_else(|| self.unknown_axis(&name))?;
                self.add_derivative(output, axis, 1.0, column).ok_or_else(twice)?;
                return Ok(format!("gradient of {}", self.values[output].name));
            }
            Meaning::Load { kind, axis } => {
                let takes = |axes: &Axes| axes.load == Some(kind) && axis < axes.names.len();
                let Some(family) = self.families.iter().position(takes) else {
                    return Ok(format!("ignored (the domain has no such {kind})"));
                };
                if self.values.len() > 1 {
                    return Err(Error::layout(format!("{name} needs a single value to be the gradient of")));
                }
                self.add_derivative(0, (family, axis), -1.0, column).ok_or_else(twice)?;
                return Ok(format!("minus the gradient of {}", self.values[0].name));
            }
            Meaning::Along(_) if !has_directional(finder) => "ignored (no derivative is given along it)",
            Meaning::Along(axis) => {
                let axis = find_axis(&self.families, &axis).ok_or_else(|| self.unknown_axis(&name))?;
                let known = self.along.iter().position(|other| self.overlap(other.family, axis.0));
                let index = known.unwrap_or_else(|| {
                    self.along.push(Components::empty(&self.families, axis.0));
                    self.along.len() - 1
                });
                self.along[index].set(axis, column).ok_or_else(twice)?;
                "direction"
            }
            Meaning::At => {
                return Err(Error::layout(format!("{name} does not match any point column")));
            }
            Meaning::Laplacian(_) => {
                if self.laplacians.iter().any(|&(other, _)| other == output) {
                    return Err(twice());
                }
                self.laplacians.push((output, column));
                return Ok(format!("Laplacian of {}", self.values[output].name));
            }
            Meaning::Hessian { axes: [first, second], .. } => {
                if chart.domain.surface().is_some() {
                    return Err(Error::layout(format!(
                        "{name} is an entry of a Hessian, which meshes and clouds do not have; \
                         they take `laplacian_<value>`"
                    )));
                }
                let axes = [self.hessian_axis(&name, &first)?, self.hessian_axis(&name, &second)?];
                self.hessians.entries.push(Entry { output, axes, column });
                return Ok(format!("covariant Hessian of {}", self.values[output].name));
            }
            Meaning::RotationValue(of) => return Ok(format!("ignored ({of} is not a value)")),
            Meaning::Plain if self.resembles_derivative(finder.name(column)) => {
                return Err(self.unknown_axis(&name));
            }
            Meaning::Plain if finder.table.columns[column].has_text => "ignored (text)",
            Meaning::Plain | Meaning::Extrapolated => "ignored",
        };
        Ok(role.to_owned())
    }

    /// The role of a derivative of something that is no output.
    fn stray(&self, finder: &Finder, name: &str, of: &str, named: bool) -> Result<String> {
        let mut columns = finder.table.names.iter();
        if named || columns.any(|column| column.eq_ignore_ascii_case(of)) {
            return Ok(format!("ignored ({of} is not a value)"));
        }
        let value = &self.values[0].name;
        let advice = match self.rotation {
            Some(_) => "name the value with --values to ignore it".to_owned(),
            None => format!(
                "derivatives of the value are named `d{value}_d<axis>`, `laplacian_{value}` and \
                 `d2{value}_d<axis>_d<axis>`"
            ),
        };
        Err(Error::layout(format!("{name} belongs to no column; {advice}")))
    }

    fn hessian_axis(&mut self, name: &str, axis: &str) -> Result<usize> {
        let (family, axis) = find_axis(&self.families, axis).ok_or_else(|| self.unknown_axis(name))?;
        self.hessians.number(&self.families[family], axis).ok_or_else(|| {
            Error::layout(format!(
                "with {name}, the Hessians mix `east` and `north` with other axes of the sphere; keep one form"
            ))
        })
    }

    /// The output with this name, in any letter case unless that is another column's name.
    fn output(&self, finder: &Finder, name: &str) -> Option<usize> {
        let exact = finder.table.names.iter().any(|other| other == name);
        self.values
            .iter()
            .position(|value| if exact { value.name == name } else { value.name.eq_ignore_ascii_case(name) })
    }

    /// Such as `du_east`, `du/dx` or `d2u_xx`.
    fn resembles_derivative(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.values.iter().any(|value| {
            ["d", "d2"].iter().any(|order| {
                let rest = name.strip_prefix(&format!("{order}{}", value.name.to_ascii_lowercase()));
                rest.is_some_and(|rest| rest.starts_with(['_', '/', ' ']))
            })
        })
    }

    fn unknown_axis(&self, name: &str) -> Error {
        let axes = self.families.iter().flat_map(|axes| &axes.names).filter(|name| !name.is_empty());
        Error::layout(format!(
            "{name} names no axis of this domain; write `d<value>_d<axis>`, \
             `d2<value>_d<axis>_d<axis>` or `along_<axis>` with one of {}",
            listed(axes)
        ))
    }

    fn overlap(&self, family: usize, other: usize) -> bool {
        self.families[family].span == self.families[other].span
    }

    /// `None` if the same derivatives are given already, in this form or another.
    fn add_derivative(&mut self, output: usize, axis: AxisIndex, sign: f64, column: usize) -> Option<()> {
        let same =
            |other: &Derivatives| other.output == output && self.overlap(other.components.family, axis.0);
        let index = self.derivatives.iter().position(same).unwrap_or_else(|| {
            let components = Components::empty(&self.families, axis.0);
            self.derivatives.push(Derivatives { output, sign, components });
            self.derivatives.len() - 1
        });
        let derivatives = &mut self.derivatives[index];
        derivatives.components.set(axis, column).filter(|()| derivatives.sign == sign)
    }
}

impl Components {
    fn empty(families: &[Axes], family: usize) -> Self {
        Self { family, columns: vec![None; families[family].names.len()] }
    }

    /// `None` if the axis is of another family, or has a column already.
    fn set(&mut self, (family, axis): AxisIndex, column: usize) -> Option<()> {
        (family == self.family && self.columns[axis].replace(column).is_none()).then_some(())
    }
}

fn has_directional(finder: &Finder) -> bool {
    finder.table.names.iter().any(|name| name.to_ascii_lowercase().ends_with("_dalong"))
}
