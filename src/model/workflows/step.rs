//! The kinds of step. Their serialized form is what `build_runtime_definition()` returns.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Definition, Policy, WorkflowId, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub kind: StepKind,
    pub name: Arc<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub compensation: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub time_out: Option<TimeOut>,
    /// For each of its handlers in turn. Only a serialized definition has these, or the payloads below.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overrides: Vec<Overrides>,
    /// The last argument of its compensation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub compensation_payload: Option<Value>,
    /// The last argument of its reducer or its condition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hook_payload: Option<Value>,
}

/// What a step says about one handler's jobs. It goes before what the handler's `config()` says.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    Single { class: Arc<str> },
    Parallel { handlers: Vec<Arc<str>> },
    ForEach(ForEach),
    Repeat(Repeat),
    Delay { delay_seconds: u64 },
    WaitForSignal(SignalWait),
    WaitForWorkflows(WorkflowWait),
    RunWorkflow { workflow_name: Arc<str>, workflow_definition: Arc<Definition> },
    StartWorkflows(Start),
}

impl StepKind {
    /// Beginning such a step reads nothing, and can't end it.
    pub fn only_adds_jobs(&self) -> bool {
        matches!(self, Self::Single { .. } | Self::Parallel { .. } | Self::Delay { .. })
    }
}

/// How long a wait may last, and where the workflow goes then. With nowhere to go it fails.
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
    /// One, of a wait.
    Any,
    /// One, of a `for_each`.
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
    /// Where in the state its results go.
    pub fn key(&self, step: &Step) -> Arc<str> {
        self.result_key.clone().unwrap_or_else(|| format!("{}_results", step.name).into())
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
    /// Its first signal approves and its second rejects.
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

/// Names its workflows in one of three ways: by id, by a key of the state, or by a started group.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub items_key: Arc<str>,
    pub result_key: Arc<str>,
    pub payload_key: Arc<str>,
    pub inherit_state: bool,
    pub group_key: Option<Arc<str>>,
    pub workflow_definition: Arc<Definition>,
}

impl Step {
    pub fn new(kind: StepKind, name: Arc<str>) -> Self {
        Self {
            kind,
            name,
            compensation: None,
            time_out: None,
            overrides: Vec::new(),
            compensation_payload: None,
            hook_payload: None,
        }
    }

    /// The items of a `for_each` all have the one handler.
    pub fn overrides_of(&self, branch: u32) -> Option<&Overrides> {
        self.overrides.get(if matches!(self.kind, StepKind::Parallel { .. }) { branch as usize } else { 0 })
    }

    pub fn is_wait(&self) -> bool {
        matches!(self.kind, StepKind::WaitForSignal(_) | StepKind::WaitForWorkflows(_))
    }

    /// The classes whose `config()` applies to this step's jobs.
    pub fn handlers(&self) -> &[Arc<str>] {
        match &self.kind {
            StepKind::Single { class } | StepKind::ForEach(ForEach { class, .. }) => std::slice::from_ref(class),
            StepKind::Parallel { handlers } => handlers,
            _ => &[],
        }
    }

    /// The definition of the workflows that this step creates.
    pub fn child(&self) -> Option<&Arc<Definition>> {
        match &self.kind {
            StepKind::RunWorkflow { workflow_definition, .. }
            | StepKind::StartWorkflows(Start { workflow_definition, .. }) => Some(workflow_definition),
            _ => None,
        }
    }

    pub fn child_mut(&mut self) -> Option<&mut Definition> {
        match &mut self.kind {
            StepKind::RunWorkflow { workflow_definition, .. }
            | StepKind::StartWorkflows(Start { workflow_definition, .. }) => Some(Arc::make_mut(workflow_definition)),
            _ => None,
        }
    }

    /// What logs and history name as this step's handler.
    pub fn label(&self) -> Arc<str> {
        match self.handlers() {
            [class] => class.clone(),
            _ => format!("__queuety_{}", <&str>::from(&self.kind)).into(),
        }
    }
}
