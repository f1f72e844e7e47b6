//! Queuety 0.22 keeps a workflow's definition in its state, under keys that start with `_`.

use serde_json::{Map, Value};

use crate::invalid;
use crate::model::{Definition, Result, State};
use crate::store::Db;
use crate::store::legacy::workflows::definition_under;

/// Each reserved key, and what a definition calls it.
const FIELDS: [(&str, &str); 11] = [
    ("_steps", "steps"),
    ("_queue", "queue"),
    ("_priority", "priority"),
    ("_max_attempts", "max_attempts"),
    ("_on_cancel", "cancel_handler"),
    ("_prune_state_after", "prune_after"),
    ("_deadline_seconds", "deadline_seconds"),
    ("_on_deadline", "deadline_handler"),
    ("_definition_version", "definition_version"),
    ("_workflow_budget", "workflow_budget"),
    ("_compensate_on_failure", "compensate_on_failure"),
];

/// The rest of the keys that hold its bookkeeping. Any other key came from the caller.
const BOOKKEEPING: [&str; 14] = [
    "_compensated",
    "_compensation_cause",
    "_compensation_stack",
    "_definition_hash",
    "_for_each_steps",
    "_idempotency_key",
    "_repeat_steps",
    "_started_by_step_index",
    "_started_by_workflow_id",
    "_step_outputs",
    "_wait",
    "_waiting_for_signal",
    "_workflow_counters",
    "_workflow_groups",
];

/// Splits a stored state into the workflow's definition and the state proper. The definition is not checked.
pub fn split_state(name: &str, stored: &State) -> Result<(Definition, State)> {
    if stored.read::<Vec<Value>>("_steps").is_none() {
        invalid!("Its state has no list of steps under '_steps'.");
    }
    let fields = FIELDS.iter().filter_map(|(key, field)| Some(((*field).to_owned(), stored.read(key)?)));
    let mut definition = Value::Object(fields.chain([("name".to_owned(), name.into())]).collect());
    name_classes(&mut definition);
    let mut state = stored.clone();
    FIELDS.iter().map(|(key, _)| key).chain(&BOOKKEEPING).for_each(|key| state.remove(key));
    Ok((Definition::from_serialized(definition)?, state))
}

/// A handler may be spelled as an array with its `class`, and a plain step as its class alone.
fn name_classes(definition: &mut Value) {
    let Some(definition) = definition.as_object_mut() else { return };
    flatten(definition, &["cancel_handler", "deadline_handler"]);
    for list in ["steps", "workflow_steps"] {
        definition.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().for_each(name_classes_of_step);
    }
}

fn name_classes_of_step(step: &mut Value) {
    if step.is_string() {
        *step = serde_json::json!({ "class": step });
    }
    name_classes(step);
    let Some(step) = step.as_object_mut() else { return };
    for (other, usual) in [("branches", "handlers"), ("condition", "condition_class"), ("reducer", "reducer_class")] {
        if let Some(value) = step.remove(other).filter(|value| !value.is_null()) {
            step.insert(usual.into(), value);
        }
    }
    flatten(step, &["compensation", "condition_class", "reducer_class"]);
    step.get_mut("handlers").and_then(Value::as_array_mut).into_iter().flatten().for_each(keep_class);
    step.get_mut("workflow_definition").into_iter().for_each(name_classes);
}

fn flatten(fields: &mut Map<String, Value>, keys: &[&str]) {
    fields.iter_mut().filter(|(key, _)| keys.contains(&key.as_str())).for_each(|(_, value)| keep_class(value));
}

fn keep_class(handler: &mut Value) {
    if let Some(class) = handler.get("class").or(handler.get("handler")) {
        *handler = class.clone();
    }
}

/// Whether a step has settings that only a definition written by hand can give it, and that ours have no place for.
pub fn has_step_options(stored: &State) -> bool {
    fn has_options(step: &Value) -> bool {
        const OPTIONS: [&str; 9] =
            ["payload", "config", "queue", "priority", "max_attempts", "backoff", "retry", "resources", "timeout"];
        let is_set =
            |key: &&str| step.get(key).is_some_and(|value| !value.is_null() && *value != Value::Array(Vec::new()));
        let nested = ["branches", "workflow_steps"].iter().filter_map(|key| step.get(key)?.as_array()).flatten();
        OPTIONS.iter().any(is_set) || nested.chain(step.get("compensation")).any(has_options)
    }
    stored.read::<Vec<Value>>("_steps").is_some_and(|steps| steps.iter().any(has_options))
}

/// Whether a definition can be stored under the hash that callers know it by. 0.22 gives some that differ the same one.
pub fn may_keep_hash(db: &mut Db, hash: &str, definition: &str) -> Result<bool> {
    if hash.len() != 64 || hex::decode(hash).is_err() {
        return Ok(false);
    }
    Ok(definition_under(db, hash)?.is_none_or(|stored| *stored == *definition))
}
