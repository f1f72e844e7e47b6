//! The documented limits on what callers may store, and the checks that enforce them.

use std::sync::Arc;

use serde_json::Value;

use crate::invalid;
use crate::model::{CALLBACK_QUEUE, Result, State};

pub const NAME_CHARS: usize = 255;
pub const QUEUE_CHARS: usize = 64;
const ATTEMPTS: u32 = 65_535;
pub const STEPS: usize = 100_000;
const WORKFLOW_NESTING: usize = 16;
pub const DATA_NESTING: i64 = 512;
/// The largest payload or state. A smaller `max_allowed_packet` on the server lowers it.
pub const DATA_BYTES: usize = 64 << 20;
const ERROR_BYTES: usize = 16 << 10;
/// 100 years, leap days included.
pub const LONGEST_SECONDS: u64 = 36_525 * 86_400;

fn text(what: &str, value: &str, most: usize) -> Result<Arc<str>> {
    if value.trim().is_empty() {
        invalid!("The {what} must not be empty.");
    }
    let length = value.chars().count();
    if length > most {
        invalid!("The {what} is too long: {length} characters, and the limit is {most}.");
    }
    Ok(value.into())
}

pub fn name(what: &str, value: &str) -> Result<Arc<str>> {
    text(what, value, NAME_CHARS)
}

/// Checks and trims a name that is matched against another, so that surrounding spaces don't count.
pub fn key(what: &str, value: &str) -> Result<Arc<str>> {
    name(what, value.trim())
}

pub fn class(value: &str) -> Result<Arc<str>> {
    key("class name", value.trim().trim_start_matches('\\'))
}

pub fn queue(value: &str) -> Result<Arc<str>> {
    let queue = text("queue name", value.trim(), QUEUE_CHARS)?;
    if queue.contains(',') {
        invalid!("The queue name '{queue}' must not contain a comma, which separates a worker's queues.");
    }
    if queue.to_lowercase().starts_with(CALLBACK_QUEUE) {
        invalid!("Queue names that start with '{CALLBACK_QUEUE}' are reserved.");
    }
    Ok(queue)
}

/// Checks and trims an artifact's key and kind.
pub fn artifact(key: &str, kind: &str) -> Result<(Arc<str>, Arc<str>)> {
    Ok((text("artifact key", key.trim(), 191)?, text("artifact kind", kind.trim(), 32)?))
}

pub fn schedule_name(value: &str) -> Result<Arc<str>> {
    text("schedule's name", value.trim(), 191)
}

pub fn count(what: &str, value: i64, most: u32) -> Result<u32> {
    match u32::try_from(value) {
        Ok(count) if (1..=most).contains(&count) => Ok(count),
        _ => invalid!("{what} must be between 1 and {most}, but is {value}."),
    }
}

pub fn attempts(value: i64) -> Result<u32> {
    count("max_attempts", value, ATTEMPTS)
}

pub fn priority(value: i64) -> Result<u8> {
    match value {
        0..=3 => Ok(value as u8),
        _ => invalid!("The priority must be between 0 and 3, but is {value}."),
    }
}

pub fn steps(count: usize) -> Result<()> {
    if count > STEPS {
        invalid!("A workflow may have {STEPS} steps at most.");
    }
    Ok(())
}

/// Checks how deeply workflows are nested. `depth` includes the outermost workflow.
pub fn nesting(depth: usize) -> Result<()> {
    if depth > WORKFLOW_NESTING {
        invalid!("Workflows may be nested {WORKFLOW_NESTING} deep at most.");
    }
    Ok(())
}

/// Checks the value of a dispatch's `idempotency_key` option. A number, such as an order's id, becomes a string.
pub fn idempotency_key(value: Option<&Value>) -> Result<Option<Arc<str>>> {
    match value {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => key("idempotency key", text).map(Some),
        Some(other) => key("idempotency key", &other.to_string()).map(Some),
    }
}

/// Reads the idempotency key from a dispatch's options. Any other option is refused, so that a misspelt key is not
/// silently ignored.
pub fn key_among(options: &State) -> Result<Option<Arc<str>>> {
    if let Some(option) = options.keys().find(|option| ***option != *"idempotency_key") {
        invalid!("'{option}' is not an option of a dispatch. The only one is 'idempotency_key'.");
    }
    idempotency_key(options.read("idempotency_key").as_ref())
}

/// Checks that JSON fits into one statement, where quotes and backslashes take two bytes.
pub fn data(what: &str, json: &str, most: usize) -> Result<()> {
    if json.len() * 2 <= most {
        return Ok(());
    }
    let size = json.len() + memchr::memchr2_iter(b'\'', b'\\', json.as_bytes()).count();
    if size > most {
        invalid!(
            "The {what} is too large: {size} bytes, and the limit is {most} (64 MiB, or less where max_allowed_packet is)."
        );
    }
    Ok(())
}

pub fn state(what: &str, state: &State, most: usize) -> Result<()> {
    // Encoding and escaping grow a state less than sevenfold, so a small one need not be encoded to be measured.
    if state.size() * 7 <= most { Ok(()) } else { data(what, &state.encode(), most) }
}

/// Makes any error text storable: valid UTF-8, and cut to the limit.
pub fn error_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(ERROR_BYTES)]);
    text[..text.floor_char_boundary(ERROR_BYTES)].to_owned()
}
