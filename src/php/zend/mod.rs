//! Working with PHP's engine: calls, JSON and exceptions. It knows nothing of jobs.

pub mod exception;
pub mod fail;
pub mod ffi;
pub mod frames;
pub mod invoke;
pub mod json;
pub mod memory;
mod nesting;
pub mod throwable;
