//! Tells the file formats apart, and hands each to its parser.

mod binary;
mod delimited;
mod freesurfer;
mod geometry;
mod gifti;
mod gifti_array;
mod hemisphere;
mod netcdf;
pub(crate) mod npy;
mod npy_header;
mod obj;
mod off;
mod per_vertex;
mod ply;
mod ply_fixed;
mod ply_header;
mod stl;
mod text;
mod trajectory;
mod xyz;

use std::path::Path;

use msino_geometry::Surface;

use crate::columns::VERTEX;
use crate::file::Source;
use crate::{Error, FileOptions, Result, Table};
use geometry::Geometry;

pub(crate) use freesurfer::OVERLAY_HEADER_BYTES;
pub(crate) use geometry::vertex_index;
pub use hemisphere::Hemisphere;
pub(crate) use netcdf::is_netcdf;
pub use netcdf::{GridVariable, Statistics};
pub use trajectory::TrajectoryFormat;

/// Formats that users are likely to offer and that are not read, by their first bytes.
const UNREAD: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "Spreadsheet, npz and zip"),
    (b"PAR1", "Parquet"),
    (b"GRIB", "GRIB"),
    (b"\x0e\x03\x13\x01", "HDF4"),
];

/// What a file holds.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "one is made for a whole file")]
pub enum Contents {
    /// A mesh or a point cloud.
    Surface(Surface),
    /// A table, or values at the vertices of a surface.
    Table(Table),
}

/// Whether a mesh file's further vertex properties are worth their time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Positions,
    Values,
}

/// A parser's result.
pub(crate) enum Parsed {
    Geometry(Geometry),
    Table(Table),
    Both(Geometry, Table),
    NetCdf(Box<netcdf::Dataset>),
}

impl Parsed {
    /// Marks a surface, or values at vertices, unless they have a hemisphere already.
    fn on(mut self, hemisphere: Option<Hemisphere>) -> Self {
        if let Self::Geometry(geometry) | Self::Both(geometry, _) = &mut self {
            geometry.hemisphere = geometry.hemisphere.or(hemisphere);
        }
        if let Self::Table(table) | Self::Both(_, table) = &mut self
            && table.position(VERTEX).is_some()
        {
            table.hemisphere = table.hemisphere.or(hemisphere);
        }
        self
    }
}

/// Reads a mesh or cloud: OBJ, PLY, STL, OFF, GIFTI, FreeSurfer, XYZ, or a table's `x,y,z`.
///
/// Vertices keep the file's count and order, except that the corners of an STL file are welded.
/// Any of these files may be gzipped.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("square.obj");
/// std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
/// let square = msino_io::read_surface(&path)?;
/// assert_eq!(square.triangles(), [[0, 1, 2], [0, 2, 3]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_surface(path: impl AsRef<Path>) -> Result<Surface> {
    read_sided_surface(path.as_ref()).map(|(surface, _)| surface)
}

/// A surface, and the hemisphere that a cortex file claims.
pub(crate) fn read_sided_surface(path: &Path) -> Result<(Surface, Option<Hemisphere>)> {
    read(path, &FileOptions::default(), Wanted::Positions, |parsed| {
        let geometry = match parsed {
            Parsed::Geometry(geometry) | Parsed::Both(geometry, _) => geometry,
            Parsed::Table(table) => xyz::from_table(&table)?,
            Parsed::NetCdf(_) => return Err(Error::layout("this is a NetCDF file, not a mesh or cloud")),
        };
        let hemisphere = geometry.hemisphere;
        Ok((geometry.into_surface()?, hemisphere))
    })
}

/// Reads delimited text, per-vertex values, an npy array, a trajectory or a NetCDF grid.
///
/// Per-vertex values become the columns `vertex` and `u`, or `u1`, `u2`, ... if there are several.
/// [`FileOptions`] chooses among a NetCDF file's variables, and names a layout that a file does not.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("stations.csv");
/// std::fs::write(&path, "Stations\n\nlat;lon;u\n48,2;16,4;1,5\n")?;
/// let table = msino_io::read_table(&path)?;
/// assert_eq!(table.column("lat"), Some(&[48.2][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_table(path: impl AsRef<Path>) -> Result<Table> {
    FileOptions::default().read_table(path)
}

