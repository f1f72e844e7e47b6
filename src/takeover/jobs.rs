//! Jobs. One of a workflow is stored as part of a past visit, until its workflow takes it up.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;

use super::Host;
use super::chunk::{Chunk, utc};
use super::position::PAST_VISIT;
use super::stages::give_keys;
use crate::invalid;
use crate::model::{
    BATCH_CANCELLED, BULKY_BYTES, Entrance, Error, Extras, Job, JobId, JobStatus, Kind, Limits, Machine, MachineId,
    MachineStatus, Place, Result, State, Time, json, limits,
};
use crate::store::keys::Key;
use crate::store::sql::{At, Opt, Text, text_or_null};
use crate::store::workflows::Lock;
use crate::store::{Row, followers, jobs, machines};

type Machines = HashMap<MachineId, Machine>;

/// A job with the columns that only its row has.
struct Old {
    job: Job,
    status: JobStatus,
    limits: Limits,
    is_unique: bool,
    follows: Option<JobId>,
    /// Created, reserved, completed, failed.
    times: [Option<Time>; 4],
    error: Option<String>,
    heartbeat: Option<String>,
    batch_is_cancelled: bool,
    follows_a_step: bool,
}

fn select(chunk: &Chunk) -> String {
    let table = &chunk.old["jobs"];
    let times = ["j.created_at", "COALESCE(j.reserved_at, j.created_at)", "j.completed_at", "j.failed_at"].map(utc);
    let cancelled = chunk.old.get("batches").map_or("0".into(), |batches| {
        format!("(SELECT cancelled_at IS NOT NULL FROM {batches} WHERE id = j.batch_id)")
    });
    format!(
        "SELECT j.id, j.queue, j.handler, j.payload, j.priority, j.attempts, j.max_attempts, j.available_at, j.workflow_id, \
         j.step_index, j.batch_id, j.depends_on IS NOT NULL AND NOT (d.status <=> 'completed'), j.status, j.concurrency_group, \
         j.concurrency_limit, j.cost_units, j.payload_hash IS NOT NULL, j.depends_on, {}, j.error_message, j.heartbeat_data, \
         {cancelled}, d.workflow_id IS NOT NULL \
         FROM {table} j LEFT JOIN {table} d ON d.id = j.depends_on WHERE {} ORDER BY j.id",
        times.join(", "),
        chunk.holds("j.id")
    )
}

fn read(mut row: Row) -> Old {
    let job = Job {
        id: row.get(),
        queue: row.name(),
        handler: row.name(),
        payload: Some(row.name()),
        priority: row.get::<u8>().min(3),
        attempts: row.get(),
        max_attempts: row.get::<u32>().max(1),
        available_at: row.time().unwrap_or_default(),
        place: {
            let (workflow, step) = (row.maybe(), row.get());
            workflow.map(|workflow| Place { workflow, step, visit: PAST_VISIT, branch: 0 })
        },
        batch: row.maybe(),
        blocked: row.flag(),
        kind: Kind::Job,
        ..Job::default()
    };
    Old {
        job,
        status: row.get(),
        limits: Limits {
            group: row.string().map(Arc::from),
            concurrency: row.maybe(),
            cost: row.maybe().filter(|&units| units > 1),
            rate: None,
        },
        is_unique: row.flag(),
        follows: row.maybe(),
        times: [row.time(), row.time(), row.time(), row.time()],
        error: row.string(),
        heartbeat: row.string(),
        batch_is_cancelled: row.flag(),
        follows_a_step: row.flag(),
    }
}

