//! The columns that hold entries of Hessians.

use super::axes::Axes;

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
}
