//! Deleting what is old, one bounded chunk at a time, and sparing what unfinished work depends on.

mod definitions;
mod needed;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use itertools::Itertools;

use self::needed::needed_workflows;
use super::CHUNK;
use super::jobs::manage;
use crate::model::{Error, Fault, Result, Settings, Status, Time, WorkflowId};
use crate::store::retention::{self as rows, Ended, LogPlace};
use crate::store::tables::{gates, keys, machines, webhooks};
use crate::store::{Key, Keyed, Store, receipts};

/// How long a webhook delivery may wait before it is dropped, as happens where no worker has WordPress.
const DELIVERY_AGE: Duration = Duration::from_hours(3 * 24);
/// How long an action may wait for a process that listens to it.
const ACTION_AGE: Duration = Duration::from_hours(3 * 24);
/// The most log entries that one transaction deletes. A single workflow with more is still deleted in one.
const ENTRIES_AT_ONCE: usize = 8 * CHUNK;

/// A clean-up task. Each call does one chunk of work, and returns whether more is left.
type Chore<'a> = Box<dyn FnMut(&mut Store) -> Result<bool> + 'a>;

/// One pass over all tables. After each round of chunks, `go_on` is told how long it took.
pub fn apply(store: &mut Store, settings: &Settings, go_on: impl FnMut(Duration) -> bool) -> Result<()> {
    let now = store.run_once(|store| Ok(store.now()))?;
    if !rows::take_turn(store) {
        return Ok(());
    }
    let result = take_turns(store, chores(now, settings), go_on);
    // The lock also ends with the connection.
    let _ = store.run_once(rows::end_turn);
    result
}

/// Runs the chores in rotation, a chunk each, so that a long backlog or an error in one table does not let
/// another table grow.
fn take_turns(store: &mut Store, mut chores: Vec<Chore>, mut go_on: impl FnMut(Duration) -> bool) -> Result<()> {
    let mut result = Ok(());
    loop {
        let started = Instant::now();
        chores.retain_mut(|chore| store.run_once(chore).map_err(|error| result = Err(error)).unwrap_or(false));
        if chores.is_empty() || result.as_ref().is_err_and(is_outage) || !go_on(started.elapsed()) {
            return result;
        }
    }
}

fn is_outage(error: &Error) -> bool {
    error.fault() == Some(Fault::Unavailable)
}

fn chores<'a>(now: Time, settings: &Settings) -> Vec<Chore<'a>> {
    let cutoff = now - settings.job_retention;
    let mut chores = vec![
        walk(move |store, after| old_jobs(store, after, cutoff)),
        walk(move |store, after| old_batches(store, after, cutoff)),
        walk(move |store, after| old_bookkeeping(store, after, cutoff)),
        walk(orphaned_chunks),
        walk(move |store, after| old_actions(store, after, now - ACTION_AGE)),
        Box::new(move |store| {
            let spent = receipts::delete_old(store, CHUNK)?.max(gates::tidy(store, CHUNK)?);
            Ok(spent.max(webhooks::expire(store, now - DELIVERY_AGE, CHUNK)?) == CHUNK as u64)
        }),
    ];
    if let Some(age) = settings.workflow_retention {
        let mut needed = None;
        chores.push(walk(move |store, after| old_workflows(store, after, now - age, &mut needed)));
        chores.push(walk(move |store, after| old_machines(store, after, now - age)));
        let mut sweep = definitions::Sweep::new();
        chores.push(Box::new(move |store| sweep.step(store)));
    }
    if let Some(age) = settings.log_retention {
        chores.push(walk(move |store, after| Ok(old_logs(store, after, now - age)?.0)));
    }
    chores
}

