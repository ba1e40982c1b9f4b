//! Near neighbours among points of any width.

mod spacing;
mod tree;

pub use spacing::{balance_blocks, distinct_rows, spread_rows};
pub(crate) use spacing::{median_spacing, take_columns};
pub use tree::NeighbourTree;
