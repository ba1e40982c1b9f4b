//! What a table's columns mean.
//!
//! A [`Chart`] turns the point columns into points. Each axis that a label can name is a tangent
//! vector, and the label is that vector's dot product with the gradient.

mod axes;
mod basis;
mod batch;
mod chart;
mod convert;
mod finder;
mod groups;
mod labels;
mod names;
mod point_columns;
mod read;
mod values;

pub(crate) use chart::{Chart, Site};
pub(crate) use finder::Finder;
pub(crate) use names::is_point_name;
pub(crate) use read::read_samples;

pub(crate) const ROWS_PER_TASK: usize = 4096;
