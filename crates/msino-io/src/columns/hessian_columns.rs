//! The columns that hold entries of Hessians.

use msino_geometry::{Domain, Embedding};

use super::axes::Axes;
use crate::limits::MAX_HESSIAN_NUMBERS;
use crate::{Error, Result};

/// One output's Hessian on two axes, which are counted through all the families.
pub(super) struct Entry {
    pub output: usize,
    pub axes: [usize; 2],
    pub column: usize,
}

#[derive(Default)]
pub(super) struct HessianColumns {
    /// The families of axes that the columns name, at most one for each factor.
    pub families: Vec<Axes>,
    pub entries: Vec<Entry>,
}

impl HessianColumns {
    /// Counts an axis of a family. `None` if other columns use another family for the same factor.
    pub fn number(&mut self, family: &Axes, axis: usize) -> Option<usize> {
        let mut earlier = 0;
        for known in &self.families {
            if known.span == family.span {
                return (known.names == family.names).then_some(earlier + axis);
            }
            earlier += known.names.len();
        }
        self.families.push(family.clone());
        Some(earlier + axis)
    }

    /// Refuses a table whose Hessians, which are stored whole, would be too large.
    pub fn check_size(&self, domain: &Domain, rows: usize, outputs: usize) -> Result<()> {
        let numbers = rows.saturating_mul(domain.dimension().pow(2) * outputs);
        if !self.entries.is_empty() && numbers > MAX_HESSIAN_NUMBERS {
            return Err(Error::limit(format!(
                "the Hessians would hold {numbers} numbers; the limit is {MAX_HESSIAN_NUMBERS}"
            )));
        }
        Ok(())
    }
}
