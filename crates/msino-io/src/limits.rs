//! The largest inputs that are read. Anything past these is refused before memory is spent on it.

/// Bytes in a file, before and after decompression. A NetCDF file that is not gzipped may be larger.
pub const MAX_BYTES: usize = u32::MAX as usize;

/// Faces in a mesh, cells in a grid, or rows in an array.
pub const MAX_ELEMENTS: usize = 1 << 25;

/// Columns in a table, or arrays in a file of per-vertex values.
pub const MAX_COLUMNS: usize = 10_000;

/// Coordinates `x1`..`xn` of a point.
pub const MAX_COORDINATES: usize = 64;

/// Numbers in the Hessians of a table: samples × dimension² × values.
pub const MAX_HESSIAN_NUMBERS: usize = 1 << 29;

/// Bytes that compressed data may always expand to.
pub const FREE_EXPANSION: usize = 64 << 20;

/// Further bytes that each compressed byte may expand to.
pub const MAX_EXPANSION_RATIO: usize = 100;

/// Refuses a header's count of vertices, faces or values if it is past the limit.
pub(crate) fn check_count(count: usize, what: &str) -> crate::Result<usize> {
    if count > MAX_ELEMENTS {
        let message = format!("the header claims {count} {what}; the limit is {MAX_ELEMENTS}");
        return Err(crate::Error::limit(message));
    }
    Ok(count)
}

/// Refuses more columns than the limit.
pub(crate) fn check_columns(count: usize) -> crate::Result<()> {
    if count > MAX_COLUMNS {
        let message = format!("there are {count} columns; the limit is {MAX_COLUMNS}");
        return Err(crate::Error::limit(message));
    }
    Ok(())
}

/// The most bytes that `compressed` bytes may expand to.
pub(crate) fn allowed_expansion(compressed: usize) -> usize {
    compressed.saturating_mul(MAX_EXPANSION_RATIO).saturating_add(FREE_EXPANSION).min(MAX_BYTES)
}

/// Refuses data that grows from `compressed` to `expanded` bytes as no real data does.
pub(crate) fn check_expansion(compressed: usize, expanded: usize) -> crate::Result<()> {
    if expanded > allowed_expansion(compressed) {
        return Err(crate::Error::limit(format!(
            "the data expands past the limit of {} MiB plus {MAX_EXPANSION_RATIO} times its \
             stored size, and 4 GiB in all",
            FREE_EXPANSION >> 20
        )));
    }
    Ok(())
}
