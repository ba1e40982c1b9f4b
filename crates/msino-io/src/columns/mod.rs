//! What a table's columns mean.
//!
//! A [`Chart`] turns the point columns into points. Each axis that a label can name is a tangent
//! vector, and the label is that vector's dot product with the gradient, or the Hessian on two such.

mod axes;
mod basis;
mod batch;
mod chart;
mod convert;
mod convert_second;
mod finder;
mod groups;
mod hessian;
mod hessian_columns;
mod labels;
mod names;
mod optional;
mod point_columns;
mod read;
mod roles;
mod rotation;
mod values;
mod vertex_check;

pub(crate) use chart::{Chart, Site, leading, length};
pub(crate) use finder::Finder;
pub(crate) use names::{
    EXTRAPOLATED, LATITUDE, LONGITUDE, MATRIX, QUATERNION, TIME, TRANSLATION, VERTEX, WEIGHT, XYZ, free_name,
    is_point_name,
};
pub(crate) use read::read_samples;
pub(crate) use rotation::matrix_names;

pub(crate) const ROWS_PER_TASK: usize = 4096;
