//! Jobs, the options that they run with, and how their attempts end.

pub mod batch;
pub mod gate;
pub mod job;
pub mod notes;
pub mod policy;
pub mod report;
pub mod schedule;
