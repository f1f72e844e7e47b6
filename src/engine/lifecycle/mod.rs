//! What applies to every workflow whatever its steps, from its start to its end.

mod advance;
pub mod attempts;
pub mod budget;
mod cleanup;
mod control;
mod deadline;
mod ending;
pub mod permissions;
mod prune;
pub mod rewind;
