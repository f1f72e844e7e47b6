//! Workflows, with their compensations and their items' results.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::chunk::{Chunk, utc};
use super::definition::{has_step_options, may_keep_hash, split_state};
use super::position::{self, Kept, PAST_VISIT, StepJob, VISIT};
use super::{Host, history, signals};
use crate::client::history::Subject;
use crate::engine::VisitId;
use crate::model::{
    Error, JobId, Parent, Plan, Position, Result, State, Status, StepKind, Workflow, WorkflowId, json, limits,
};
use crate::store::sql::second;
use crate::store::{Db, Row, branches, definitions, undos, workflows};

/// Those that may yet run a step.
const OPEN: &str = "w.status NOT IN ('completed', 'cancelled')";

fn is_open(flow: &Workflow) -> bool {
    !matches!(flow.at.status, Status::Completed | Status::Cancelled)
}

struct Old {
    flow: Workflow,
    /// With its bookkeeping.
    stored: State,
}

fn read(id: WorkflowId, mut row: Row, host: &mut dyn Host, room: usize) -> Result<Old> {
    let (name, status, step) = (row.name(), row.get::<Status>(), row.get());
    let parent = row.maybe().zip(row.maybe());
    let (started_at, completed_at, failed_at) = (row.time().unwrap_or_default(), row.time(), row.time());
    let (deadline, error) = (row.time(), row.string());
    let stored = State::parse(&row.name()).map_err(|error| Error::Invalid(format!("Its state is damaged. {error}")))?;
    let (mut definition, state) = split_state(&name, &stored)?;
    limits::state("state", &state, room)?;
    definition.resolve_policies(&mut |class| Ok::<_, Error>(host.policy(class)))?;
    let ended_at = if status == Status::Failed { failed_at } else { completed_at }.filter(|_| status.has_ended());
    let mut flow = Workflow {
        id,
        name,
        plan: Arc::new(Plan::new(definition)),
        parent: parent.map(|(id, step)| Parent { id, step }),
        idempotency_key: stored.read("_idempotency_key"),
        started_at,
        at: Position { status, step, visit: VISIT, deadline, ended_at, error, ..Position::default() },
        state,
        damage: None,
    };
    flow.at.progress = position::progress(&flow.plan, Some(step), &stored);
    Ok(Old { flow, stored })
}

fn load(chunk: &mut Chunk) -> Result<Vec<Old>> {
    let query = format!(
        "SELECT id, name, status, current_step, parent_workflow_id, parent_step_index, {}, deadline_at, error_message, state FROM {}",
        ["started_at", "completed_at", "failed_at"].map(utc).join(", "),
        chunk.rows()
    );
    let room = chunk.db.data_bytes();
    let rows = chunk.load(query, |id, row, host| read(id, row, host, room))?;
    for old in rows.iter().filter(|old| !old.flow.at.status.has_ended() && has_step_options(&old.stored)) {
        chunk.note(old.flow.id, "Its steps have payloads or options of their own, and run without them here.");
    }
    Ok(rows)
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let (rows, mut jobs) = (load(chunk)?, current_jobs(chunk)?);
    let (mut flows, mut taken_up, mut plans) = (Vec::new(), Vec::new(), HashMap::new());
    for Old { mut flow, stored } in rows {
        keep_hash(chunk.db, &mut flow, &stored, &mut plans)?;
        if is_open(&flow) {
            let jobs = jobs.remove(&flow.id).unwrap_or_default();
            let Kept { jobs, results } = take_up(chunk, &mut flow, &stored, jobs)?;
            let visit = VisitId { workflow: flow.id, visit: VISIT };
            let results = results.into_iter().map(|ended| (visit, ended)).collect_vec();
            // Two statements, so that the winner has ended first.
            let (winner, others) = results.split_at(results.len().min(1));
            [winner, others].iter().try_for_each(|part| branches::insert(chunk.db, part))?;
            taken_up.extend(jobs.into_iter().filter(|job| !(job.is_queued() && flow.at.status.has_ended())));
        }
        position::undos(&stored).iter().try_for_each(|undo| undos::push(chunk.db, flow.id, undo))?;
        flows.push(flow);
    }
    workflows::restore(chunk.db, &flows)?;
    signals::mark_used(chunk, &flows)?;
    let open = flows.iter().filter(|flow| is_open(flow));
    history::checkpoints(chunk, open.map(|flow| (Subject::Workflow(flow.id), &flow.state)))?;
    move_jobs(chunk, taken_up)
}

fn take_up(chunk: &mut Chunk, flow: &mut Workflow, stored: &State, mut jobs: Vec<StepJob>) -> Result<Kept> {
    let (mut child, status) = (None, flow.at.status);
    match flow.step().map(|step| &step.kind) {
        Some(StepKind::Parallel { .. }) => {
            let rewound = last_job_before_rewind(chunk, flow)?;
            jobs.retain(|job| job.id > rewound);
        }
        Some(StepKind::RunWorkflow { .. }) => child = newest_child(chunk, flow)?,
        Some(StepKind::StartWorkflows(_)) => {
            if let Some(job) = jobs.iter().find(|job| job.is_queued() && (job.attempts > 0 || job.alone)) {
                flow.at.progress.visit.started = Some(started_by(chunk, flow, job.id)?).filter(|ids| !ids.is_empty());
            }
        }
        _ => {}
    }
    let kept = position::take_up(flow, stored, jobs, child);
    if flow.at.status != status {
        flow.at.ended_at = Some(chunk.db.now());
        chunk.note(flow.id, "It was running, but its step's job was buried. It is now failed, and can be retried.");
    }
    Ok(kept)
}

