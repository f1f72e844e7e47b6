//! Running a job's PHP, and the workers that do so in this process.

mod attempt;
mod contracts;
mod forked;
pub mod interrupt;
pub mod launch;
pub mod machine_hooks;
pub mod middleware;
pub mod notifications;
pub mod runtime_gates;
mod state_cache;
pub mod streaming;
pub mod worker;
