//! How much memory PHP's allocator has handed out, in bytes.

use super::ffi;

pub fn in_use() -> u64 {
    // SAFETY: it reads a counter of this thread's allocator.
    unsafe { ffi::zend_memory_usage(false) as u64 }
}

pub fn peak() -> u64 {
    // SAFETY: it reads a counter of this thread's allocator.
    unsafe { ffi::zend_memory_peak_usage(true) as u64 }
}
