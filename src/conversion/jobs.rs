//! Converts jobs.
//! A workflow's job is stored in the past visit, until converting the workflow moves it to the current one.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::chunk::{Chunk, parse};
use super::{Host, step_options};
use crate::invalid;
use crate::model::{
    ActionPayload, BATCH_CANCELLED, BULKY_BYTES, Extras, JobStatus, Kind, Machine, MachineId, MachineStatus, Result,
    SUPERSEDED, State, json, limits,
};
use crate::store::legacy::jobs::{self as old_jobs, OldJob};
use crate::store::legacy::{PAST_VISIT, copies};
use crate::store::tables::{followers, machines};
use crate::store::{Key, Lock};

/// The key under which 0.22 keeps a step's options in its job's payload, beside the step's own payload.
const RUNTIME_KEY: &str = "__queuety_runtime";
const ITEM_KEY: &str = "__for_each";

type Machines = HashMap<MachineId, Machine>;

/// Notes the jobs that can't be converted. Actions are skipped: they depend on their machine, which has its own check.
pub fn check(chunk: &mut Chunk) -> Result<()> {
    let mut rows = old_jobs::load(chunk.store, &chunk.slice)?;
    rows.retain(|old| machine_of(old).is_none());
    chunk.convert_each(rows, |old| old.job.id, |chunk, old| converted(chunk, old, &Machines::new()));
    Ok(())
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let rows = old_jobs::load(chunk.store, &chunk.slice)?;
    let mut machines = Machines::new();
    // Load the machines in parts and drop their states, which may be large.
    for ids in rows.iter().filter_map(machine_of).unique().collect_vec().chunks(50) {
        let found = machines::load(chunk.store, ids, Lock::None)?.into_iter();
        machines.extend(found.map(|machine| (machine.id, Machine { state: State::default(), ..machine })));
    }
    let rows = chunk.convert_each(rows, |old| old.job.id, |chunk, old| converted(chunk, old, &machines));
    old_jobs::insert(chunk.store, &rows)?;
    followers::add(chunk.store, rows.iter().filter_map(|old| Some((old.follows?, old.job.id))))?;
    let queued = rows.iter().filter(|old| old.status == JobStatus::Pending).map(|old| &old.job);
    copies::give_keys(chunk.store, queued.filter_map(|job| Some((Key(job.extras().unique.clone()?), job.id))))
}

fn converted(chunk: &mut Chunk, mut old: OldJob, machines: &Machines) -> Result<OldJob> {
    if old.job.blocked && old.follows_a_step && old.status == JobStatus::Pending {
        chunk.note(old.job.id, "It waits for a workflow's step, which releases no job here. Dispatch it again.");
    }
    let text = old.job.payload.clone().unwrap_or_default();
    let payload = parse("payload", &text)?;
    limits::data("payload", &text, chunk.store.data_bytes())?;
    if old.status == JobStatus::Processing {
        // The job's worker was stopped, which must not cost the job its last attempt.
        old.job.attempts = old.job.attempts.min(old.job.max_attempts - 1);
        (old.status, old.job.alone) = (JobStatus::Pending, true);
    }
    if old.status == JobStatus::Pending && old.batch_is_cancelled {
        bury(&mut old, BATCH_CANCELLED);
    }
    old.job.alone |= text.len() > BULKY_BYTES;
    let extras = match machine_of(&old).map(|id| machines.get(&id)) {
        Some(machine) => make_action(&mut old, &payload, machine)?,
        None if old.job.place.is_some() => make_step(&mut old, &payload, chunk.host),
        None => make_lone(&mut old, payload, chunk.host),
    };
    old.job.extras = extras.stored();
    Ok(old)
}

fn bury(old: &mut OldJob, reason: &str) {
    (old.status, old.error) = (JobStatus::Buried, Some(reason.into()));
    old.failed_at = old.created_at;
}

/// The machine that a job belongs to, if the job is a machine's action.
fn machine_of(old: &OldJob) -> Option<MachineId> {
    let payload = old.job.payload.as_ref().filter(|_| &*old.job.handler == "__queuety_state_machine_action")?;
    State::parse(payload).ok()?.read("machine_id")
}

