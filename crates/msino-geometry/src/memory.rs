//! Advice to the system about large buffers.

/// Asks for huge pages, where the system leaves that to the program. Faulting in a large buffer 4 KiB at a
/// time can take longer than filling it.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let offset = start.align_offset(HUGE_PAGE);
    let length = (buffer.capacity() * size_of::<T>()).saturating_sub(offset) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range is whole pages within the buffer's allocation. This advice changes no
        // contents, so it is also harmless if the kernel refuses it.
        unsafe { libc::madvise(start.add(offset).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

/// Other systems choose for themselves.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_buffer: &mut Vec<T>) {}
