//! Where a state machine stands.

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
    /// Its state's action is queued or running.
    #[default]
    Running,
    WaitingEvent,
    Completed,
    Failed,
    Paused,
    Cancelled,
}
