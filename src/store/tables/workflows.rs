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
use crate::store::connection::sql::{At, NEW_WORKFLOW, Opt, Text, one_of, second, text_or_null};
use crate::store::{Db, Row, Ticket};

/// `deadline_at` reads as in Queuety 0.22, in whole seconds, and `deadline_us` holds the rest.
/// The state is `state` with the keys of `patch` laid over it.
pub fn columns() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        name VARCHAR(255) NOT NULL,
        status {} NOT NULL,
        current_step INT UNSIGNED NOT NULL,
        total_steps INT UNSIGNED NOT NULL,
        visit BIGINT UNSIGNED NOT NULL,
        definition_hash CHAR(64) CHARACTER SET ascii NOT NULL,
        parent_workflow_id BIGINT UNSIGNED,
        parent_step_index INT UNSIGNED,
        idempotency_key VARCHAR(255),
        started_at DATETIME NOT NULL,
        completed_at DATETIME,
        failed_at DATETIME,
        deadline_at DATETIME,
        deadline_us INT UNSIGNED NOT NULL DEFAULT 0,
        alarm_at DATETIME(6),
        error_message TEXT,
        progress LONGTEXT,
        state_version BIGINT UNSIGNED NOT NULL,
        patch LONGTEXT,
        state LONGTEXT NOT NULL,
        INDEX by_deadline (status, deadline_at, deadline_us),
        INDEX by_alarm (alarm_at)",
        one_of(<Status as strum::VariantNames>::VARIANTS)
    )
}

const FIELDS: &str = "id, name, status, current_step, visit, definition_hash, parent_workflow_id, parent_step_index, idempotency_key, \
    started_at, COALESCE(completed_at, failed_at), deadline_at, deadline_us, alarm_at, error_message, progress, state_version, patch";

/// States that the caller holds already, each with its version.
pub type KnownStates = HashMap<WorkflowId, (u64, State)>;

#[derive(Clone, Copy)]
pub enum Lock {
    None,
    Wait,
}

/// Queries for workflows, which can share a round trip with others.
pub struct Fetch(Vec<Ticket>);

pub fn fetch(db: &mut Db, ids: &[WorkflowId], known: &KnownStates, lock: Lock) -> Result<Fetch> {
    let table = db.tables.workflows.clone();
    let lock = if matches!(lock, Lock::Wait) { "FOR UPDATE" } else { "" };
    let (held, new): (Vec<_>, Vec<_>) = ids.iter().copied().sorted().dedup().partition(|id| known.contains_key(id));
    let query = |state: &str, ids: &str| {
        format!("SELECT {FIELDS}, {state} FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids}) {lock}")
    };
    let mut tickets = db.for_ids(&held, |ids| query("NULL", ids))?;
    tickets.extend(db.for_ids(&new, |ids| query("state", ids))?);
    Ok(Fetch(tickets))
}

