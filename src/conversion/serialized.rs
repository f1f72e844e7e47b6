//! Reads a serialized definition in any form that Queuety 0.22 accepts. One of ours passes through unchanged.

use serde_json::{Map, Value, json};

use super::step_options::{overrides, payload};
use crate::model::{Definition, Overrides, Result};

type Fields = Map<String, Value>;

/// Reads a definition, without checking it.
pub fn read_definition(mut serialized: Value) -> Result<Definition> {
    respell_definition(&mut serialized);
    Definition::from_serialized(serialized)
}

fn respell_definition(definition: &mut Value) {
    let Some(definition) = definition.as_object_mut() else { return };
    split_hook(definition, "cancel_handler", "cancel_payload");
    split_hook(definition, "deadline_handler", "deadline_payload");
    for list in ["steps", "workflow_steps"] {
        definition.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().for_each(respell_step);
    }
}

fn respell_step(step: &mut Value) {
    if step.is_string() {
        *step = json!({ "class": step });
    }
    // 0.22 puts a nested workflow's fields directly in its parent's step.
    respell_definition(step);
    let Some(step) = step.as_object_mut() else { return };
    for (other, usual) in [("branches", "handlers"), ("condition", "condition_class"), ("reducer", "reducer_class")] {
        if let Some(value) = step.remove(other).filter(|value| !value.is_null()) {
            step.insert(usual.into(), value);
        }
    }
    split_hook(step, "compensation", "compensation_payload");
    split_hook(step, "condition_class", "hook_payload");
    split_hook(step, "reducer_class", "hook_payload");

    let own: Vec<Overrides> = match step.get("handlers").and_then(Value::as_array) {
        Some(branches) => branches.iter().map(|branch| overrides(&branch_within(step, branch))).collect(),
        None => vec![overrides(step)],
    };
    if own.iter().any(|own| *own != Overrides::default()) {
        step.insert("overrides".into(), json!(own));
    }
    step.get_mut("handlers").and_then(Value::as_array_mut).into_iter().flatten().for_each(keep_class);
    step.get_mut("workflow_definition").into_iter().for_each(respell_definition);
}

/// Merges a step's options with one branch's, which override them. Arrays of options are merged one level deep.
fn branch_within(step: &Fields, branch: &Value) -> Fields {
    let inherited = step.iter().filter(|(key, _)| *key != "handlers");
    let mut merged: Fields = inherited.map(|(key, value)| (key.clone(), value.clone())).collect();
    for (key, value) in branch.as_object().into_iter().flatten() {
        let is_group = ["config", "retry", "resources", "payload"].contains(&key.as_str());
        match (merged.get_mut(key), value) {
            (Some(Value::Object(outer)), Value::Object(inner)) if is_group => outer.extend(inner.clone()),
            (Some(_), Value::Array(empty)) if is_group && empty.is_empty() => {}
            _ => drop(merged.insert(key.clone(), value.clone())),
        }
    }
    merged
}

/// Splits a hook that is given as an array, with its `class` and its `payload`, into two fields.
fn split_hook(fields: &mut Fields, hook_key: &str, payload_key: &str) {
    let Some(hook) = fields.get_mut(hook_key) else { return };
    let payload = payload(hook.get("payload").filter(|payload| !payload.is_null()).or(hook.get("config")));
    keep_class(hook);
    fields.extend(payload.map(|payload| (payload_key.into(), payload)));
}

fn keep_class(handler: &mut Value) {
    if let Some(class) = handler.get("class").or(handler.get("handler")) {
        *handler = class.clone();
    }
}
