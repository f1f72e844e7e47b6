//! The results of a `for_each`'s items, until the step settles.

use std::fmt::Write;

use crate::engine::{BranchResult, VisitId};
use crate::model::{Result, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::Text;

pub fn insert(store: &mut Store, results: &[(VisitId, BranchResult)]) -> Result<()> {
    let (head, now) = (format!("INSERT INTO {}", store.tables.branches), store.now().0);
    store.db.insert(&head, "ON DUPLICATE KEY UPDATE branch = branch", results, |out, (at, ended)| {
        let (Ok(text) | Err(text)) = &ended.result;
        write!(
            out,
            "{},{},{},{},{now},{},{}",
            at.workflow,
            at.visit,
            ended.branch,
            ended.job,
            u8::from(ended.result.is_ok()),
            Text(text)
        )
    })
}

/// A visit's item results, in the order in which the items ended.
pub fn of_visit(store: &mut Store, at: VisitId) -> Result<Vec<BranchResult>> {
    let query = format!(
        "SELECT ended_at, branch, job_id, succeeded, result FROM {} WHERE workflow_id = {} AND visit = {} ORDER BY branch",
        store.tables.branches, at.workflow, at.visit
    );
    let mut results = store.db.rows(query, |mut row| {
        let (ended_at, branch, job, succeeded, text) = (row.get::<i64>(), row.get(), row.get(), row.flag(), row.get());
        (ended_at, BranchResult { branch, job, result: if succeeded { Ok(text) } else { Err(text) } })
    })?;
    results.sort_by_key(|(ended_at, _)| *ended_at);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

pub fn forget_failures(store: &mut Store, at: VisitId) -> Result<()> {
    store.db.send(format!(
        "DELETE FROM {} WHERE workflow_id = {} AND visit = {} AND NOT succeeded",
        store.tables.branches, at.workflow, at.visit
    ))
}

pub fn forget_visit(store: &mut Store, at: VisitId) -> Result<()> {
    store.db.send(format!(
        "DELETE FROM {} WHERE workflow_id = {} AND visit = {}",
        store.tables.branches, at.workflow, at.visit
    ))
}

pub fn forget_workflow(store: &mut Store, workflow: WorkflowId) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE workflow_id = {workflow}", store.tables.branches))
}