/// Makes a chore that walks a table. `step` returns where to continue, or `None` at the end.
fn walk<'a, P: Copy + Default + 'a>(mut step: impl FnMut(&mut Store, P) -> Result<Option<P>> + 'a) -> Chore<'a> {
    let mut after = P::default();
    Box::new(move |store| Ok(step(store, after)?.map(|last| after = last).is_some()))
}

/// The last row of a range, or `None` if the range is short because the table has ended.
fn last_of_full<T>(range: &[T]) -> Option<&T> {
    range.last().filter(|_| range.len() == CHUNK)
}

fn flagged(range: &[(u64, bool)]) -> impl Iterator<Item = u64> {
    range.iter().filter(|(_, flag)| *flag).map(|(id, _)| *id)
}

/// Deletes a chunk of old completed jobs. The engine never reads a completed job again, so none needs to be kept.
fn old_jobs(store: &mut Store, after: u64, cutoff: Time) -> Result<Option<u64>> {
    let range = manage::purge_next(store, after, cutoff)?;
    Ok(range.last.filter(|_| range.began_before || !range.old.is_empty()))
}

/// Deletes a chunk of old batches.
/// One with a buried job is kept, since a retry must count the job in it, or find it cancelled.
fn old_batches(store: &mut Store, after: u64, cutoff: Time) -> Result<Option<u64>> {
    let range = rows::finished_batches(store, after, cutoff, CHUNK)?;
    if !range.is_empty() {
        let awaited = rows::batches_awaited(store)?;
        rows::delete_batches(store, &flagged(&range).filter(|id| !awaited.contains(id)).collect_vec())?;
    }
    Ok(last_of_full(&range).map(|(id, _)| *id))
}

fn old_machines(store: &mut Store, after: u64, cutoff: Time) -> Result<Option<u64>> {
    store.db.begin()?;
    let old = machines::lock_ended(store, after, cutoff, CHUNK / 10)?;
    for (id, key) in &old {
        key.iter().try_for_each(|key| keys::free(store, &Key::idempotent(Keyed::Machine, key), *id))?;
    }
    machines::delete(store, &old.iter().map(|(id, _)| *id).collect_vec())?;
    store.db.commit().map(|()| old.last().map(|(id, _)| *id))
}

/// Deletes a chunk of old pending actions. Ids rise with time, so the walk ends at the first that is not old.
fn old_actions(store: &mut Store, after: u64, cutoff: Time) -> Result<Option<u64>> {
    let range = rows::actions_after(store, after, cutoff, CHUNK)?;
    rows::delete_actions(store, &flagged(&range).collect_vec())?;
    Ok(last_of_full(&range).filter(|(_, is_old)| *is_old).map(|(id, _)| *id))
}

fn orphaned_chunks(store: &mut Store, after: u64) -> Result<Option<u64>> {
    let range = rows::with_chunks(store, after, CHUNK)?;
    // Delete for a few jobs at a time, since one stream can be long.
    flagged(&range).collect_vec().chunks(20).try_for_each(|jobs| rows::delete_chunks(store, jobs).map(drop))?;
    Ok(last_of_full(&range).map(|(id, _)| *id))
}

/// Those of these workflows that ended by the cutoff, and whose clean-up has ended too.
fn finished(store: &mut Store, ids: &[WorkflowId], cutoff: Time, lock: bool) -> Result<Vec<Ended>> {
    let mut ended = rows::ended(store, ids, lock)?;
    ended.retain(|flow| flow.at <= cutoff && !flow.progress.cleanup.is_under_way());
    Ok(ended)
}

/// Locks these workflows, and runs `delete` in that transaction on those that are still finished.
fn with_locked<T>(
    store: &mut Store,
    ids: &[WorkflowId],
    cutoff: Time,
    delete: impl FnOnce(&mut Store, Vec<Ended>) -> Result<T>,
) -> Result<T> {
    store.db.begin()?;
    let flows = finished(store, ids, cutoff, true)?;
    let result = delete(store, flows)?;
    store.db.commit().map(|()| result)
}

fn ids_of(flows: &[Ended]) -> Vec<WorkflowId> {
    flows.iter().map(|flow| flow.id).collect()
}

/// Deletes the tallies, item results and watches of old workflows.
/// A failed workflow keeps them, for a retry or a cancel.
fn old_bookkeeping(store: &mut Store, after: WorkflowId, cutoff: Time) -> Result<Option<WorkflowId>> {
    let range = rows::with_bookkeeping(store, after, CHUNK)?;
    let starts = rows::starts(store, &range)?;
    let over =
        |flows: Vec<Ended>| flows.iter().filter(|flow| flow.status != Status::Failed).map(|flow| flow.id).collect_vec();
    let old = over(finished(store, &range, cutoff, false)?);
    for part in old.chunks(CHUNK / 10) {
        with_locked(store, part, cutoff, |store, flows| rows::delete_bookkeeping(store, &over(flows)))?;
    }
    Ok(last_of_full(&range).copied().filter(|_| !old.is_empty() || starts.values().any(|&start| start <= cutoff)))
}

/// The longest prefix of `ids` whose log entries fit into one transaction, and at least one workflow.
fn fitting<'a>(ids: &'a [WorkflowId], histories: &HashMap<WorkflowId, (usize, Time)>) -> &'a [WorkflowId] {
    let mut entries = 0;
    let fit = ids.iter().take_while(|id| {
        entries += histories.get(id).map_or(1, |(count, _)| *count);
        entries <= ENTRIES_AT_ONCE
    });
    &ids[..fit.count().max(1).min(ids.len())]
}

