//! Workflows and their definitions.

mod checks;
pub mod definition;
pub mod draft;
pub mod patch;
pub mod plan;
pub mod progress;
pub mod step;
pub mod workflow;
