//! The tallies table. A tally counts down the successes and failures that settle a `for_each` or a wait for workflows.

use super::branches;
use crate::engine::{Counts, Tally, VisitId};
use crate::model::{Result, WorkflowId};
use crate::store::{Lock, Store};

pub fn set(
    store: &mut Store,
    VisitId { workflow, visit }: VisitId,
    Tally { successes, failures }: Tally,
) -> Result<()> {
    store.db.send(format!(
        "INSERT INTO {} VALUES ({workflow}, {visit}, {successes}, {failures}) \
         ON DUPLICATE KEY UPDATE visit = {visit}, successes = {successes}, failures = {failures}",
        store.tables.tallies
    ))
}

/// Locks a workflow's tally.
/// Call it before a recount, so that results the recount can't see yet are subtracted afterwards.
pub fn lock(store: &mut Store, workflow: WorkflowId) -> Result<()> {
    store
        .db
        .select(Lock::Update.on(format!("SELECT 1 FROM {} WHERE workflow_id = {workflow}", store.tables.tallies)))
        .map(drop)
}

pub fn delete(store: &mut Store, workflow: WorkflowId) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE workflow_id = {workflow}", store.tables.tallies))
}

/// Subtracts results from tallies, and returns the visits whose tally has run out.
pub fn count_down(store: &mut Store, counts: Counts) -> Result<Vec<VisitId>> {
    let table = &store.tables.tallies;
    let mut tickets = Vec::new();
    for (at, Tally { successes, failures }) in counts.0 {
        let row = format!("workflow_id = {} AND visit = {}", at.workflow, at.visit);
        store.db.send(format!(
            "UPDATE {table} SET successes = successes - {successes}, failures = failures - {failures} WHERE {row}"
        ))?;
        tickets.push((at, store.db.select(format!("SELECT successes, failures FROM {table} WHERE {row}"))?));
    }
    let mut run_out = Vec::new();
    for (at, ticket) in tickets {
        match store.db.reply(ticket)?.rows.pop().map(|mut row| Tally { successes: row.get(), failures: row.get() }) {
            Some(tally) => run_out.extend(tally.has_run_out().then_some(at)),
            // The step has already settled without these results, so delete them.
            None => branches::forget_visit(store, at)?,
        }
    }
    Ok(run_out)
}
