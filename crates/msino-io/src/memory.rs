//! Large buffers that are quick to fill.

use std::collections::TryReserveError;

/// Makes room for `additional` more items, in huge pages where they can be had.
pub(crate) fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<(), TryReserveError> {
    buffer.try_reserve_exact(additional)?;
    msino_geometry::prefer_huge_pages(buffer);
    Ok(())
}