impl Fetch {
    pub fn read(self, db: &mut Db, known: &KnownStates) -> Result<Vec<Workflow>> {
        let mut flows = Vec::new();
        for row in db.all_rows(self.0)? {
            let (mut flow, state) = read(db, row)?;
            let state = match (state, known.get(&flow.id)) {
                (Some(text), _) => patched(&text, &flow.state),
                (None, Some((version, state))) if *version == flow.at.state_version => Ok(state.clone()),
                (None, _) => {
                    flows.extend(load(db, &[flow.id], Lock::None)?);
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

pub fn load(db: &mut Db, ids: &[WorkflowId], lock: Lock) -> Result<Vec<Workflow>> {
    let known = KnownStates::new();
    fetch(db, ids, &known, lock)?.read(db, &known)
}

pub fn one(db: &mut Db, id: WorkflowId, lock: Lock) -> Result<Workflow> {
    load(db, &[id], lock)?.pop().ok_or_else(|| Error::unknown_workflow(id))
}

/// With its status, and without reading its state.
pub fn plan(db: &mut Db, id: WorkflowId) -> Result<Option<(Arc<Plan>, Status)>> {
    let query = format!("SELECT definition_hash, status FROM {} WHERE id = {id}", db.tables.workflows);
    let Some(mut row) = db.row(query)? else { return Ok(None) };
    Ok(definitions::load(db, &row.name())?.map(|plan| (plan, row.get())))
}

pub fn deadline(db: &mut Db, id: WorkflowId) -> Result<Option<Time>> {
    let query =
        format!("SELECT deadline_at + INTERVAL deadline_us MICROSECOND FROM {} WHERE id = {id}", db.tables.workflows);
    Ok(db.row(query)?.and_then(|mut row| row.time()))
}

fn patched(whole: &str, patch: &State) -> Result<State> {
    let mut state = State::parse(whole)?;
    state.extend(patch);
    Ok(state)
}

/// The workflow's state is only its patch as yet. The rest comes beside it, if it was asked for.
fn read(db: &mut Db, mut row: Row) -> Result<(Workflow, Option<String>)> {
    let (id, name, status, step, visit) = (row.get(), row.name(), row.get(), row.get(), row.get());
    let plan = definitions::load(db, &row.string().unwrap_or_default())?;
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

/// When it completed or was cancelled, and when it failed.
fn ends(at: &Position) -> (Opt<At>, Opt<At>) {
    let ended = |failed: bool| Opt(at.ended_at.filter(|_| (at.status == Status::Failed) == failed).map(second));
    (ended(false), ended(true))
}

/// Stores new workflows and gives them their ids.
pub fn create(db: &mut Db, flows: &mut [Workflow]) -> Result<()> {
    let inserted = insert(db, flows, false)?;
    flows.iter_mut().zip(db.inserted_ids(&inserted)?).for_each(|(flow, id)| flow.id = id);
    Ok(())
}

/// Stores a workflow without waiting to hear its id. The transaction's `transact_insert` returns it.
pub fn create_unnumbered(db: &mut Db, flow: &Workflow) -> Result<()> {
    insert(db, std::slice::from_ref(flow), false)?;
    db.last_id = NEW_WORKFLOW;
    db.send(format!("SET {NEW_WORKFLOW} = LAST_INSERT_ID()"))
}

/// Stores workflows under the ids that they have.
pub fn restore(db: &mut Db, flows: &[Workflow]) -> Result<()> {
    insert(db, flows, true).map(drop)
}

fn insert(db: &mut Db, flows: &[Workflow], keeps_ids: bool) -> Result<Vec<Inserted>> {
    for flow in flows.iter().unique_by(|flow| &flow.plan.hash) {
        definitions::store(db, &flow.plan)?;
    }
    let head = format!(
        "INSERT INTO {} (id, name, status, current_step, total_steps, visit, definition_hash, parent_workflow_id, parent_step_index, idempotency_key, \
         started_at, completed_at, failed_at, deadline_at, deadline_us, alarm_at, error_message, progress, state_version, state)",
        db.tables.workflows
    );
    db.insert_for_ids(&head, flows, |out, flow| {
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
pub fn update(db: &mut Db, moved: &[(&Workflow, &Position)]) -> Result<()> {
    let table = db.tables.workflows.clone();
    db.update_rows(&table, moved.iter().map(|(flow, stored)| changed_columns(flow, stored)))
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
pub fn lock_due(db: &mut Db, deadlines: bool, most: usize) -> Result<Vec<WorkflowId>> {
    let (table, now) = (db.tables.workflows.clone(), db.now());
    let mut tickets = vec![db.queue(format!(
        "SELECT id FROM {table} FORCE INDEX (by_alarm) WHERE alarm_at <= {} ORDER BY alarm_at LIMIT {most} FOR UPDATE SKIP LOCKED",
        At(now)
    ))?];
    if deadlines {
        let (whole, fraction) = (second(now), now.fraction());
        tickets.push(db.queue(format!(
            "SELECT id FROM {table} FORCE INDEX (by_deadline) WHERE status = 'running' \
             AND (deadline_at < {whole} OR (deadline_at = {whole} AND deadline_us <= {fraction})) \
             ORDER BY deadline_at, deadline_us LIMIT {most} FOR UPDATE SKIP LOCKED"
        ))?);
    }
    Ok(db.all_rows(tickets)?.into_iter().map(|mut row| row.get()).collect())
}

pub fn statuses(db: &mut Db, ids: &[WorkflowId], lock: bool) -> Result<HashMap<WorkflowId, StatusRow>> {
    let (table, lock) = (db.tables.workflows.clone(), if lock { "LOCK IN SHARE MODE" } else { "" });
    let rows = db.rows_for_ids(ids, |ids| {
        format!("SELECT id, status, completed_at, error_message FROM {table} FORCE INDEX (PRIMARY) WHERE id IN ({ids}) {lock}")
    })?;
    Ok(rows
        .into_iter()
        .map(|mut row| (row.get(), StatusRow { status: row.get(), ended_at: row.time(), error: row.string() }))
        .collect())
}

/// In the order of `ids`.
pub fn states(db: &mut Db, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, State)>> {
    let table = db.tables.workflows.clone();
    let rows = db.rows_for_ids(ids, |ids| format!("SELECT id, state, patch FROM {table} WHERE id IN ({ids})"))?;
    let read = |mut row: Row| Some((row.get(), patched(&row.string()?, &row.json().unwrap_or_default()).ok()?));
    let mut found: HashMap<WorkflowId, State> = rows.into_iter().filter_map(read).collect();
    Ok(ids.iter().filter_map(|id| found.remove_entry(id)).collect())
}
