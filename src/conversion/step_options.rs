//! Reads the job options of a serialized step of Queuety 0.22. As in 0.22, an invalid option is ignored.

use serde_json::{Map, Value, json};

use crate::model::{Overrides, Policy, Span, State, limits};

/// Each key of a `config()`, and the array that a step may nest it in.
const OPTIONS: [(&str, &str); 6] = [
    ("max_attempts", "retry"),
    ("backoff", "retry"),
    ("rate_limit", "resources"),
    ("concurrency_group", "resources"),
    ("concurrency_limit", "resources"),
    ("cost_units", "resources"),
];

pub fn overrides(step: &Map<String, Value>) -> Overrides {
    let at = |path: &[&str]| {
        let (key, inner) = path.split_first()?;
        inner.iter().try_fold(step.get(*key)?, |value, key| value.get(key)).filter(|value| !value.is_null())
    };
    // An option is looked up in the step itself, and then in its `config`.
    let option = |key: &str| at(&[key]).or(at(&["config", key]));
    let grouped =
        OPTIONS.map(|(key, group)| (key, at(&[key]).or(at(&[group, key])).or(at(&["config", group, key])).cloned()));
    let timeout = at(&["timeout_seconds"]).or(option("timeout")).map(seconds).filter(|&seconds| seconds > 0);
    let others = [("queue", option("queue").cloned()), ("timeout", timeout.map(Value::from))];
    let delay = at(&["job_delay_seconds"]).or(at(&["job_delay"])).or(option("delay"));
    Overrides {
        policy: policy(grouped.into_iter().chain(others).filter_map(|(key, value)| Some((key, value?)))),
        priority: option("priority").and_then(priority),
        delay_seconds: delay.map_or(0, seconds),
        payload: payload(step.get("payload")),
    }
}

/// A step's or hook's payload, if it is a non-empty array or object.
pub fn payload(value: Option<&Value>) -> Option<Value> {
    value
        .filter(|value| (value.is_array() || value.is_object()) && **value != json!([]) && **value != json!({}))
        .cloned()
}

fn policy<'a>(options: impl Iterator<Item = (&'a str, Value)>) -> Policy {
    let mut config = State::default();
    for (key, mut value) in options {
        if let Some((most, window)) = value.get("max_executions").zip(value.get("window_seconds")) {
            value = json!([most, window]);
        }
        if Policy::from_config(&State::of(key, &value)).is_ok() {
            config = config.with(key, &value);
        }
    }
    Policy::from_config(&config).unwrap_or_default()
}

fn priority(value: &Value) -> Option<u8> {
    let named = ["low", "normal", "high", "urgent"].iter().position(|name| value.as_str().map(str::trim) == Some(name));
    limits::priority(value.as_i64().or(named.map(|rank| rank as i64))?).ok()
}

/// A number of seconds, or an array of `seconds`, `minutes`, `hours` and `days`.
fn seconds(value: &Value) -> u64 {
    let part = |name: &str| value[name].as_i64().unwrap_or(0);
    let parts = Span { seconds: part("seconds"), minutes: part("minutes"), hours: part("hours"), days: part("days") };
    value.as_i64().map_or(parts, Span::of_seconds).delay("duration").unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::conversion::read_definition;
    use crate::model::{Definition, json};

    #[test]
    fn each_spelling_is_read_and_what_comes_out_reads_as_itself() {
        let branch = json!({
            "class": "Own", "priority": "urgent", "payload": { "b": 2 }, "delay": { "minutes": 2, "seconds": 1 },
            "retry": { "backoff": "never" }, "resources": { "rate_limit": { "max_executions": 4, "window_seconds": 9 } },
        });
        let step = json!({
            "type": "parallel", "branches": ["Plain", branch], "payload": { "a": 1 },
            "config": { "queue": "slow", "timeout": 30, "retry": { "max_attempts": 5 } },
        });
        let definition = read_definition(json!({ "steps": [step, "Bare"] })).unwrap();

        let policy = json!({ "queue": "slow", "max_attempts": 5, "timeout": 30 });
        let mut limited = policy.clone();
        limited["limits"] = json!({ "rate": { "most": 4, "seconds": 9 } });
        let expected = json!([
            { "policy": policy, "payload": { "a": 1 } },
            { "policy": limited, "priority": 3, "delay_seconds": 121, "payload": { "a": 1, "b": 2 } },
        ]);
        assert_eq!(json!(definition.steps[0].overrides), expected);
        assert!(definition.steps[1].overrides.is_empty());
        assert_eq!(read_definition(json!(definition)).as_ref(), Ok(&definition));
        assert_eq!(serde_json::from_str::<Definition>(json(&definition).get()).unwrap(), definition);
    }
}