impl Old {
    fn converted(mut self, host: &mut dyn Host, room: usize, machines: &Machines) -> Result<Self> {
        let text = self.job.payload.clone().unwrap_or_default();
        let payload =
            State::parse(&text).map_err(|error| Error::Invalid(format!("Its payload is damaged. {error}")))?;
        limits::data("payload", &text, room)?;
        if self.status == JobStatus::Processing {
            // Its worker was stopped, which must not cost it its last attempt.
            self.job.attempts = self.job.attempts.min(self.job.max_attempts - 1);
            (self.status, self.job.alone) = (JobStatus::Pending, true);
        }
        if self.status == JobStatus::Pending && self.batch_is_cancelled {
            self.bury(BATCH_CANCELLED);
        }
        self.job.alone |= text.len() > BULKY_BYTES;
        let extras = match self.machine().map(|id| machines.get(&id)) {
            Some(machine) => self.make_action(&payload, machine)?,
            None if self.job.place.is_some() => self.make_step(&payload, host),
            None => self.make_lone(payload, host),
        };
        self.job.extras = extras.stored();
        Ok(self)
    }

    fn bury(&mut self, reason: &str) {
        (self.status, self.error) = (JobStatus::Buried, Some(reason.into()));
        self.times[3] = self.times[0];
    }

    /// The machine whose action it is.
    fn machine(&self) -> Option<MachineId> {
        let payload = self.job.payload.as_ref().filter(|_| &*self.job.handler == "__queuety_state_machine_action")?;
        State::parse(payload).ok()?.read("machine_id")
    }

    fn make_action(&mut self, payload: &State, machine: Option<&Machine>) -> Result<Extras> {
        let state_name: Arc<str> = payload.read("state_name").unwrap_or_default();
        let found =
            machine.and_then(|machine| Some((machine, machine.chart.states.get(&state_name)?.action.as_ref()?)));
        let Some((machine, action)) = found else {
            invalid!("Its machine is missing, or has no action in '{state_name}'.")
        };
        let is_current = machine.current_state == state_name
            && matches!(
                (machine.status, self.status),
                (MachineStatus::Running, JobStatus::Pending)
                    | (MachineStatus::Running | MachineStatus::Failed, JobStatus::Buried)
            );
        if !is_current && self.status == JobStatus::Pending {
            self.bury("Superseded");
        }
        let entrance = Entrance {
            machine_id: machine.id,
            visit: if is_current { machine.visit } else { PAST_VISIT },
            state_name,
            event_name: payload.read("event_name"),
            event_payload: payload.child("event_payload").unwrap_or_default(),
        };
        let (job, policy) = (&mut self.job, machine.chart.policies.get(&action.class).cloned().unwrap_or_default());
        (job.kind, job.handler, job.payload) = (Kind::Action, action.class.clone(), Some(json(&entrance).get().into()));
        job.alone |= policy.alone;
        Ok(Extras { limits: self.limits.clone().or(&policy.limits), ..Extras::default() })
    }

    fn make_step(&mut self, payload: &State, host: &mut dyn Host) -> Extras {
        let job = &mut self.job;
        let item = payload.child("__for_each");
        // All that 0.22 does by a job of its own begins here when a job that runs no PHP comes due.
        job.kind = if job.handler.starts_with("__queuety_") { Kind::Delay } else { Kind::Step };
        job.payload = None;
        if let Some((item, place)) = item.zip(job.place.as_mut()) {
            place.branch = item.read("item_index").unwrap_or_default();
            job.payload = Some(item.get("item").map_or("null", |item| item.get()).into());
            job.kind = Kind::Item;
        }
        let may_run = job.kind != Kind::Delay && self.status != JobStatus::Completed;
        let policy = may_run.then(|| host.policy(&job.handler)).flatten().unwrap_or_default();
        job.alone |= policy.alone;
        Extras { limits: self.limits.clone().or(&policy.limits), ..Extras::default() }
    }

