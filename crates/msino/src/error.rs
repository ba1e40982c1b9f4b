//! What can go wrong, in words for the user.

use std::path::PathBuf;

/// The result of fitting, predicting, saving or loading.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal that names its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or table could not be read or written.
    #[error(transparent)]
    Io(#[from] msino_io::Error),
    /// A manifold or encoding refused its parameters.
    #[error(transparent)]
    Manifold(#[from] msino_geometry::ManifoldError),
    /// A mesh or point cloud could not do what was asked.
    #[error(transparent)]
    Surface(#[from] msino_geometry::SurfaceError),
    /// The record of where the data lay could not be made.
    #[error(transparent)]
    Coverage(#[from] msino_geometry::CoverageError),
    /// A setting is out of range or does not suit the data.
    #[error("{0}")]
    Settings(String),
    /// The data cannot be fitted, or does not suit the model.
    #[error("{0}")]
    Data(String),
    /// The device that was asked for is missing or has failed.
    #[error("{0}")]
    Device(String),
    /// A model or checkpoint file is unreadable, damaged or from a newer version.
    #[error("{}: {cause}", path.display())]
    Model {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}
