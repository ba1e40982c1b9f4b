//! Large buffers that are quick to fill.

use std::collections::TryReserveError;

/// Makes room for `additional` more items.
///
/// Faulting in small pages takes longer than parsing, so on Linux this asks for huge ones.
pub(crate) fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<(), TryReserveError> {
    buffer.try_reserve_exact(additional)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let spare = buffer.spare_capacity_mut();
        let (start, size) = (spare.as_mut_ptr().cast::<u8>(), size_of_val(spare));
        let offset = start.align_offset(HUGE_PAGE);
        let length = size.saturating_sub(offset) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range is page-aligned and lies within the buffer's allocation. This
            // advice changes no contents, so it is also harmless if the kernel refuses it.
            unsafe { libc::madvise(start.add(offset).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    Ok(())
}
