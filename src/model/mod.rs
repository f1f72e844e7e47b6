//! The records and values that all other layers share. This layer imports none of the others.

mod jobs;
mod log;
mod machines;
mod notice;
mod settings;
mod values;
mod workflows;

pub use self::jobs::batch::*;
pub use self::jobs::gate::*;
pub use self::jobs::job::*;
pub use self::jobs::notes::*;
pub use self::jobs::policy::*;
pub use self::jobs::report::*;
pub use self::jobs::schedule::*;
pub use self::log::*;
pub use self::machines::definition::*;
pub use self::machines::machine::*;
pub use self::machines::status::*;
pub use self::notice::*;
pub use self::settings::*;
pub use self::values::error::*;
pub use self::values::failure::*;
pub use self::values::limits;
pub use self::values::queue::*;
pub use self::values::span::*;
pub use self::values::state::*;
pub use self::values::time::*;
pub use self::values::tree::*;
pub use self::workflows::definition::*;
pub use self::workflows::draft::*;
pub use self::workflows::patch::*;
pub use self::workflows::plan::*;
pub use self::workflows::progress::*;
pub use self::workflows::step_options::*;
pub use self::workflows::workflow::*;

/// The extension's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type WorkflowId = u64;
pub type JobId = u64;
pub type WorkerId = u64;
pub type BatchId = u64;
pub type MachineId = u64;

/// For serde: leaves a field out of the stored JSON while it holds its default.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