fn make_action(old: &mut OldJob, payload: &State, machine: Option<&Machine>) -> Result<Extras> {
    let state_name: Arc<str> = payload.read("state_name").unwrap_or_default();
    let found =
        machine.and_then(|machine| Some((machine, machine.definition.states.get(&state_name)?.action.as_ref()?)));
    let Some((machine, action)) = found else {
        invalid!("Its machine is missing, or has no action in '{state_name}'.")
    };
    let is_current = machine.current_state == state_name
        && matches!(
            (machine.status, old.status),
            (MachineStatus::Running, JobStatus::Pending)
                | (MachineStatus::Running | MachineStatus::Failed, JobStatus::Buried)
        );
    if !is_current && old.status == JobStatus::Pending {
        bury(old, SUPERSEDED);
    }
    let action_payload = ActionPayload {
        machine_id: machine.id,
        visit: if is_current { machine.visit } else { PAST_VISIT },
        state_name,
        event_name: payload.read("event_name"),
        event_payload: payload.child("event_payload").unwrap_or_default(),
    };
    let (job, policy) = (&mut old.job, machine.definition.policies.get(&action.class).cloned().unwrap_or_default());
    (job.kind, job.handler, job.payload) =
        (Kind::Action, action.class.clone(), Some(json(&action_payload).get().into()));
    job.alone |= policy.alone;
    Ok(Extras { limits: old.limits.clone().or(&policy.limits), ..Extras::default() })
}

fn make_step(old: &mut OldJob, payload: &State, host: &mut dyn Host) -> Extras {
    let job = &mut old.job;
    let item = payload.child(ITEM_KEY);
    // 0.22's internal jobs become delay jobs, which run no PHP. Their work begins when the delay comes due.
    job.kind = if job.handler.starts_with("__queuety_") { Kind::Delay } else { Kind::Step };
    job.payload = None;
    if let Some((item, place)) = item.zip(job.place.as_mut()) {
        place.branch = item.read("item_index").unwrap_or_default();
        job.payload = Some(item.get("item").map_or("null", |item| item.get()).into());
        job.kind = Kind::Item;
    }
    if job.kind == Kind::Delay || old.status == JobStatus::Completed {
        return Extras { limits: old.limits.clone(), ..Extras::default() };
    }
    let config = host.policy(&job.handler).unwrap_or_default();
    job.alone |= config.alone;
    // The options that the step and its handler had when the job was queued. The job's row has the attempts too.
    let mut own = step_options::overrides(&payload.read(RUNTIME_KEY).unwrap_or_default()).policy;
    own.max_attempts.take_if(|_| config.max_attempts.is_none());
    let limits = old.limits.clone().or(&own.limits).or(&config.limits);
    let mut payload = payload.clone();
    [RUNTIME_KEY, ITEM_KEY].iter().for_each(|key| payload.remove(key));
    Extras {
        limits,
        policy: (own.clone().or(&config) != config).then(|| Box::new(own)),
        payload: step_options::payload(serde_json::from_str(&payload.encode()).ok().as_ref()),
        ..Extras::default()
    }
}

fn make_lone(old: &mut OldJob, mut payload: State, host: &mut dyn Host) -> Extras {
    let job = &mut old.job;
    let catcher = payload.read("__chain_catch");
    if catcher.is_some() {
        payload.remove("__chain_catch");
        job.payload = Some(payload.encode().into());
    }
    let text = job.payload.clone().unwrap_or_default();
    let asked = old.is_unique || old.status != JobStatus::Completed;
    let fresh = asked.then(|| host.describe(&job.handler, &text)).flatten().unwrap_or_default();
    job.alone |= fresh.alone;
    let mut extras = fresh.extras().clone();
    extras.limits = old.limits.clone().or(&extras.limits);
    extras.callbacks.extend(catcher.map(|class| (Kind::ChainCatch, class)));
    // Hash the payload in our encoding, which differs from 0.22's, so that a new duplicate gets the same key.
    let spelled = fresh.payload.unwrap_or(text);
    extras.unique = old.is_unique.then(|| Key::unique_job(&job.handler, &spelled).0);
    extras
}
