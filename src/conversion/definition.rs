//! Extracts a workflow's definition from its state, where Queuety 0.22 keeps it under keys that start with `_`.

use serde_json::Value;

use super::read_definition;
use crate::invalid;
use crate::model::{Definition, Result, State};
use crate::store::Store;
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

/// The other keys in which 0.22 keeps its bookkeeping. Any key in neither list came from the caller.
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
    let definition = Value::Object(fields.chain([("name".to_owned(), name.into())]).collect());
    let mut state = stored.clone();
    FIELDS.iter().map(|(key, _)| key).chain(&BOOKKEEPING).for_each(|key| state.remove(key));
    Ok((read_definition(definition)?, state))
}

/// Whether a definition can be stored under its old hash, which callers know it by.
/// 0.22 gives some different definitions the same hash.
pub fn may_keep_hash(store: &mut Store, hash: &str, definition: &str) -> Result<bool> {
    if hash.len() != 64 || hex::decode(hash).is_err() {
        return Ok(false);
    }
    Ok(definition_under(store, hash)?.is_none_or(|stored| *stored == *definition))
}