/// `plans` remembers the choice for each pair of an old hash and one of ours.
fn keep_hash(
    db: &mut Db,
    flow: &mut Workflow,
    stored: &State,
    plans: &mut HashMap<(Arc<str>, Arc<str>), Arc<Plan>>,
) -> Result<()> {
    let Some(hash) = stored.read::<Arc<str>>("_definition_hash") else { return Ok(()) };
    let key = (hash.clone(), flow.plan.hash.clone());
    if !plans.contains_key(&key) {
        let mut plan = flow.plan.clone();
        if may_keep_hash(db, &hash, json(&**plan).get())? {
            plan = Arc::new(Plan::stored((**plan).clone(), hash));
            definitions::store(db, &plan)?;
        }
        plans.insert(key.clone(), plan);
    }
    flow.plan = plans[&key].clone();
    Ok(())
}

/// For each open workflow, the jobs of its current step that are newer than any of another step.
fn current_jobs(chunk: &mut Chunk) -> Result<HashMap<WorkflowId, Vec<StepJob>>> {
    let source = format!(
        "{} w STRAIGHT_JOIN {} j FORCE INDEX (by_owner) ON j.workflow_id = w.id WHERE {} AND {OPEN}",
        chunk.old["workflows"],
        chunk.db.tables.jobs,
        chunk.holds("w.id")
    );
    let query = format!("SELECT w.id, MAX(j.id) FROM {source} AND j.step_index <> w.current_step GROUP BY w.id");
    let floors = chunk.db.rows(query, |mut row| (row.get(), row.get()))?;
    let floors: HashMap<WorkflowId, JobId> = floors.into_iter().collect();
    let query = format!(
        "SELECT w.id, j.id, j.kind, j.handler, j.status, j.branch, j.available_at, j.attempts, j.alone, j.error_message \
         FROM {source} AND j.step_index = w.current_step"
    );
    let jobs = chunk.db.rows(query, |mut row| {
        let (workflow, id, kind, handler) = (row.get(), row.get(), row.get(), row.name());
        let (status, branch, available_at) = (row.get(), row.get(), row.time().unwrap_or_default());
        let (attempts, alone, error) = (row.get(), row.flag(), row.string());
        (workflow, StepJob { id, kind, handler, status, branch, available_at, attempts, alone, error })
    })?;
    let current = jobs.into_iter().filter(|(workflow, job)| floors.get(workflow).is_none_or(|&floor| job.id > floor));
    Ok(current.sorted_by_key(|(_, job)| job.id).into_group_map())
}

/// What completed before a rewind is no longer in the state.
fn last_job_before_rewind(chunk: &mut Chunk, flow: &Workflow) -> Result<JobId> {
    let Some(logs) = chunk.old.get("logs") else { return Ok(0) };
    let own = format!("{logs} WHERE workflow_id = {}", flow.id);
    let query =
        format!("SELECT MAX(job_id) FROM {own} AND id < (SELECT MAX(id) FROM {own} AND event = 'workflow_rewound')");
    Ok(chunk.db.row(query)?.unwrap_or_default().get())
}

fn newest_child(chunk: &mut Chunk, flow: &Workflow) -> Result<Option<(WorkflowId, Status)>> {
    let query = format!(
        "SELECT id, status FROM {} WHERE parent_workflow_id = {} AND parent_step_index = {} ORDER BY id DESC LIMIT 1",
        chunk.old["workflows"], flow.id, flow.at.step
    );
    Ok(chunk.db.row(query)?.map(|mut row| (row.get(), row.get())))
}

/// 0.22 starts a step's workflows one by one, so a job that was interrupted may have started the first few.
fn started_by(chunk: &mut Chunk, flow: &Workflow, job: JobId) -> Result<Vec<WorkflowId>> {
    let mark = format!(r#""_started_by_workflow_id":{},"_started_by_step_index":{}"#, flow.id, flow.at.step);
    let query = format!(
        "SELECT id, state FROM {} WHERE id > {} AND started_at >= (SELECT created_at FROM {} WHERE id = {job}) \
         AND LOCATE('{mark}', state) ORDER BY id",
        chunk.old["workflows"], flow.id, chunk.old["jobs"]
    );
    let children = chunk.db.rows(query, |mut row| (row.get(), State::parse(&row.name()).unwrap_or_default()))?;
    let by_item: HashMap<usize, WorkflowId> = children
        .into_iter()
        .filter(|(_, state)| state.read("_started_by_step_index") == Some(flow.at.step))
        .filter_map(|(id, state)| Some((state.read("start_item_index")?, id)))
        .collect();
    Ok((0..).map_while(|index| by_item.get(&index).copied()).collect())
}

/// Whatever is queued and was not taken up would run a step twice, or one that its workflow has left.
fn move_jobs(chunk: &mut Chunk, taken_up: Vec<StepJob>) -> Result<()> {
    let table = chunk.db.tables.jobs.clone();
    let rows = taken_up.into_iter().map(|job| {
        let (kind, alone) = (format!("'{}'", job.kind), u8::from(job.alone).to_string());
        (
            job.id,
            vec![("visit", VISIT.to_string()), ("kind", kind), ("branch", job.branch.to_string()), ("alone", alone)],
        )
    });
    chunk.db.update_rows(&table, rows)?;
    chunk.db.send(format!(
        "UPDATE {table} FORCE INDEX (by_owner) SET status = 'buried', failed_at = {}, error_message = 'Superseded' \
         WHERE {} AND visit = {PAST_VISIT} AND status = 'pending'",
        second(chunk.db.now()),
        chunk.holds("workflow_id")
    ))
}
