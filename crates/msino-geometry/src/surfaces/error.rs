//! Why a surface or one of its operators was refused.

use rayon::prelude::*;

/// With at most this many vertices, every operator's entries can be counted in 32 bits.
const MAX_VERTICES: usize = 1 << 24;

/// Squared areas are fourth powers of coordinates, and must stay finite.
const MAX_COORDINATE: f64 = 1e60;

/// A failure of a mesh, a point cloud or a sparse operator. Indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SurfaceError {
    /// There are no vertices.
    #[error("the surface has no vertices")]
    Empty,
    /// A coordinate is NaN, infinite or too large.
    #[error("vertex {vertex} has a coordinate that is not a number between -1e60 and 1e60")]
    BadCoordinate {
        /// The first such vertex.
        vertex: usize,
    },
    /// A triangle names a vertex that does not exist.
    #[error("triangle {triangle} uses vertex {vertex}, but there are only {vertices} vertices")]
    BadTriangle {
        /// The first such triangle.
        triangle: usize,
        /// The index that it uses.
        vertex: u32,
        /// The number of vertices.
        vertices: usize,
    },
    /// A vertex that was asked for does not exist.
    #[error("there is no vertex {vertex}: the surface has {vertices}")]
    NoSuchVertex {
        /// The index that was asked for.
        vertex: usize,
        /// The number of vertices.
        vertices: usize,
    },
    /// Every triangle is a point or a line.
    #[error("no triangle of the mesh has any area")]
    NoArea,
    /// The input is past a limit.
    #[error("{count} {what} are too many: the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// How many there may be.
        limit: usize,
    },
    /// A slice has the wrong length.
    #[error("expected {expected} {what}, found {found}")]
    WrongLength {
        /// What the slice holds.
        what: &'static str,
        /// The length that it needs.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// A triplet lies outside its matrix.
    #[error("entry ({row}, {column}) lies outside a {rows} by {columns} matrix")]
    EntryOutsideMatrix {
        /// The entry's row.
        row: u32,
        /// The entry's column.
        column: u32,
        /// The matrix's height.
        rows: usize,
        /// The matrix's width.
        columns: usize,
    },
    /// An operator has only as many eigenpairs as vertices with area.
    #[error("{requested} eigenpairs were asked for, but the surface has only {available} usable vertices")]
    TooManyEigenpairs {
        /// How many were asked for.
        requested: usize,
        /// How many exist.
        available: usize,
    },
    /// A sparse Cholesky factor does not fit in memory or in 32-bit indices.
    #[error("the surface is too large to factor its Laplacian")]
    FactorTooLarge,
    /// A factorisation or an iteration broke down.
    #[error("{0} failed: the surface's proportions are too extreme for 64-bit arithmetic")]
    Numerical(&'static str),
}

impl SurfaceError {
    pub(crate) fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit {
            return Err(Self::TooLarge { what, count, limit });
        }
        Ok(())
    }

    pub(super) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected != found {
            return Err(Self::WrongLength { what, expected, found });
        }
        Ok(())
    }

    pub(super) fn check_vertices(vertices: &[[f64; 3]]) -> Result<(), Self> {
        if vertices.is_empty() {
            return Err(Self::Empty);
        }
        Self::check_limit("vertices", vertices.len(), MAX_VERTICES)?;
        match first_where(vertices.as_flattened(), |coordinate| !is_coordinate(coordinate)) {
            Some(index) => Err(Self::BadCoordinate { vertex: index / 3 }),
            None => Ok(()),
        }
    }
}

pub(super) fn is_in_range(position: &[f64; 3]) -> bool {
    position.iter().copied().all(is_coordinate)
}

fn is_coordinate(number: f64) -> bool {
    number.abs() <= MAX_COORDINATE
}

/// The index of the first bad item. Blocks are scanned without a branch, which lets the loop vectorise.
pub(super) fn first_where<T: Copy + Sync>(items: &[T], is_bad: impl Fn(T) -> bool + Sync) -> Option<usize> {
    let has_bad = |block: &[T]| block.iter().fold(false, |found, &item| found | is_bad(item));
    items.par_chunks(1 << 16).any(has_bad).then(|| items.iter().position(|&item| is_bad(item)))?
}
