//! The records and values that every other layer speaks in. It imports none of them.

mod batch;
mod chart;
mod checks;
mod definition;
mod draft;
mod error;
mod gate;
mod job;
pub mod limits;
mod log;
mod machine;
mod notes;
mod notice;
mod patch;
mod plan;
mod policy;
mod progress;
mod report;
mod schedule;
mod settings;
mod span;
mod state;
mod step;
mod time;
mod tree;
mod workflow;

pub use batch::*;
pub use chart::*;
pub use definition::*;
pub use draft::*;
pub use error::*;
pub use gate::*;
pub use job::*;
pub use log::*;
pub use machine::*;
pub use notes::*;
pub use notice::*;
pub use patch::*;
pub use plan::*;
pub use policy::*;
pub use progress::*;
pub use report::*;
pub use schedule::*;
pub use settings::*;
pub use span::*;
pub use state::*;
pub use step::*;
pub use time::*;
pub use tree::*;
pub use workflow::*;

pub type WorkflowId = u64;
pub type JobId = u64;
pub type WorkerId = u64;
pub type BatchId = u64;
pub type MachineId = u64;

/// For serde: leaves a field out of the stored JSON while it holds its default.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