    fn make_lone(&mut self, mut payload: State, host: &mut dyn Host) -> Extras {
        let job = &mut self.job;
        let catcher = payload.read("__chain_catch");
        if catcher.is_some() {
            payload.remove("__chain_catch");
            job.payload = Some(payload.encode().into());
        }
        let text = job.payload.clone().unwrap_or_default();
        let asked = self.is_unique || self.status != JobStatus::Completed;
        let fresh = asked.then(|| host.describe(&job.handler, &text)).flatten().unwrap_or_default();
        job.alone |= fresh.alone;
        let mut extras = fresh.extras().clone();
        extras.limits = self.limits.clone().or(&extras.limits);
        extras.callbacks.extend(catcher.map(|class| (Kind::ChainCatch, class)));
        // A twin's payload is encoded as ours are, which is not as 0.22's were.
        let spelled = fresh.payload.unwrap_or(text);
        extras.unique = self.is_unique.then(|| Key::of(&format!("job:{}\0{spelled}", job.handler)).0);
        extras
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        let (job, place) = (&self.job, self.job.place.unwrap_or_default());
        let lane = if job.blocked { jobs::BLOCKED_LANE } else { jobs::lane(job.priority) };
        write!(out, "{},{},{},'{}','{}',", job.id, Text(&job.queue), Text(&job.handler), job.kind, self.status)?;
        write!(out, "{},{lane},{},{},{},0,0,", job.priority, job.attempts, job.max_attempts, u8::from(job.alone))?;
        write!(out, "{},{},", Opt(job.workflow()), Opt(job.place.map(|place| place.step)))?;
        write!(out, "{},{},{},{},", place.visit, place.branch, Opt(job.batch), At(job.available_at))?;
        self.times.iter().try_for_each(|time| write!(out, "{},", Opt(time.map(At))))?;
        write!(out, "{},{},", text_or_null(self.error.as_ref()), text_or_null(self.heartbeat.as_ref()))?;
        let extras = job.extras.as_ref().map(json);
        write!(out, "{},{}", text_or_null(extras.as_ref().map(|json| json.get())), text_or_null(job.payload.as_ref()))
    }
}

/// Leaves out those that are broken.
fn converted(chunk: &mut Chunk, rows: Vec<Old>, machines: &Machines) -> Vec<Old> {
    let mut converted = Vec::new();
    for old in rows {
        let id = old.job.id;
        if old.job.blocked && old.follows_a_step && old.status == JobStatus::Pending {
            chunk.note(id, "It waits for a workflow's step, which releases no job here. Dispatch it again.");
        }
        let old = old.converted(chunk.host, chunk.db.data_bytes(), machines);
        converted.extend(chunk.unless_broken(id, old));
    }
    converted
}

/// An action is as good as its machine, which has a check of its own.
pub fn check(chunk: &mut Chunk) -> Result<()> {
    let mut rows = chunk.db.rows(select(chunk), read)?;
    rows.retain(|old| old.machine().is_none());
    converted(chunk, rows, &Machines::new());
    Ok(())
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let rows = chunk.db.rows(select(chunk), read)?;
    let mut machines = Machines::new();
    // In parts and without their states, which may be large.
    for ids in rows.iter().filter_map(Old::machine).unique().collect_vec().chunks(50) {
        let found = machines::load(chunk.db, ids, Lock::None)?.into_iter();
        machines.extend(found.map(|machine| (machine.id, Machine { state: State::default(), ..machine })));
    }
    let rows = converted(chunk, rows, &machines);
    let head = format!(
        "INSERT INTO {} (id, queue, handler, kind, status, priority, lane, attempts, max_attempts, alone, worker_id, grouped, \
         workflow_id, step_index, visit, branch, batch_id, available_at, created_at, reserved_at, completed_at, failed_at, \
         error_message, heartbeat_data, extras, payload)",
        chunk.db.tables.jobs
    );
    chunk.db.insert(&head, "", &rows, |out, old| old.write(out))?;
    followers::add(chunk.db, rows.iter().filter_map(|old| Some((old.follows?, old.job.id))))?;
    let queued = rows.iter().filter(|old| old.status == JobStatus::Pending).map(|old| &old.job);
    give_keys(chunk.db, queued.filter_map(|job| Some((Key(job.extras().unique.clone()?), job.id))))
}
