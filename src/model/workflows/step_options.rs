//! What each kind of step is configured with, apart from the definitions of other workflows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Policy, WorkflowId, is_default};

/// The options that a step sets for one handler's jobs. They override the handler's `config()`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Policy,
    #[serde(skip_serializing_if = "is_default")]
    pub priority: Option<u8>,
    #[serde(skip_serializing_if = "is_default")]
    pub delay_seconds: u64,
    /// What `ExecutionContext::payload()` returns to the handler.
    #[serde(skip_serializing_if = "is_default")]
    pub payload: Option<Value>,
}

/// How long a wait may last, and which step the workflow then goes to. Without `go_to`, the workflow fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeOut {
    pub seconds: u64,
    pub go_to: Option<Arc<str>>,
}

/// How many of a step's items, signals or workflows must succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    #[default]
    All,
    /// One is enough. Used by waits.
    Any,
    /// One is enough. Used by `for_each`.
    FirstSuccess,
    Quorum,
}

impl Mode {
    pub fn needed(self, total: usize, quorum: Option<u32>) -> usize {
        match self {
            Self::All => total,
            Self::Any | Self::FirstSuccess => 1,
            Self::Quorum => quorum.map_or(total, |quorum| quorum as usize),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForEach {
    pub items_key: Arc<str>,
    pub class: Arc<str>,
    pub result_key: Option<Arc<str>>,
    #[serde(default)]
    pub mode: Mode,
    pub quorum: Option<u32>,
    pub reducer_class: Option<Arc<str>>,
}

impl ForEach {
    /// The state key under which the step's results are stored.
    pub fn key(&self, step_name: &str) -> Arc<str> {
        self.result_key.clone().unwrap_or_else(|| format!("{step_name}_results").into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RepeatMode {
    While,
    Until,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    pub repeat_mode: RepeatMode,
    pub target_step: Arc<str>,
    pub state_key: Option<Arc<str>>,
    #[serde(default)]
    pub expected: Value,
    pub condition_class: Option<Arc<str>>,
    pub max_iterations: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HumanWait {
    Approval,
    Input,
    /// A wait for either of two signals: the first approves and the second rejects.
    Decision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignalWait {
    pub signal_names: Vec<Arc<str>>,
    #[serde(default)]
    pub wait_mode: Mode,
    pub result_key: Option<Arc<str>>,
    #[serde(default)]
    pub match_payload: Value,
    pub correlation_key: Option<Arc<str>>,
    pub human_wait: Option<HumanWait>,
}

/// A wait for other workflows, which it names by id, by a key of the state, or by a workflow group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkflowWait {
    pub workflow_ids: Option<Vec<WorkflowId>>,
    pub workflow_id_key: Option<Arc<str>>,
    pub workflow_group_key: Option<Arc<str>>,
    pub wait_mode: Mode,
    pub quorum: Option<u32>,
    pub result_key: Option<Arc<str>>,
}