/// Deletes a chunk of old log entries, and returns where to continue and how many were deleted. A workflow's history is
/// rebuilt from its snapshots, so it is deleted whole, once the workflow has finished and its last entry is old.
pub(super) fn old_logs(store: &mut Store, after: LogPlace, cutoff: Time) -> Result<(Option<LogPlace>, u64)> {
    let range = rows::logs_after(store, after, cutoff, CHUNK)?;
    let owners = range.iter().filter_map(|(_, workflow)| *workflow).unique().collect_vec();
    let existing = rows::starts(store, &owners)?;
    let loose = range.iter().filter(|(_, workflow)| workflow.is_none_or(|id| !existing.contains_key(&id)));
    let mut deleted = rows::delete_entries(store, &loose.map(|((_, id), _)| *id).collect_vec())?;

    let mut old = ids_of(&finished(store, &owners, cutoff, false)?);
    let histories = rows::histories(store, &old)?;
    old.retain(|id| histories.get(id).is_some_and(|(_, last)| *last < cutoff));
    let part = fitting(&old, &histories);
    if !part.is_empty() {
        deleted += with_locked(store, part, cutoff, |store, flows| rows::delete_histories(store, &ids_of(&flows)))?;
    }
    // Continue at the first workflow that did not fit into this transaction.
    let left: HashSet<_> = old[part.len()..].iter().collect();
    let next = match range.iter().find(|(_, workflow)| workflow.is_some_and(|id| left.contains(&id))) {
        Some(&((time, id), _)) if deleted > 0 => Some((time, id - 1)),
        _ => last_of_full(&range).map(|(place, _)| *place),
    };
    Ok((next, deleted))
}

/// Deletes a chunk of old workflows. `needed` is computed once in a pass, and only if there is something to delete.
fn old_workflows(
    store: &mut Store,
    after: WorkflowId,
    cutoff: Time,
    needed: &mut Option<HashSet<WorkflowId>>,
) -> Result<Option<WorkflowId>> {
    let range = rows::workflows_after(store, after, cutoff, CHUNK)?;
    let next = last_of_full(&range).filter(|_| range.iter().any(|&(_, started, ended)| started || ended));
    let ended = range.iter().filter(|(_, _, ended)| *ended).map(|(id, _, _)| *id).collect_vec();
    let mut old = finished(store, &ended, cutoff, false)?;
    if old.is_empty() {
        return Ok(next.map(|(id, _, _)| *id));
    }
    let needed = match needed {
        Some(needed) => needed,
        None => needed.insert(needed_workflows(store, cutoff)?),
    };
    let parents = old.iter().filter_map(|flow| flow.parent).unique().collect_vec();
    let mut staying = rows::starts(store, &parents)?;
    finished(store, &parents, cutoff, false)?.iter().for_each(|parent| _ = staying.remove(&parent.id));
    old.retain(|flow| !needed.contains(&flow.id) && flow.parent.is_none_or(|id| !staying.contains_key(&id)));

    let old = old.iter().map(|flow| flow.id).sorted().collect_vec();
    let part = fitting(&old, &rows::histories(store, &old)?);
    with_locked(store, part, cutoff, |store, flows| {
        for flow in &flows {
            if let Some(key) = &flow.idempotency_key {
                keys::free(store, &Key::idempotent(Keyed::Workflow, key), flow.id)?;
            }
        }
        rows::delete_workflows(store, &ids_of(&flows))
    })?;
    Ok(if part.len() < old.len() { part.last().copied() } else { next.map(|(id, _, _)| *id) })
}
