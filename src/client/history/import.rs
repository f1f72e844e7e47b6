//! Turns timeline events back into log rows, which store only what changed.

use crate::model::{Entry, Json, Logged, State, Time};
use crate::store::tables::history::Subject;

/// Imports the events of one workflow or machine, which it must be given in order.
pub struct Importer {
    subject: Subject,
    /// The state that the rows so far rebuild.
    state: Option<State>,
    /// The JSON that `state` was last parsed from. Events repeat it, and comparing is faster than parsing.
    text: Option<Json>,
}

impl Importer {
    pub fn new(subject: Subject) -> Self {
        Self { subject, state: None, text: None }
    }

    fn entry(&self, event: Logged, at: Time) -> Entry {
        match self.subject {
            Subject::Workflow(id) => Entry { event, workflow: Some(id), at, ..Entry::default() },
            Subject::Machine(id) => Entry { event, machine: Some(id), at, ..Entry::default() },
        }
    }

    fn state_under(&self, event: &State, key: &str) -> Option<State> {
        let is_same = self.text.as_ref().zip(event.get(key)).is_some_and(|(known, text)| known.get() == text.get());
        if is_same { self.state.clone() } else { event.child(key) }
    }

    /// Turns a timeline event into a row.
    /// The timeline later shows the event unchanged, with its own `id` if it has one.
    pub fn event(&mut self, mut event: State, otherwise_at: Time) -> Entry {
        let at = event.read::<String>("created_at").and_then(|time| Time::parse(&time)).unwrap_or(otherwise_at);
        let mut entry = Entry { step: event.read("step_index"), ..self.entry(Logged::Explicit, at) };
        ["workflow_id", "machine_id", "created_at"].iter().for_each(|key| event.remove(key));
        if let Some(message) = event.child("error").and_then(|error| error.get("message").cloned()) {
            event = event.with("error_message", &message);
        }
        let known = self.state.clone();
        let is_known = |state: Option<State>| state.is_some() && state == known;
        if is_known(self.state_under(&event, "state_before")) {
            event.remove("state_before");
        }
        match self.state_under(&event, "input") {
            input if is_known(input.clone()) && entry.workflow.is_some() => event.remove("input"),
            Some(mut input) if is_known(self.state_under(&input, "state")) => {
                event.remove("input");
                input.remove("state");
                event = event.with(Entry::INPUT_BESIDE_STATE, &input);
            }
            _ => {}
        }
        if let Some(after) = self.state_under(&event, "state_after") {
            self.text = event.get("state_after").cloned();
            event.remove("state_after");
            self.lead_to(after, &mut entry);
        }
        Entry { notes: Some(event), ..entry }
    }

    /// Makes a row that shows no event, and holds the state that later events build on.
    pub fn checkpoint(&mut self, state: &State, at: Time) -> Entry {
        (self.state, self.text) = (Some(state.clone()), None);
        Entry { snapshot: self.state.clone(), ..self.entry(Logged::Checkpoint, at) }
    }

    fn lead_to(&mut self, after: State, entry: &mut Entry) {
        let before = self.state.replace(after.clone());
        if let Some(mut rebuilt) = before {
            entry.pruned = rebuilt.keys().filter(|key| after.get(key).is_none()).cloned().collect();
            (entry.output, entry.merged) = (Some(after.changes_from(&rebuilt)), true);
            entry.apply_to(&mut rebuilt);
            if rebuilt == after {
                return;
            }
        }
        (entry.output, entry.pruned, entry.snapshot) = (None, Vec::new(), Some(after));
    }
}
