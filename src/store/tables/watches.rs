//! Watches: the rows that record which workflows wait for which.

use std::collections::HashSet;
use std::fmt::Write;

use itertools::Itertools;

use crate::engine::{OpenWait, Upstream, VisitId};
use crate::model::{Result, WorkflowId};
use crate::store::{Store, Tables};

pub fn add(store: &mut Store, waiter: VisitId, ids: &[WorkflowId], required: bool) -> Result<()> {
    let head = format!("INSERT INTO {}", store.tables.workflow_dependencies);
    let tail = format!("ON DUPLICATE KEY UPDATE visit = {}", waiter.visit);
    store.db.insert(&head, &tail, ids, |out, id| {
        write!(out, "{id},{},{},{}", waiter.workflow, waiter.visit, u8::from(required))
    })
}

pub fn forget_waiter(store: &mut Store, workflow: WorkflowId) -> Result<()> {
    store.db.send(format!("DELETE FROM {} WHERE workflow_id = {workflow}", store.tables.workflow_dependencies))
}

/// The watches on these workflows, each as the watched workflow, the waiting visit, and whether the wait
/// has no time-out.
pub fn on(store: &mut Store, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId, bool)>> {
    let table = &store.tables.workflow_dependencies;
    let rows = store.db.rows_for_ids(ids, |ids| {
        format!("SELECT dependency_id, workflow_id, visit, required FROM {table} WHERE dependency_id IN ({ids})")
    })?;
    Ok(rows
        .into_iter()
        .map(|mut row| (row.get(), VisitId { workflow: row.get(), visit: row.get() }, row.flag()))
        .collect())
}

pub fn upstream(store: &mut Store, workflow: WorkflowId) -> Result<Upstream> {
    let (mut members, mut newest, mut is_in_cycle) = (HashSet::from([workflow]), vec![workflow], false);
    while !newest.is_empty() {
        let watches = on(store, &newest)?;
        is_in_cycle |= watches.iter().any(|(_, waiter, _)| waiter.workflow == workflow);
        let waiters = watches.into_iter().filter(|(_, _, required)| *required);
        newest = waiters.map(|(_, waiter, _)| waiter.workflow).filter(|id| members.insert(*id)).collect();
    }
    let others = members.iter().copied().filter(|&id| is_in_cycle && id != workflow).sorted().collect_vec();
    Ok(Upstream { waits: open_waits(store, &others)?, members })
}

/// Loads these workflows' open waits. One statement reads a wait's tally and its workflows, so that the two agree.
fn open_waits(store: &mut Store, waiters: &[WorkflowId]) -> Result<Vec<OpenWait>> {
    let Tables { workflow_dependencies, tallies, workflows, .. } = &*store.tables.clone();
    let rows = store.db.rows_for_ids(waiters, |ids| {
        format!(
            "SELECT t.workflow_id, t.visit, GREATEST(t.successes, 0), d.dependency_id FROM {tallies} t \
             STRAIGHT_JOIN {workflow_dependencies} d ON d.workflow_id = t.workflow_id AND d.visit = t.visit \
             STRAIGHT_JOIN {workflows} w ON w.id = d.dependency_id \
             WHERE t.workflow_id IN ({ids}) AND w.status NOT IN ('completed', 'failed', 'cancelled')"
        )
    })?;
    let watched =
        rows.into_iter().map(|mut row| ((VisitId { workflow: row.get(), visit: row.get() }, row.get()), row.get()));
    let waits =
        watched.into_group_map().into_iter().map(|((at, needed), unfinished)| OpenWait { at, needed, unfinished });
    Ok(waits.sorted_by_key(|wait| wait.at).collect())
}
