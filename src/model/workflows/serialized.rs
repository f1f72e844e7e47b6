//! Reading a definition that a caller has kept as an array.

use serde_json::{Value, json};

use crate::model::{Definition, Error, Result};

impl Definition {
    /// Parses a serialized definition that has passed through PHP, in our format or that of Queuety 0.22.
    pub fn from_serialized(mut value: Value) -> Result<Self> {
        normalize(&mut value);
        serde_json::from_value(value).map_err(|error| Error::Invalid(format!("Not a workflow definition: {error}.")))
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
        // Queuety 0.22 stores a nested workflow's fields directly on its parent's step.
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
