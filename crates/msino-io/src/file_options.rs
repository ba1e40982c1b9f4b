//! What a file does not say about itself, and which part of it to read.

use std::path::Path;

use msino_geometry::Surface;

use crate::columns::XYZ;
use crate::formats::{Parsed, Wanted, read};
use crate::{Error, GridVariable, Result, Table, TrajectoryFormat};

/// Options for reading a file as a [`Table`].
///
/// ```
/// use msino_io::{FileOptions, TrajectoryFormat};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("poses.txt");
/// std::fs::write(&path, "0.0 1 2 3 0 0 0 1\n0.1 1 2 4 0 0 0 1\n")?;
/// let options = FileOptions { trajectory: Some(TrajectoryFormat::Tum), ..FileOptions::default() };
/// assert_eq!(options.read_table(&path)?.column("qw"), Some(&[1.0, 1.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct FileOptions {
    /// The NetCDF variables to read, such as `sst` or `group/T`. A file with only one needs none.
    pub variables: Vec<String>,
    /// An index, from 0, along each further dimension of those variables. Other formats ignore both.
    pub select: Vec<(String, usize)>,
    /// The layout of a trajectory that has no header to say it.
    pub trajectory: Option<TrajectoryFormat>,
    /// Names for the columns of an npy array, or of a text file with no header.
    pub columns: Vec<String>,
}

/// All that a file holds.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "one is made for a whole file")]
pub enum Inspection {
    /// A mesh or cloud, and any named values at its vertices.
    Surface(Surface, Table),
    /// A table, a trajectory, or values at the vertices of a surface.
    Table(Table),
    /// The variables of a NetCDF file that have latitudes and longitudes.
    Grids(Vec<GridVariable>),
}

impl FileOptions {
    /// Reads points with labels, as [`read_table`](crate::read_table) does.
    ///
    /// A grid gives `lat`, `lon`, its cells' areas as `weight`, and a column for each variable.
    /// A PLY file gives `x`, `y`, `z`, `vertex` and its vertex properties, and brings its own surface.
    /// So does a GIFTI file with both a mesh and values.
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.read_rows(path.as_ref(), Wanted::Values)
    }

    /// Reads points to predict at: any table, the vertices of a mesh or cloud, or the cells of a grid.
    ///
    /// The table remembers its mesh or grid, for an [`Output`](crate::Output).
    pub fn read_points(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.read_rows(path.as_ref(), Wanted::Positions)
    }

    fn read_rows(&self, path: &Path, wanted: Wanted) -> Result<Table> {
        let table = read(path, self, wanted, |parsed| match (parsed, wanted) {
            (Parsed::Both(geometry, values), _) if values.position(XYZ[0]).is_none() => {
                geometry.locate(values)
            }
            (Parsed::Table(table) | Parsed::Both(_, table), _) => Ok(table),
            (Parsed::Geometry(geometry), Wanted::Values) if geometry.properties.is_empty() => Err(
                Error::layout("this is a mesh or cloud, not a table of values; a surface goes after --on"),
            ),
            (Parsed::Geometry(geometry), _) => geometry.into_table(),
            (Parsed::NetCdf(dataset), Wanted::Values) => dataset.table(self),
            (Parsed::NetCdf(dataset), Wanted::Positions) => dataset.points(self),
        })?;
        Ok(Table { file: Some(path.to_owned()), ..table })
    }

    /// Reads any file. Of a NetCDF file it describes all that these options leave open.
    pub fn inspect(&self, path: impl AsRef<Path>) -> Result<Inspection> {
        read(path.as_ref(), self, Wanted::Values, |parsed| match parsed {
            Parsed::Geometry(mut geometry) => {
                let values = Table::from_columns(std::mem::take(&mut geometry.properties))?;
                Ok(Inspection::Surface(geometry.into_surface()?, values))
            }
            Parsed::Both(geometry, table) => Ok(Inspection::Surface(geometry.into_surface()?, table)),
            Parsed::Table(table) => Ok(Inspection::Table(table)),
            Parsed::NetCdf(dataset) => dataset.describe(self).map(Inspection::Grids),
        })
    }
}
