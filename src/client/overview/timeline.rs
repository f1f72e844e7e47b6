//! Turns a workflow's log into the time spans that the admin page draws.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{Entry, Failure, JobId, Kind, Logged, Time};

#[derive(Serialize)]
pub struct TimeSpan {
    /// The name of a `Logged` event. `started` and `wait_began` are spans that have no end yet.
    event: String,
    kind: Option<Kind>,
    step: Option<u32>,
    handler: Arc<str>,
    job_id: Option<JobId>,
    attempt: Option<u32>,
    /// How many items of a `for_each` it stands for.
    count: u32,
    began: Time,
    ended: Option<Time>,
    error: Option<String>,
}

/// Turns entries into spans.
/// A step's items with the same outcome make one span, and so do the start and the end of a wait.
pub fn spans(entries: Vec<Entry>) -> Vec<TimeSpan> {
    let mut all: Vec<TimeSpan> = Vec::new();
    let mut open_wait: Option<usize> = None;
    let mut previous = None;
    for entry in entries.into_iter().filter_map(as_ordinary_entry) {
        let (event, at) = (entry.event, entry.at);
        let mut span = TimeSpan::from(entry);
        if span.kind == Some(Kind::Delay) {
            span.began = previous.unwrap_or(at);
        }
        previous = Some(at);
        if !span.kind.is_some_and(Kind::is_callback)
            && let Some(wait) = open_wait.take().and_then(|index| all.get_mut(index))
        {
            wait.ended = Some(at);
            if event == Logged::WaitEnded {
                wait.event = span.event;
                continue;
            }
        }
        let items = all.iter_mut().rev().take_while(|earlier| earlier.is_item_of(span.step));
        match items.filter(|_| span.kind == Some(Kind::Item)).find(|earlier| earlier.event == span.event) {
            Some(items) => items.absorb(span),
            None => all.push(span),
        }
        if event == Logged::WaitBegan {
            open_wait = Some(all.len() - 1);
        }
    }
    all
}

/// Rewrites an entry of converted or replayed history, whose event is in its notes, as an ordinary entry.
/// Returns `None` for events that are not drawn.
fn as_ordinary_entry(entry: Entry) -> Option<Entry> {
    if entry.event != Logged::Explicit {
        return Some(entry);
    }
    let notes = entry.notes.clone()?;
    let (event, kind) = match notes.read::<String>("event")?.as_str() {
        "step_completed" => (Logged::Completed, Some(Kind::Step)),
        "step_failed" => (Logged::Failed, Some(Kind::Step)),
        "workflow_waiting" => (Logged::WaitBegan, None),
        "workflow_resumed" => (Logged::WaitEnded, None),
        _ => return None,
    };
    Some(Entry {
        event,
        kind,
        handler: notes.read("handler").unwrap_or_default(),
        attempt: notes.read("attempt"),
        duration_ms: notes.read("duration_ms"),
        failure: notes.read::<String>("error_message").map(Failure::new),
        ..entry
    })
}

impl From<Entry> for TimeSpan {
    fn from(entry: Entry) -> Self {
        Self {
            began: entry.began(),
            event: entry.event.to_string(),
            kind: entry.kind,
            step: entry.step,
            handler: entry.handler,
            job_id: entry.job,
            attempt: entry.attempt,
            count: 1,
            ended: (!matches!(entry.event, Logged::Started | Logged::WaitBegan)).then_some(entry.at),
            error: entry.failure.map(|failure| failure.message),
        }
    }
}

impl TimeSpan {
    fn is_item_of(&self, step: Option<u32>) -> bool {
        self.kind == Some(Kind::Item) && self.step == step
    }

    fn absorb(&mut self, item: Self) {
        self.count += 1;
        self.began = self.began.min(item.began);
        self.ended = self.ended.max(item.ended);
        (self.job_id, self.attempt, self.error) = (None, None, item.error);
    }
}
