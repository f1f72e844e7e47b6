use super::branches;
use crate::engine::{Counts, Tally, VisitId};
use crate::model::{Result, WorkflowId};
use crate::store::Db;

pub fn set(db: &mut Db, VisitId { workflow, visit }: VisitId, Tally { successes, failures }: Tally) -> Result<()> {
    db.send(format!(
        "INSERT INTO {} VALUES ({workflow}, {visit}, {successes}, {failures}) \
         ON DUPLICATE KEY UPDATE visit = {visit}, successes = {successes}, failures = {failures}",
        db.tables.tallies
    ))
}

/// Goes before a recount, so that whatever the recount can't see yet is taken off afterwards.
pub fn lock(db: &mut Db, workflow: WorkflowId) -> Result<()> {
    db.send(format!("SELECT 1 FROM {} WHERE workflow_id = {workflow} FOR UPDATE", db.tables.tallies))
}

pub fn delete(db: &mut Db, workflow: WorkflowId) -> Result<()> {
    db.send(format!("DELETE FROM {} WHERE workflow_id = {workflow}", db.tables.tallies))
}

/// Returns the visits whose tally has run out.
pub fn count_down(db: &mut Db, counts: Counts) -> Result<Vec<VisitId>> {
    let table = db.tables.tallies.clone();
    let mut tickets = Vec::new();
    for (at, Tally { successes, failures }) in counts.0 {
        let row = format!("workflow_id = {} AND visit = {}", at.workflow, at.visit);
        db.send(format!(
            "UPDATE {table} SET successes = successes - {successes}, failures = failures - {failures} WHERE {row}"
        ))?;
        tickets.push((at, db.queue(format!("SELECT successes, failures FROM {table} WHERE {row}"))?));
    }
    let mut run_out = Vec::new();
    for (at, ticket) in tickets {
        match db.reply(ticket)?.rows.pop().map(|mut row| Tally { successes: row.get(), failures: row.get() }) {
            Some(tally) => run_out.extend(tally.has_run_out().then_some(at)),
            // The step was settled without these results.
            None => branches::forget_visit(db, at)?,
        }
    }
    Ok(run_out)
}
