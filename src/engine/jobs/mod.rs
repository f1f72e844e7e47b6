//! Decisions about jobs that need no workflow: options, retries, gates, batches and schedules.

pub mod batch;
pub mod gates;
pub mod options;
pub mod retry;
pub mod schedule;
pub mod standalone;
