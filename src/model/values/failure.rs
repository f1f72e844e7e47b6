//! Why an attempt or a workflow failed.

use serde::{Deserialize, Serialize};

use super::limits;

pub const TIMEOUT_EXCEPTION: &str = "Queuety\\Exceptions\\TimeoutException";

/// Follows the name of a class that does not exist.
const NOT_LOADED: &str = "does not exist, or can't be loaded";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub class: Option<String>,
    pub trace: Option<String>,
}

impl Failure {
    pub fn new(message: impl AsRef<[u8]>) -> Self {
        Self { message: limits::error_text(message.as_ref()), class: None, trace: None }
    }

    pub fn missing_class(name: &str) -> String {
        format!("The class {name} {NOT_LOADED}.")
    }

    /// Whether an error comes down to a class that is missing, by our message or by PHP's own. It goes by the text,
    /// since that is all that an item passes to its step, or a child to its parent.
    pub fn is_missing_class(message: &str) -> bool {
        let is_phps = |kind| message.split_once(kind).is_some_and(|(_, rest): (_, &str)| rest.contains("\" not found"));
        message.contains(NOT_LOADED) || ["Class \"", "Interface \"", "Trait \""].into_iter().any(is_phps)
    }

    pub fn timeout(seconds: u64) -> Self {
        let message = format!("The job timed out after {seconds} s. Split its work, or raise its timeout.");
        Self { message, class: Some(TIMEOUT_EXCEPTION.into()), trace: None }
    }
}
