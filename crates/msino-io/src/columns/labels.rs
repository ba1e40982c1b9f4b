//! Finds the label columns.

use super::axes::Axes;
use super::chart::Chart;
use super::finder::Finder;
use super::hessian_columns::HessianColumns;
use super::names::Meaning;
use super::roles::find_axis;
use super::rotation::Rotation;
use super::values::{self, Chosen, Value};
use crate::error::quoted;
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
    /// The quaternion that gives the values, if they are a rotation's matrix.
    pub rotation: Option<Rotation>,
    /// The families of axes that first derivatives name.
    pub families: Vec<Axes>,
    pub derivatives: Vec<Derivatives>,
    /// Each output that has a derivative along the row's vector, and its column.
    pub directional: Vec<(usize, usize)>,
    /// That vector.
    pub along: Vec<Components>,
    /// Each output that has a Laplacian, and its column.
    pub laplacians: Vec<(usize, usize)>,
    pub hessians: HessianColumns,
    /// For each point column, the one that says where the derivatives were measured.
    pub at: Vec<Option<usize>>,
}

impl Labels {
    /// `chosen` are the values that the user named, if any.
    pub fn find(finder: &mut Finder, chart: &Chart, mut chosen: Chosen) -> Result<Self> {
        let at = find_at(finder, chart)?;
        let families = chart.axes();
        let is_axis = |axis: &str| find_axis(&families, axis).is_some();
        let meaning = |column| (column, Meaning::of(finder.name(column), is_axis, &finder.table.names));
        let mut meanings: Vec<_> = finder.free().into_iter().map(meaning).collect();
        let named = !chosen.values.is_empty();
        if !named {
            chosen = values::only(finder, &meanings)?;
            let free = finder.free();
            meanings.retain(|(column, _)| free.contains(column));
        }
        let mut labels =
            Self { values: chosen.values, rotation: chosen.rotation, families, at, ..Self::default() };
        for (column, meaning) in meanings {
            let role = labels.place(finder, chart, column, meaning, named)?;
            if !role.starts_with("ignored") {
                finder.table.numbers(column)?;
            }
            finder.assign(column, role);
        }
        if !labels.directional.is_empty() && labels.along.is_empty() {
            let name = quoted(finder.name(labels.directional[0].1));
            return Err(Error::layout(format!("{name} needs a vector in `along_<axis>` columns")));
        }
        labels.hessians.entries.sort_by_key(|entry| entry.output);
        labels.drop_unused_families();
        Ok(labels)
    }

    fn drop_unused_families(&mut self) {
        let all = std::mem::take(&mut self.families);
        let mut renumbered = vec![None; all.len()];
        let derivatives = self.derivatives.iter_mut().map(|derivatives| &mut derivatives.components);
        for Components { family, .. } in derivatives.chain(&mut self.along) {
            *family = *renumbered[*family].get_or_insert_with(|| {
                self.families.push(all[*family].clone());
                self.families.len() - 1
            });
        }
    }
}

/// A translation or a time may be given on its own, but never part of the point's other columns.
fn find_at(finder: &mut Finder, chart: &Chart) -> Result<Vec<Option<usize>>> {
    let names: Vec<_> = chart.names.iter().map(|name| format!("at_{name}")).collect();
    let at = names.iter().map(|name| finder.find(name)).collect::<Result<Vec<_>>>()?;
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
