//! A workflow and its steps, as its builder describes them. A step can hold another definition, so they share a file.
//! Their serialized form is what `build_runtime_definition()` returns.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{
    DEFAULT_ATTEMPTS, DEFAULT_QUEUE, ForEach, Overrides, Policy, Repeat, Result, SignalWait, Time, TimeOut,
    WorkflowWait, is_default,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub name: Arc<str>,
    pub steps: Vec<Step>,
    pub queue: Arc<str>,
    pub priority: u8,
    pub max_attempts: u32,
    pub cancel_handler: Option<Arc<str>>,
    pub prune_after: Option<u32>,
    pub deadline_seconds: Option<u64>,
    pub deadline_handler: Option<Arc<str>>,
    pub definition_version: Option<Arc<str>>,
    pub workflow_budget: Budget,
    pub compensate_on_failure: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub deadline_by: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub deadline_warning: Option<Warning>,
    #[serde(skip_serializing_if = "is_default")]
    pub stop_clock_while_waiting: bool,
    /// The last argument of the cancel handler. Only a serialized definition has one.
    #[serde(skip_serializing_if = "is_default")]
    pub cancel_payload: Option<Value>,
    /// The last argument of the deadline handler. Only a serialized definition has one.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline_payload: Option<Value>,
    /// Each handler's `config()` at dispatch. It is stored because later steps are queued where PHP can't be called.
    #[serde(skip_serializing_if = "is_default")]
    pub policies: BTreeMap<Arc<str>, Policy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub handler: Arc<str>,
    pub seconds_before: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    #[serde(skip_serializing_if = "is_default")]
    pub max_transitions: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_for_each_items: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_state_bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_cost_units: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_started_workflows: Option<u64>,
}

impl Budget {
    pub fn is_set(&self) -> bool {
        !is_default(self)
    }
}

impl Default for Definition {
    fn default() -> Self {
        Self {
            name: "".into(),
            steps: Vec::new(),
            queue: DEFAULT_QUEUE.into(),
            priority: 0,
            max_attempts: DEFAULT_ATTEMPTS,
            cancel_handler: None,
            prune_after: None,
            deadline_seconds: None,
            deadline_handler: None,
            definition_version: None,
            workflow_budget: Budget::default(),
            compensate_on_failure: false,
            deadline_by: None,
            deadline_warning: None,
            stop_clock_while_waiting: false,
            cancel_payload: None,
            deadline_payload: None,
            policies: BTreeMap::new(),
        }
    }
}

impl Definition {
    /// Maps each step's name to its index. If two steps share a name, jumps lead to the first.
    pub(super) fn positions(&self) -> HashMap<Arc<str>, u32> {
        self.steps.iter().enumerate().rev().map(|(index, step)| (step.name.clone(), index as u32)).collect()
    }

    pub fn starts_group(&self, group: &str) -> bool {
        self.steps.iter().any(
            |step| matches!(&step.kind, StepKind::StartWorkflows(start) if start.group_key.as_deref() == Some(group)),
        )
    }

    /// Stores the [`Policy`] of each handler class in the definition, and in nested definitions.
    pub fn resolve_policies<E>(
        &mut self,
        policy_of: &mut impl FnMut(&str) -> Result<Option<Policy>, E>,
    ) -> Result<(), E> {
        for step in &mut self.steps {
            for class in step.handlers() {
                match policy_of(class)? {
                    Some(policy) if is_default(&policy) => drop(self.policies.remove(class)),
                    Some(policy) => drop(self.policies.insert(class.clone(), policy)),
                    None => {}
                }
            }
            if let Some(child) = step.child_mut() {
                child.resolve_policies(policy_of)?;
            }
        }
        Ok(())
    }

    /// The deadline of a run that starts `now`. If there is both a relative and an absolute one, the earlier applies.
    pub fn deadline_from(&self, now: Time) -> Option<Time> {
        self.deadline_seconds.map(|seconds| now.plus_seconds(seconds)).into_iter().chain(self.deadline_by).min()
    }

    pub fn has_compensation(&self) -> bool {
        self.steps.iter().any(|step| step.compensation.is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub kind: StepKind,
    pub name: Arc<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub compensation: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub time_out: Option<TimeOut>,
    /// The overrides for each of the step's handlers, in order. Only a serialized definition has these, or the payloads
    /// below.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overrides: Vec<Overrides>,
    /// The last argument of its compensation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub compensation_payload: Option<Value>,
    /// The last argument of its reducer or its condition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hook_payload: Option<Value>,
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
    /// Whether opening this step only queues jobs: it reads nothing from the database, and can't end the step.
    pub fn only_adds_jobs(&self) -> bool {
        matches!(self, Self::Single { .. } | Self::Parallel { .. } | Self::Delay { .. })
    }
}

/// The options of a `start_workflows()` step.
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

    /// The overrides for one branch. All items of a `for_each` share one handler, and so one entry.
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
