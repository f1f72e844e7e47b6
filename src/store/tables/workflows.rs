//! The workflows table: loading, inserting and updating workflows, and finding those that are due.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::definitions;
use crate::engine::StatusRow;
use crate::model::{
    Error, Parent, Patch, Plan, Position, Progress, Result, State, Status, Time, Workflow, WorkflowId, json,
};
use crate::store::connection::bulk::{Assignments, Inserted};
use crate::store::connection::sql::{At, NEW_WORKFLOW, Opt, Text, second, text_or_null};
use crate::store::{Lock, Row, Store, Ticket};

const FIELDS: &str = "id, name, status, current_step, visit, definition_hash, parent_workflow_id, parent_step_index, idempotency_key, \
    started_at, COALESCE(completed_at, failed_at), deadline_at, deadline_us, alarm_at, error_message, progress, state_version, patch";

/// The condition that a workflow has not ended.
pub const UNFINISHED: &str = "status IN ('running', 'paused', 'waiting_for_signal', 'waiting_for_workflows')";

/// States that the caller holds already, each with its version.
pub type KnownStates = HashMap<WorkflowId, (u64, State)>;

/// Queries for workflows, which can share a round trip with others.
pub struct Fetch(Vec<Ticket>);

pub fn fetch(store: &mut Store, ids: &[WorkflowId], known: &KnownStates, lock: Lock) -> Result<Fetch> {
    let table = &store.tables.workflows;
    let (held, new): (Vec<_>, Vec<_>) = ids.iter().copied().sorted().dedup().partition(|id| known.contains_key(id));
    let query = |state: &str, ids: &str| {
        lock.on(format!("SELECT {FIELDS}, {state} FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids})"))
    };
    let mut tickets = store.db.select_for_ids(&held, |ids| query("NULL", ids))?;
    tickets.extend(store.db.select_for_ids(&new, |ids| query("state", ids))?);
    Ok(Fetch(tickets))
}

impl Fetch {
    pub fn read(self, store: &mut Store, known: &KnownStates) -> Result<Vec<Workflow>> {
        let mut flows = Vec::new();
        for row in store.db.all_rows(self.0)? {
            let (mut flow, state) = read(store, row)?;
            let state = match (state, known.get(&flow.id)) {
                (Some(text), _) => patched(&text, &flow.state),
                (None, Some((version, state))) if *version == flow.at.state_version => Ok(state.clone()),
                (None, _) => {
                    flows.extend(load(store, &[flow.id], Lock::None)?);
                    continue;
                }
            };
            match state {
                Ok(state) => flow.state = state,
                Err(error) => {
                    flow.state = State::default();
                    flow.damage = Some(format!("The stored state of workflow {} is damaged. {error}", flow.id))
                }
            }
            flows.push(flow);
        }
        Ok(flows)
    }
}

pub fn load(store: &mut Store, ids: &[WorkflowId], lock: Lock) -> Result<Vec<Workflow>> {
    let known = KnownStates::new();
    fetch(store, ids, &known, lock)?.read(store, &known)
}

pub fn one(store: &mut Store, id: WorkflowId, lock: Lock) -> Result<Workflow> {
    load(store, &[id], lock)?.pop().ok_or_else(|| Error::unknown_workflow(id))
}

/// A workflow's plan and status, without reading its state.
pub fn plan(store: &mut Store, id: WorkflowId) -> Result<Option<(Arc<Plan>, Status)>> {
    let query = format!("SELECT definition_hash, status FROM {} WHERE id = {id}", store.tables.workflows);
    let Some(mut row) = store.db.row(query)? else { return Ok(None) };
    Ok(definitions::load(store, &row.name())?.map(|plan| (plan, row.get())))
}

pub fn deadline(store: &mut Store, id: WorkflowId) -> Result<Option<Time>> {
    let query = format!(
        "SELECT deadline_at + INTERVAL deadline_us MICROSECOND FROM {} WHERE id = {id}",
        store.tables.workflows
    );
    Ok(store.db.row(query)?.and_then(|mut row| row.time()))
}

fn patched(whole: &str, patch: &State) -> Result<State> {
    let mut state = State::parse(whole)?;
    state.extend(patch);
    Ok(state)
}

