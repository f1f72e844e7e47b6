//! The hash under which a key is stored.

use sha2::{Digest, Sha256};

/// A hash, since no collation compares exactly as keys must.
#[derive(Clone)]
pub struct Key(pub String);

/// What can have an idempotency key. Each kind has keys of its own.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Keyed {
    Workflow,
    Machine,
}

impl Key {
    pub fn of(text: &str) -> Self {
        Self(hex::encode(Sha256::digest(text)))
    }

    pub fn idempotent(kind: Keyed, key: &str) -> Self {
        Self::of(&format!("{kind}={key}"))
    }

    /// In format 1, idempotency keys ignored letter case.
    pub(super) fn idempotent_in_format_1(kind: Keyed, key: &str) -> Self {
        Self::of(&format!("{kind}:{}", key.to_lowercase()))
    }

    /// What a job shares with its twins, in whatever order their payloads have their keys.
    pub fn unique_job(handler: &str, payload: &str) -> Self {
        let sorted = serde_json::from_str(payload).map(|mut value: serde_json::Value| {
            value.sort_all_objects();
            value.to_string()
        });
        Self::unique_job_in_format_1(handler, sorted.as_deref().unwrap_or(payload))
    }

    /// In format 1, the payload counted as it was written.
    pub fn unique_job_in_format_1(handler: &str, payload: &str) -> Self {
        Self::of(&format!("job:{handler}\0{payload}"))
    }

    pub(super) fn literal(&self) -> String {
        format!("X'{}'", hex::encode(hex::decode(&self.0).unwrap_or_default()))
    }
}
