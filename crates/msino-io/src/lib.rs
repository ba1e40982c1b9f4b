//! Tables, meshes, surface values, grids and trajectories as their users save them.
//!
//! A file becomes a [`Table`] or a surface. A table's column names then say what its numbers are:
//! labelled [`Samples`] to fit, or [`Queries`] to predict at.
//! [`FileOptions`] picks a part of a file, and an [`Output`] writes predictions in the field's own formats.
//! A large file is mapped into memory, so it must not be rewritten in place while it is read.
//!
//! ```
//! use msino_io::{Reading, Samples, Table};
//!
//! let table = Table::from_columns([
//!     ("lat", vec![0.0, 45.0]),
//!     ("lon", vec![0.0, 90.0]),
//!     ("height", vec![5820.0, 5510.0]),
//!     ("dheight_dnorth", vec![0.0, -620.0]),
//! ])?;
//! let (samples, roles) = Samples::from_table(&table, &Reading::default())?;
//! assert_eq!(samples.points[..3], [1.0, 0.0, 0.0]);
//! assert_eq!(roles[1], "height: value");
//! # Ok::<(), msino_io::Error>(())
//! ```

mod answers;
mod columns;
mod derived_gradients;
mod error;
mod file;
mod file_options;
mod formats;
mod gradient_check;
mod grid;
pub mod limits;
mod memory;
mod output;
mod queries;
mod reading;
mod samples;
mod table;
mod validate;

pub use answers::Answers;
pub use derived_gradients::GradientEstimator;
pub use error::{Cause, Error, Place, Result};
pub use file::write_atomically;
pub use file_options::{FileOptions, Inspection};
pub use formats::{
    Contents, GridVariable, Hemisphere, Statistics, TrajectoryFormat, inspect, read_surface, read_table,
};
pub use gradient_check::{GradientCheck, GradientMistake, GradientVerdict, OutputCheck};
pub use output::Output;
pub use queries::Queries;
pub use reading::{On, Reading};
pub use samples::Samples;
pub use table::Table;
