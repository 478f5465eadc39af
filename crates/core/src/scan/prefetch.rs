#![allow(unsafe_code)]

/// The processor's own prefetcher stops at each page boundary, and a busy loop then waits.
const AHEAD_BYTES: usize = 2048;

/// Asks for the memory that a forward scan will reach soon after `here`.
#[inline(always)]
pub(crate) fn prefetch_past<T>(here: &T) {
    let ahead = std::ptr::from_ref(here).cast::<i8>().wrapping_add(AHEAD_BYTES);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch of any address neither reads nor faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(ahead);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = ahead;
}
