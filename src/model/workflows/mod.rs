//! Workflows and their definitions.

mod checks;
pub mod definition;
pub mod draft;
pub mod patch;
pub mod plan;
pub mod progress;
mod serialized;
pub mod step_options;
pub mod workflow;
