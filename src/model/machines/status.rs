//! The status of a state machine.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MachineStatus {
    /// The current state's action is queued or running.
    #[default]
    Running,
    WaitingEvent,
    Completed,
    Failed,
    Paused,
    Cancelled,
}
