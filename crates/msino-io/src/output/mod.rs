//! Predictions in the formats that their users' tools open.

mod cortex;
mod meshes;
mod netcdf;
mod npy;
mod vertices;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::{Compression, write::GzEncoder};
use msino_geometry::Domain;

use crate::columns::{Chart, EXTRAPOLATED, Finder};
use crate::file::plain_name;
use crate::grid::Grid;
use crate::table::Layout;
use crate::{Error, Hemisphere, On, Reading, Result, Table, write_atomically};
use vertices::Vertices;

/// A column's name and numbers.
type Named<'a> = (&'a str, &'a [f64]);

/// A file for the predictions at some points. Its name decides its format.
///
/// | Name | Format |
/// |---|---|
/// | `.csv`, or no extension | CSV |
/// | `.npy` | One matrix, with the table's columns |
/// | `.nc` | NetCDF, on the points' grid if they have one |
/// | `.gii` | GIFTI, an array for each column |
/// | `.mgh`, `.mgz` | A FreeSurfer overlay, a frame for each column |
/// | `.curv`, `.thickness`, `lh.NAME`, `rh.NAME` | FreeSurfer morphometry, of one value |
/// | `.ply`, `.vtk` | The points' mesh or cloud, with the columns at its vertices |
///
/// A further `.gz` compresses the file.
///
/// ```
/// use msino_geometry::{Domain, Sphere};
/// use msino_io::{Answers, Output, Queries, Table};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("map.nc");
/// let (points, sphere) = (Table::global_grid(90.0)?, Domain::Sphere(Sphere::new(2, 1.0)?));
/// let answers = Answers { names: &["u".to_owned()], values: &[7.0; 8], ..Answers::default() };
/// let predictions = Queries::from_table(&points, &sphere)?.into_table(answers);
/// Output::new(&path, &points, &sphere)?.write(&predictions)?;
/// assert_eq!(Table::read(&path)?.column("u"), Some(&[7.0; 8][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    format: Format,
    rows: usize,
    /// How many columns give the point.
    point_columns: usize,
}

#[derive(Debug)]
enum Format {
    Csv,
    Npy,
    NetCdf(Option<Arc<Grid>>),
    Gifti(Option<Hemisphere>),
    Overlay,
    Morphometry { triangles: usize },
    Ply(Vertices),
    Vtk(Vertices),
}

impl Output {
    /// Checks that the format can hold predictions at `points` of `domain`. Nothing is written yet.
    pub fn new(path: impl AsRef<Path>, points: &Table, domain: &Domain) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let reading = Reading { on: Some(On::Domain(domain.clone())), ..Reading::default() };
        let found = Chart::find(&mut Finder::new(points), &reading, &mut Vec::new());
        let (chart, columns) = found.map_err(|error| points.blame(error))?;
        let format = Format::choose(&plain_name(&path), points, &chart, &columns)
            .map_err(|error| error.in_file(&path))?;
        Ok(Self { path, format, rows: points.len(), point_columns: columns.len() })
    }

    /// Refuses a name that marks the file as the other half of the brain than its predictions.
    pub fn check_hemisphere(&self, predicted: Option<Hemisphere>) -> Result<()> {
        let named = Hemisphere::named_by(&plain_name(&self.path));
        Hemisphere::check_same(("the name is", named), ("the predictions are", predicted))
            .map_err(|error| error.in_file(&self.path))
    }

    /// Writes the table of [`Queries::into_table`](crate::Queries::into_table), whole or not at all.
    ///
    /// FreeSurfer's formats have no names for columns, and leave out `extrapolated`.
    pub fn write(&self, predictions: &Table) -> Result<()> {
        let refuse = |message: &str| Err(Error::layout(message).in_file(&self.path));
        if predictions.len() != self.rows || predictions.names.len() <= self.point_columns {
            return refuse("the predictions need a row for each point, and a column after the point's");
        }
        let columns = predictions.names.iter().zip(&predictions.columns);
        let columns: Vec<Named> =
            columns.map(|(name, column)| (name.as_str(), &column.numbers[..])).collect();
        let answers = &columns[self.point_columns..];
        let frames: Vec<&[f64]> =
            answers.iter().filter(|column| column.0 != EXTRAPOLATED).map(|column| column.1).collect();
        if matches!(self.format, Format::Morphometry { .. }) && frames.len() != 1 {
            return refuse("a morphometry file holds one number a vertex; write several as .mgz or .gii");
        }
        let write = |out: &mut dyn Write| match &self.format {
            Format::Csv => predictions.write_csv(out),
            Format::Npy => npy::write(out, &columns),
            Format::NetCdf(Some(grid)) => netcdf::write_grid(out, grid, answers),
            Format::NetCdf(None) => netcdf::write_list(out, &columns[..self.point_columns], answers),
            Format::Gifti(hemisphere) => cortex::write_gifti(out, *hemisphere, answers),
            Format::Overlay => cortex::write_overlay(out, self.rows, &frames),
            Format::Morphometry { triangles } => cortex::write_morphometry(out, *triangles, frames[0]),
            Format::Ply(vertices) => meshes::write_ply(out, vertices, answers),
            Format::Vtk(vertices) => meshes::write_vtk(out, vertices, answers),
        };
        let extension = self.path.extension().unwrap_or_default();
        if !["gz", "mgz"].iter().any(|zipped| extension.eq_ignore_ascii_case(zipped)) {
            return write_atomically(&self.path, write);
        }
        write_atomically(&self.path, |out| {
            let mut zipped = io::BufWriter::new(GzEncoder::new(out, Compression::fast()));
            write(&mut zipped)?;
            zipped.into_inner().map_err(|error| error.into_error())?.finish().map(drop)
        })
    }
}

impl Format {
    fn choose(name: &str, points: &Table, chart: &Chart, columns: &[&[f64]]) -> Result<Self> {
        let vertices = || Vertices::new(points, chart, columns);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "csv"));
        let whole = || vertices().and_then(Vertices::of_whole_surface);
        Ok(match extension {
            "csv" => Self::Csv,
            "npy" => Self::Npy,
            "nc" => {
                Self::NetCdf(if let Layout::Grid(grid) = &points.layout { Some(grid.clone()) } else { None })
            }
            "gii" => whole().map(|_| Self::Gifti(points.hemisphere.or(Hemisphere::named_by(name))))?,
            "mgh" | "mgz" => whole().map(|_| Self::Overlay)?,
            "ply" => Self::Ply(vertices()?),
            "vtk" => Self::Vtk(vertices()?),
            _ if matches!(extension, "curv" | "thickness" | "sulc") || matches!(stem, "lh" | "rh") => {
                Self::Morphometry { triangles: whole()?.triangles().len() }
            }
            _ => {
                return Err(Error::layout(
                    "the name must end in .csv, .npy, .nc, .gii, .mgh, .mgz, .curv, .ply or .vtk, or be like lh.thickness",
                ));
            }
        })
    }
}