/// Reads a workflow's row. The returned workflow's state holds only the patch so far.
/// The JSON of the full state is returned beside it, if the query asked for it.
fn read(store: &mut Store, mut row: Row) -> Result<(Workflow, Option<String>)> {
    let (id, name, status, step, visit) = (row.get(), row.name(), row.get(), row.get(), row.get());
    let plan = definitions::load(store, &row.string().unwrap_or_default())?;
    let parent = row.maybe().zip(row.maybe()).map(|(id, step)| Parent { id, step });
    let (idempotency_key, started_at, ended_at) =
        (row.string().map(Arc::from), row.time().unwrap_or_default(), row.time());
    let (deadline, fraction) = (row.time(), Duration::from_micros(row.get()));
    let (alarm, error) = (row.time(), row.string());
    let progress = row.string().map_or(Some(Progress::default()), |text| serde_json::from_str(&text).ok());
    let (state_version, patch) = (row.get(), row.string().map_or(Ok(State::default()), |text| State::parse(&text)));
    let damage = (plan.is_none() || progress.is_none() || patch.is_err())
        .then(|| format!("The stored definition or progress of workflow {id} is missing or damaged."));
    let patch = patch.unwrap_or_default();
    let at = Position {
        status,
        step,
        visit,
        state_version,
        patch: Patch { keys: patch.keys().cloned().collect(), rewrites: 0 },
        deadline: deadline.map(|deadline| deadline + fraction),
        alarm,
        ended_at,
        error,
        progress: progress.unwrap_or_default(),
    };
    let flow = Workflow {
        id,
        name,
        plan: plan.unwrap_or_default(),
        parent,
        idempotency_key,
        started_at,
        at,
        state: patch,
        damage,
    };
    Ok((flow, row.string()))
}

pub fn progress(at: &Position) -> Opt<Text<String>> {
    text_or_null((at.progress != Progress::default()).then(|| json(&at.progress).get().to_owned()))
}

/// The values of `completed_at`, which also records a cancel, and of `failed_at`.
fn ends(at: &Position) -> (Opt<At>, Opt<At>) {
    let ended = |failed: bool| Opt(at.ended_at.filter(|_| (at.status == Status::Failed) == failed).map(second));
    (ended(false), ended(true))
}

/// Stores new workflows and gives them their ids.
pub fn create(store: &mut Store, flows: &mut [Workflow]) -> Result<()> {
    let inserted = insert(store, flows, false)?;
    flows.iter_mut().zip(store.db.inserted_ids(&inserted)?).for_each(|(flow, id)| flow.id = id);
    Ok(())
}

/// Inserts a workflow without waiting for its id, which `transact_insert` returns after the commit.
pub fn create_unnumbered(store: &mut Store, flow: &Workflow) -> Result<()> {
    insert(store, std::slice::from_ref(flow), false)?;
    store.db.send(format!("SET {NEW_WORKFLOW} = LAST_INSERT_ID()"))
}

/// Stores workflows under the ids that they have.
pub fn restore(store: &mut Store, flows: &[Workflow]) -> Result<()> {
    insert(store, flows, true).map(drop)
}

fn insert(store: &mut Store, flows: &[Workflow], keeps_ids: bool) -> Result<Vec<Inserted>> {
    for flow in flows.iter().unique_by(|flow| &flow.plan.hash) {
        definitions::save(store, &flow.plan)?;
    }
    let head = format!(
        "INSERT INTO {} (id, name, status, current_step, total_steps, visit, definition_hash, parent_workflow_id, parent_step_index, idempotency_key, \
         started_at, completed_at, failed_at, deadline_at, deadline_us, alarm_at, error_message, progress, state_version, state)",
        store.tables.workflows
    );
    store.db.insert_for_ids(&head, flows, |out, flow| {
        write!(out, "{},", Opt(keeps_ids.then_some(flow.id)))?;
        let (at, (completed, failed)) = (&flow.at, ends(&flow.at));
        write!(
            out,
            "{},'{}',{},{},{},'{}',",
            Text(&flow.name),
            at.status,
            at.step,
            flow.plan.steps.len(),
            at.visit,
            flow.plan.hash
        )?;
        write!(out, "{},{},", Opt(flow.parent.map(|parent| parent.id)), Opt(flow.parent.map(|parent| parent.step)))?;
        write!(
            out,
            "{},{},{completed},{failed},",
            text_or_null(flow.idempotency_key.as_ref()),
            second(flow.started_at)
        )?;
        write!(out, "{},{},", Opt(at.deadline.map(second)), at.deadline.map_or(0, |deadline| deadline.fraction()))?;
        write!(
            out,
            "{},{},{},{},{}",
            Opt(at.alarm.map(At)),
            text_or_null(at.error.as_ref()),
            progress(at),
            at.state_version,
            Text(flow.state.encode())
        )
    })
}

