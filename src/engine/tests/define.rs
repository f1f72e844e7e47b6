//! Shorthand for serialized definitions.

use serde_json::{Value, json};

use crate::model::State;

pub trait With {
    /// Adds or replaces fields.
    fn with(self, fields: Value) -> Value;
}

impl With for Value {
    fn with(mut self, fields: Value) -> Value {
        self.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }
}

pub fn state(value: Value) -> State {
    State::parse(&value.to_string()).unwrap()
}

/// Its jobs get one attempt, so that one exception fails a step.
pub fn workflow(steps: impl IntoIterator<Item = Value>) -> Value {
    json!({ "name": "test", "max_attempts": 1, "steps": Vec::from_iter(steps) })
}

/// A deadline, whose handler is `Expired`.
pub fn within(seconds: u64) -> Value {
    json!({ "deadline_seconds": seconds, "deadline_handler": "Expired" })
}

pub fn compensating() -> Value {
    json!({ "compensate_on_failure": true })
}

pub fn undone_by(class: &str) -> Value {
    json!({ "compensation": class })
}

pub fn time_out(seconds: u64, go_to: Option<&str>) -> Value {
    json!({ "time_out": { "seconds": seconds, "go_to": go_to } })
}

/// The step has its class's name.
pub fn then(class: &str) -> Value {
    json!({ "class": class, "name": class })
}

/// A step whose compensation is `Undo` and its class.
pub fn undoable(class: &str) -> Value {
    then(class).with(undone_by(&format!("Undo{class}")))
}

pub fn delay(seconds: u64) -> Value {
    json!({ "type": "delay", "delay_seconds": seconds })
}

pub fn parallel(handlers: &[&str]) -> Value {
    json!({ "type": "parallel", "handlers": handlers })
}

/// Runs `Item` on `items`, into `results`.
pub fn for_each() -> Value {
    json!({ "type": "for_each", "items_key": "items", "class": "Item", "result_key": "results" })
}

/// Goes back while `again` is true.
pub fn repeat(target: &str) -> Value {
    json!({ "type": "repeat", "repeat_mode": "while", "target_step": target, "state_key": "again", "expected": true })
}

pub fn wait_for_signals(names: &[&str]) -> Value {
    json!({ "type": "wait_for_signal", "signal_names": names })
}

pub fn decision() -> Value {
    wait_for_signals(&["yes", "no"])
        .with(json!({ "wait_mode": "any", "human_wait": "decision", "result_key": "review" }))
}

/// Waits for the workflows under `peers`.
pub fn wait_for_peers() -> Value {
    json!({ "type": "wait_for_workflows", "workflow_id_key": "peers" })
}

pub fn run_workflow(child: Value) -> Value {
    json!({ "type": "run_workflow", "workflow_name": "child", "workflow_definition": child })
}

/// Starts one for each of `items`, as the group `team`.
pub fn start_workflows(child: Value) -> Value {
    json!({
        "type": "start_workflows", "items_key": "items", "result_key": "started", "payload_key": "item",
        "inherit_state": true, "group_key": "team", "workflow_definition": child,
    })
}

pub fn wait_for_team() -> Value {
    json!({ "type": "wait_for_workflows", "workflow_group_key": "team" })
}
