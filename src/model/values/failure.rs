//! Why an attempt or a workflow failed.

use serde::{Deserialize, Serialize};

use super::limits;

pub const TIMEOUT_EXCEPTION: &str = "Queuety\\Exceptions\\TimeoutException";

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

    pub fn timeout(seconds: u64) -> Self {
        let message = format!("The job timed out after {seconds} s. Split its work, or raise its timeout.");
        Self { message, class: Some(TIMEOUT_EXCEPTION.into()), trace: None }
    }
}
