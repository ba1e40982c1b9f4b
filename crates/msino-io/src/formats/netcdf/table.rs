//! One map of some variables, as a table.

use super::choice::{choose_variable, no_grid};
use super::coordinates::Located;
use super::numbers::whole;
use super::{Dataset, Variable};
use crate::columns::EXTRAPOLATED;
use crate::grid::{Coordinate, Grid};
use crate::{Error, FileOptions, Result, Table};

/// Degrees by which a rounded latitude may pass a pole.
const PAST_POLE: f64 = 1e-3;

impl Dataset {
    pub fn table(&self, options: &FileOptions) -> Result<Table> {
        let mut chosen = self.chosen(options)?;
        if options.variables.is_empty() {
            chosen.retain(|located| located.variable.header.name != EXTRAPOLATED);
            if chosen.len() > 1 {
                return Err(choose_variable("the file has several variables", &self.located()));
            }
        }
        self.check_selection(&chosen, options)?;
        let first = self.shared_grid(&chosen)?.ok_or_else(no_grid)?;
        let slabs = chosen.iter().map(|located| self.map(located.variable, located, options));
        let slabs = slabs.collect::<Result<Vec<_>>>()?;
        let grid = self.grid(first, options)?;
        self.check_size(grid.cells(), chosen.len())?;
        let column = |(Located { variable, .. }, slab): (&Located, &Vec<_>)| {
            Ok((variable.header.name.clone(), self.numbers(variable, slab)?))
        };
        let columns = chosen.iter().zip(&slabs).map(column).collect::<Result<_>>()?;
        let areas = self.areas(first, &grid, options)?;
        grid.into_table(areas, columns)
    }

    /// The cells alone, for which no variable or slice need be chosen.
    pub fn points(&self, options: &FileOptions) -> Result<Table> {
        let (chosen, bare) = (self.chosen(options)?, self.bare_grid());
        self.check_selection(&chosen, options)?;
        let located = self.shared_grid(&chosen)?.or(bare.as_ref()).ok_or_else(no_grid)?;
        self.grid(located, options)?.into_table(None, Vec::new())
    }

    fn shared_grid<'a>(&self, chosen: &'a [Located<'a>]) -> Result<Option<&'a Located<'a>>> {
        if chosen.iter().any(|other| !other.shares_grid(&chosen[0])) {
            return Err(choose_variable("the variables lie on different grids", chosen));
        }
        Ok(chosen.first())
    }

    fn grid(&self, located: &Located, options: &FileOptions) -> Result<Grid> {
        let sizes =
            located.horizontal.iter().map(|dimension| usize::try_from(dimension.size).unwrap_or(usize::MAX));
        let cells = sizes.clone().fold(1, usize::saturating_mul);
        self.check_size(cells, 1)?;
        if cells == 0 {
            return Err(Error::layout("the grid has no cells"));
        }
        let dimensions =
            located.horizontal.iter().map(|dimension| dimension.name.clone()).zip(sizes).collect();
        let mut latitude = self.coordinate(located.latitude, located, options)?;
        for degrees in latitude.degrees.iter_mut().filter(|degrees| degrees.abs() < 90.0 + PAST_POLE) {
            *degrees = degrees.clamp(-90.0, 90.0);
        }
        let longitude = self.coordinate(located.longitude, located, options)?;
        Ok(Grid { dimensions, latitude, longitude, is_scattered: self.is_scattered })
    }

    fn coordinate(
        &self,
        variable: &Variable,
        located: &Located,
        options: &FileOptions,
    ) -> Result<Coordinate> {
        let in_radians = variable.text("units").starts_with("rad");
        let is_reversed = variable.counts_towards(["south", "west"]);
        let convert = |mut angles: Vec<f64>| {
            if is_reversed {
                angles.iter_mut().for_each(|angle| *angle = 0.0 - *angle);
            }
            if in_radians { angles.into_iter().map(f64::to_degrees).collect() } else { angles }
        };
        let degrees = convert(self.numbers(variable, &self.map(variable, located, options)?)?);
        let shape = [degrees.len() as u64, 2];
        let mut others = self.in_scope(variable);
        let bounds =
            others.find(|other| variable.refers_to("bounds", other) && other.header.shape() == shape);
        let bounds = bounds.map(|bounds| self.numbers(bounds, &whole(bounds)).map(convert)).transpose()?;
        let bounds = bounds.filter(|bounds| bounds.iter().all(|edge| edge.is_finite()));
        Ok(Coordinate { name: variable.header.name.clone(), axes: axes(variable, located), degrees, bounds })
    }

    /// The cells' areas, if `cell_measures` names a variable that the file holds.
    fn areas(&self, located: &Located, grid: &Grid, options: &FileOptions) -> Result<Option<Vec<f64>>> {
        let measures = located.variable.text("cell_measures");
        let name = measures.split_once("area:").and_then(|(_, rest)| rest.split_whitespace().next());
        let fits =
            |other: &&Variable| Some(other.header.name.as_str()) == name && located.variable.spans(other);
        let Some(variable) = self.in_scope(located.variable).find(fits) else {
            return Ok(None);
        };
        let (areas, axes) =
            (self.numbers(variable, &self.map(variable, located, options)?)?, axes(variable, located));
        let area = |cell| areas.get(grid.offset(&axes, cell)).copied();
        Ok((0..grid.cells()).map(area).collect())
    }
}

/// The grid's dimensions that a variable has, in its own order.
fn axes(variable: &Variable, located: &Located) -> Vec<usize> {
    let dimensions = variable.header.dimensions.iter();
    dimensions
        .filter_map(|own| {
            located.horizontal.iter().position(|other| other.name == own.name && other.size == own.size)
        })
        .collect()
}
