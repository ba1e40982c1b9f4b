//! Learn smooth functions on curved spaces from values and gradients.
//!
//! [`fit`] turns labelled [`Samples`] into a [`Field`], which gives the value, the covariant gradient
//! and the Laplacian anywhere on the domain.
//!
//! ```
//! use msino::{Derivatives, Reading, Samples, Settings, Table};
//!
//! let (lat, lon): (Vec<f64>, Vec<f64>) =
//!     (0..300).map(|i| (f64::from(i * 37 % 179 - 89), f64::from(i) * 137.5 % 360.0)).unzip();
//! let height = lat.iter().map(|lat| lat.to_radians().sin()).collect();
//! let table = Table::from_columns([("lat", lat), ("lon", lon), ("u", height)])?;
//! let (samples, _) = Samples::from_table(&table, &Reading::default())?;
//!
//! let settings = Settings { max_steps: Some(100), ..Settings::default() };
//! let field = msino::fit(&samples, &settings)?.field;
//!
//! let place = Table::from_columns([("lat", vec![30.0]), ("lon", vec![10.0])])?;
//! let answer = field.predict_table(&place, Derivatives::GRADIENT)?;
//! assert!((answer.column("u").unwrap()[0] - 0.5).abs() < 0.01);
//! assert!((answer.column("du_dnorth").unwrap()[0] - 0.866).abs() < 0.05);
//! # Ok::<(), msino::Error>(())
//! ```

mod device;
mod encoding;
mod error;
mod evaluation;
mod field;
mod fit;
mod hessian;
mod inputs;
mod model_file;
mod prediction;
mod scores;
mod settings;

pub use device::{DeviceChoice, Processor};
pub use encoding::EncodingChoice;
pub use error::{Error, Result};
pub use field::Field;
pub use fit::{
    Checkpoint, Event, Fit, Fitter, HeldOut, Metrics, NetworkSummary, StopReason, Summary, Trial, fit,
};
pub use msino_burn::{Activation, Diagnostics, Precision};
pub use msino_geometry::{self as geometry, Domain};
pub use msino_io::{FileOptions, On, Output, Reading, Samples, Table, read_surface, read_table};
pub use prediction::{Derivatives, Prediction};
pub use scores::Scores;
pub use settings::{Cap, Lambda, OptimizerKind, Schedule, Settings, SplineShare};
