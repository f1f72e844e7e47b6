//! Comparing JSON as PHP would compare the arrays that it stands for.

use serde_json::Value;

/// A PHP array's keys and values, whether it was encoded as a JSON list or an object.
pub fn members(value: &Value) -> Option<Vec<(String, &Value)>> {
    match value {
        Value::Array(list) => Some(list.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()),
        Value::Object(map) => Some(map.iter().map(|(key, value)| (key.clone(), value)).collect()),
        _ => None,
    }
}

/// Whether `actual` has all that `expected` has, at any depth.
pub fn contains(actual: &Value, expected: &Value) -> bool {
    let Some(wanted) = members(expected) else { return actual == expected };
    let member = |key: &str| actual.get(key).or_else(|| actual.get(key.parse::<usize>().ok()?));
    (actual.is_array() || actual.is_object())
        && wanted.iter().all(|(key, expected)| member(key).is_some_and(|actual| contains(actual, expected)))
}

/// Strict equality: `1`, `1.0` and `"1"` all differ.
pub fn same(one: &Value, other: &Value) -> bool {
    contains(one, other) && contains(other, one)
}
