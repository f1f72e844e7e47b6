//! Finding users' handler classes, and reading the options that they declare.

pub mod files;
pub mod job_class;
pub mod policies;
pub mod registry;
