//! The trace data that a handler attaches to its attempt, to be shown in history.

use serde::Serialize;

use crate::model::{Json, State};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Notes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    #[serde(skip_serializing_if = "State::is_empty")]
    pub context: State,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chunks: Vec<Json>,
    /// How many chunks a streaming step had produced when it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub streamed: Option<usize>,
    /// Why middleware left the job out.
    #[serde(skip)]
    pub skipped: Option<String>,
}

impl Notes {
    const KEY: &str = "_queuety_trace";

    /// Moves the notes that a handler returned out of its output.
    pub fn take_from(&mut self, output: &mut State) {
        let Some(returned) = output.child(Self::KEY) else { return };
        output.remove(Self::KEY);
        self.input = returned.get("input").cloned().or(self.input.take());
        self.output = returned.get("output").cloned().or(self.output.take());
        self.context.extend(&returned.child("context").unwrap_or_default());
        self.artifacts.extend(returned.read::<Vec<Json>>("artifacts").unwrap_or_default());
        self.chunks.extend(returned.read::<Vec<Json>>("chunks").unwrap_or_default());
    }

    pub fn is_empty(&self) -> bool {
        let lists = self.context.is_empty() && self.artifacts.is_empty() && self.chunks.is_empty();
        lists && self.input.is_none() && self.output.is_none() && self.streamed.is_none() && self.skipped.is_none()
    }

    pub fn to_state(&self) -> State {
        State::from_fields(self)
    }
}