/// Reads any file that [`read_surface`] or [`read_table`] reads.
pub fn inspect(path: impl AsRef<Path>) -> Result<Contents> {
    let options = FileOptions::default();
    read(path.as_ref(), &options, Wanted::Positions, |parsed| match parsed {
        Parsed::Geometry(geometry) | Parsed::Both(geometry, _) => {
            geometry.into_surface().map(Contents::Surface)
        }
        Parsed::Table(table) => Ok(Contents::Table(table)),
        Parsed::NetCdf(dataset) => dataset.table(&options).map(Contents::Table),
    })
}

/// Parses a file and finishes the result, naming the file in any error.
pub(crate) fn read<T>(
    path: &Path,
    options: &FileOptions,
    wanted: Wanted,
    finish: impl FnOnce(Parsed) -> Result<T>,
) -> Result<T> {
    let parsed = Source::open(path).and_then(|source| parse(&source, options, wanted));
    let finished = parsed.and_then(|mut parsed| {
        if let Parsed::Table(table) | Parsed::Both(_, table) = &mut parsed {
            table.file = Some(path.to_owned());
        }
        finish(parsed)
    });
    finished.map_err(|error| error.in_file(path))
}

/// The extension decides where it names a format, and otherwise the first bytes.
fn parse(source: &Source, options: &FileOptions, wanted: Wanted) -> Result<Parsed> {
    let bytes = &source.bytes[..];
    let name = source.name();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let starts = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| bytes.starts_with(prefix));
    let format = match extension {
        "obj" | "ply" | "stl" | "off" | "gii" | "xyz" | "pts" | "mgh" | "mgz" | "npy" => extension,
        "nc" | "nc4" => "nc",
        "label" if starts(&[b"#"]) => "label",
        _ if is_netcdf(bytes) => "nc",
        _ if starts(&[npy::MAGIC]) => "npy",
        _ if starts(&[b"ply\n", b"ply\r"]) => "ply",
        _ if starts(&[b"OFF\n", b"OFF\r"]) => "off",
        _ if starts(&[b"<?xml", b"<GIFTI"]) => "gii",
        _ if starts(&[&[0xff, 0xff]]) => "freesurfer",
        _ if starts(&[b"#!ascii label"]) => "label",
        _ => "table",
    };
    if !matches!(format, "table" | "npy") && (options.trajectory.is_some() || !options.columns.is_empty()) {
        return Err(Error::layout("--format and --columns are only for text tables and npy arrays"));
    }
    let parsed = match format {
        "obj" => obj::parse(&source.text()).map(Parsed::Geometry),
        "ply" => ply::parse(bytes, wanted).map(Parsed::Geometry),
        "stl" => stl::parse(source).map(Parsed::Geometry),
        "off" => off::parse(&source.text()).map(Parsed::Geometry),
        "xyz" | "pts" => xyz::parse(&source.text()),
        "gii" => gifti::parse(source, wanted),
        "mgh" | "mgz" => freesurfer::parse_overlay(source).map(Parsed::Table),
        "freesurfer" => freesurfer::parse(source),
        "label" => freesurfer::parse_label(&source.text()).map(Parsed::Table),
        "npy" => npy::parse(source, options).map(Parsed::Table),
        "nc" => netcdf::Dataset::open(source).map(Parsed::NetCdf),
        _ => match UNREAD.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            Some((_, kind)) => Err(Error::format(format!("{kind} files are not read; save the data as CSV"))),
            None => delimited::parse(&source.text(), &name, extension, options).map(Parsed::Table),
        },
    };
    Ok(parsed?.on(Hemisphere::named_by(&name)))
}
