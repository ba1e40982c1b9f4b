//! What the variables of a file hold.

use super::Dataset;
use super::choice::{no_grid, selected};
use super::coordinates::Located;
use super::numbers::{Slab, count};
use crate::limits::allowed_expansion;
use crate::{FileOptions, Result};

/// Numbers that are read at a time.
const BLOCK_NUMBERS: usize = 1 << 22;

/// A variable of a NetCDF file whose cells have latitudes and longitudes.
#[derive(Clone, Debug)]
pub struct GridVariable {
    /// The name, after those of any groups: `sst` or `group/T`.
    pub name: String,
    /// The units, or empty.
    pub units: String,
    /// Each dimension's name and size.
    pub dimensions: Vec<(String, u64)>,
    /// The selected cells, missing ones included.
    pub samples: usize,
    /// Of those cells. `None` if they are past the [limits](crate::limits) until some are selected.
    pub statistics: Option<Statistics>,
}

/// The range of some numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// How many are NaN.
    pub missing: usize,
    /// The least of the others.
    pub min: Option<f64>,
    /// The greatest of the others.
    pub max: Option<f64>,
}

impl Statistics {
    /// Takes more numbers into account.
    pub fn with(self, numbers: &[f64]) -> Self {
        let present = || numbers.iter().copied().filter(|number| !number.is_nan());
        Self {
            missing: self.missing + numbers.len() - present().count(),
            min: present().chain(self.min).reduce(f64::min),
            max: present().chain(self.max).reduce(f64::max),
        }
    }
}

impl Dataset {
    pub fn describe(&self, options: &FileOptions) -> Result<Vec<GridVariable>> {
        let chosen = if options.variables.is_empty() { self.located() } else { self.chosen(options)? };
        if chosen.is_empty() {
            return Err(no_grid());
        }
        self.check_selection(&chosen, options)?;
        let mut budget = allowed_expansion(self.stored_size) / size_of::<f64>();
        let describe = |located: &Located| {
            let variable = located.variable;
            self.check_size(
                count(&located.horizontal.iter().map(|dimension| 0..dimension.size).collect::<Slab>()),
                1,
            )?;
            let slab = selected(variable, options);
            let samples = count(&slab);
            let statistics = budget.checked_sub(samples).map(|left| {
                budget = left;
                self.scan(located, slab, Statistics::default())
            });
            let dimensions = variable.header.dimensions.iter();
            Ok(GridVariable {
                name: variable.path(),
                units: variable.text("units"),
                dimensions: dimensions.map(|dimension| (dimension.name.clone(), dimension.size)).collect(),
                samples,
                statistics: statistics.transpose()?,
            })
        };
        chosen.iter().map(describe).collect()
    }

    /// Halves the slab until it is small enough to read.
    fn scan(&self, located: &Located, mut slab: Slab, so_far: Statistics) -> Result<Statistics> {
        let Some(axis) = slab
            .iter()
            .position(|range| range.end - range.start > 1)
            .filter(|_| count(&slab) > BLOCK_NUMBERS)
        else {
            return Ok(so_far.with(&self.numbers(located.variable, &slab)?));
        };
        let (mut first, middle) = (slab.clone(), slab[axis].start.midpoint(slab[axis].end));
        (first[axis].end, slab[axis].start) = (middle, middle);
        self.scan(located, slab, self.scan(located, first, so_far)?)
    }
}
