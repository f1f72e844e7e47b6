//! A workflow as its builder describes it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checks::check_definition;
use crate::model::{DEFAULT_ATTEMPTS, DEFAULT_QUEUE, Error, Policy, Result, Step, StepKind, Time, is_default};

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
    /// Likewise for the deadline handler.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline_payload: Option<Value>,
    /// Each handler's `config()` at dispatch. Later steps are queued where no PHP can be asked.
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
    /// Reads a serialized definition that has been through PHP, ours or one of Queuety 0.22.
    pub fn from_serialized(mut value: Value) -> Result<Self> {
        normalize(&mut value);
        serde_json::from_value(value).map_err(|error| Error::Invalid(format!("Not a workflow definition: {error}.")))
    }

    pub fn check(&self) -> Result<()> {
        check_definition(self, 1)
    }

    /// Of two steps with one name, the first is the one that jumps lead to.
    pub(super) fn positions(&self) -> HashMap<Arc<str>, u32> {
        self.steps.iter().enumerate().rev().map(|(index, step)| (step.name.clone(), index as u32)).collect()
    }

    pub fn starts_group(&self, group: &str) -> bool {
        self.steps.iter().any(
            |step| matches!(&step.kind, StepKind::StartWorkflows(start) if start.group_key.as_deref() == Some(group)),
        )
    }

    /// Records what each handler class asks for, here and in nested workflows.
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

    /// When a run that starts `now` is due. Of two deadlines the earlier holds.
    pub fn deadline_from(&self, now: Time) -> Option<Time> {
        self.deadline_seconds.map(|seconds| now.plus_seconds(seconds)).into_iter().chain(self.deadline_by).min()
    }

    pub fn has_compensation(&self) -> bool {
        self.steps.iter().any(|step| step.compensation.is_some())
    }
}

fn normalize(definition: &mut Value) {
    let Some(definition) = definition.as_object_mut() else { return };
    // PHP can't tell an empty map from an empty list.
    definition.retain(|_, value| !value.is_null() && *value != json!([]));
    let steps = definition.get_mut("steps").and_then(Value::as_array_mut);
    for (index, step) in steps.into_iter().flatten().enumerate() {
        let Some(step) = step.as_object_mut() else { continue };
        step.entry("type").or_insert("single".into());
        step.entry("name").or_insert(index.to_string().into());
        // Queuety 0.22 spreads a nested workflow over its parent's step.
        if let Some(steps) = step.remove("workflow_steps") {
            let nested = json!({
                "name": step.get("workflow_name"),
                "steps": steps,
                "queue": step.get("workflow_queue"),
                "priority": step.get("workflow_priority"),
                "max_attempts": step.get("workflow_max_attempts"),
            });
            step.entry("workflow_definition").or_insert(nested);
        }
        if let Some(nested) = step.get_mut("workflow_definition") {
            normalize(nested);
        }
    }
}