/// Writes the columns that differ from what is stored.
pub fn update(store: &mut Store, moved: &[(&Workflow, &Position)]) -> Result<()> {
    let table = &store.tables.workflows;
    store.db.update_rows(table, moved.iter().map(|(flow, stored)| changed_columns(flow, stored)))
}

pub fn changed_columns(flow: &Workflow, stored: &Position) -> Assignments {
    let at = &flow.at;
    let mut columns = vec![("current_step", at.step.to_string()), ("visit", at.visit.to_string())];
    if at.status != stored.status || at.ended_at != stored.ended_at || at.error != stored.error {
        let (completed, failed) = ends(at);
        columns.extend([
            ("status", format!("'{}'", at.status)),
            ("completed_at", completed.to_string()),
            ("failed_at", failed.to_string()),
        ]);
        columns.push(("error_message", text_or_null(at.error.as_ref()).to_string()));
    }
    if at.deadline != stored.deadline {
        columns.push(("deadline_at", Opt(at.deadline.map(second)).to_string()));
        columns.push(("deadline_us", at.deadline.map_or(0, |deadline| deadline.fraction()).to_string()));
    }
    if at.alarm != stored.alarm {
        columns.push(("alarm_at", Opt(at.alarm.map(At)).to_string()));
    }
    if at.progress != stored.progress {
        columns.push(("progress", progress(at).to_string()));
    }
    if at.state_version != stored.state_version {
        let patch = (!at.patch.keys.is_empty()).then(|| at.patch.of(&flow.state).encode());
        columns.extend([("state_version", at.state_version.to_string()), ("patch", text_or_null(patch).to_string())]);
    }
    if at.patch.rewrites != stored.patch.rewrites {
        columns.push(("state", Text(flow.state.encode()).to_string()));
    }
    (flow.id, columns)
}

/// Locks workflows whose deadline or alarm has passed, leaving those that others have locked.
pub fn lock_due(store: &mut Store, deadlines: bool, most: usize) -> Result<Vec<WorkflowId>> {
    let (table, now) = (&store.tables.workflows, store.now());
    let mut tickets = vec![store.db.select(Lock::SkipLocked.on(format!(
        "SELECT id FROM {table} FORCE INDEX (by_alarm) WHERE alarm_at <= {} ORDER BY alarm_at LIMIT {most}",
        At(now)
    )))?];
    if deadlines {
        let (whole, fraction) = (second(now), now.fraction());
        tickets.push(store.db.select(Lock::SkipLocked.on(format!(
            "SELECT id FROM {table} FORCE INDEX (by_deadline) WHERE status = 'running' \
             AND (deadline_at < {whole} OR (deadline_at = {whole} AND deadline_us <= {fraction})) \
             ORDER BY deadline_at, deadline_us LIMIT {most}"
        )))?);
    }
    Ok(store.db.all_rows(tickets)?.into_iter().map(|mut row| row.get()).collect())
}

pub fn statuses(store: &mut Store, ids: &[WorkflowId], lock: bool) -> Result<HashMap<WorkflowId, StatusRow>> {
    let (table, lock) = (&store.tables.workflows, if lock { Lock::Share } else { Lock::None });
    let rows = store.db.rows_for_ids(ids, |ids| {
        lock.on(format!(
            "SELECT id, status, completed_at, error_message FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids})"
        ))
    })?;
    Ok(rows
        .into_iter()
        .map(|mut row| (row.get(), StatusRow { status: row.get(), ended_at: row.time(), error: row.string() }))
        .collect())
}

/// The states of these workflows, in the order of `ids`.
pub fn states(store: &mut Store, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, State)>> {
    let table = &store.tables.workflows;
    let rows = store.db.rows_for_ids(ids, |ids| format!("SELECT id, state, patch FROM {table} WHERE id IN ({ids})"))?;
    let read = |mut row: Row| {
        let (id, mut state): (_, State) = (row.get(), row.json().unwrap_or_default());
        state.extend(&row.json().unwrap_or_default());
        (id, state)
    };
    let mut found: HashMap<WorkflowId, State> = rows.into_iter().map(read).collect();
    Ok(ids.iter().filter_map(|id| found.remove_entry(id)).collect())
}
