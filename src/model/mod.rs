//! The records and values that every other layer speaks in. It imports none of them.

mod definition;
mod draft;
mod error;
mod job;
pub mod limits;
mod log;
mod plan;
mod policy;
mod report;
mod settings;
mod state;
mod step;
mod time;
mod workflow;

pub use definition::*;
pub use draft::*;
pub use error::*;
pub use job::*;
pub use log::*;
pub use plan::*;
pub use policy::*;
pub use report::*;
pub use settings::*;
pub use state::*;
pub use step::*;
pub use time::*;
pub use workflow::*;

pub type WorkflowId = u64;
pub type JobId = u64;
pub type WorkerId = u64;

/// For serde: leaves a field out of the stored JSON while it holds its default.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
