//! Converts the events of workflows and machines into log rows that store only what changed.

use std::collections::HashMap;

use super::chunk::Chunk;
use crate::client::history::{Importer, Subject};
use crate::model::{Result, State};
use crate::store::legacy::events::{self, OldEvent};
use crate::store::tables::logs;

pub fn of_workflows(chunk: &mut Chunk) -> Result<()> {
    let events = events::of_workflows(chunk.store, &chunk.slice)?;
    import(chunk, Subject::Workflow, events)
}

pub fn of_machines(chunk: &mut Chunk) -> Result<()> {
    let events = events::of_machines(chunk.store, &chunk.slice)?;
    import(chunk, Subject::Machine, events)
}

fn import(chunk: &mut Chunk, subject: fn(u64) -> Subject, events: Vec<OldEvent>) -> Result<()> {
    // An importer knows nothing of earlier chunks, so each subject's first event in a chunk holds its whole state.
    let mut importers = HashMap::new();
    let entries = events.into_iter().map(|OldEvent { subject_id, fields, at }| {
        importers.entry(subject_id).or_insert_with(|| Importer::new(subject(subject_id))).event(fields, at)
    });
    logs::insert(chunk.store, &entries.collect::<Vec<_>>())
}

/// Stores a snapshot of each state, for later events to build on.
pub fn checkpoints<'a>(chunk: &mut Chunk, states: impl Iterator<Item = (Subject, &'a State)>) -> Result<()> {
    let now = chunk.store.now();
    let entries: Vec<_> = states.map(|(subject, state)| Importer::new(subject).checkpoint(state, now)).collect();
    logs::insert(chunk.store, &entries)
}
