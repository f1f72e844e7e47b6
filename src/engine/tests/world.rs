//! Callers and workers around the engine. Each method that writes is one transaction, as in `client` and `worker`.

use std::mem::take;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::define::state;
use super::memory::Memory;
use crate::engine::{Command, Event, HumanReply, Ledger, Records, Reply, Rules};
use crate::model::{
    Claim, Definition, Entry, Failure, Job, JobId, JobStatus, Kind, Logged, Outcome, Plan, Report, Result, State,
    Status, Strategy, Time, Workflow, WorkflowId,
};

const ALONE: Claim = Claim { worker: 1, grouped: false };
/// The handler name of a delay's job.
pub const DELAY: &str = "__queuety_delay";

pub struct World {
    pub now: Time,
    pub rules: Rules,
    pub store: Memory,
    /// Each handler that `start` or `drain` has called, with the state it was given.
    calls: Vec<(Arc<str>, Value)>,
}

impl World {
    pub fn new() -> Self {
        Self {
            now: Time::parse("2027-01-01 12:00:00.25").unwrap(),
            rules: Rules {
                deadlines: true,
                backoff: Strategy::Fixed,
                data_bytes: 16 << 10,
                actions: Default::default(),
                actions_elsewhere: Default::default(),
                webhooks: Default::default(),
            },
            store: Memory::default(),
            calls: Vec::new(),
        }
    }

    pub fn with(definition: Value) -> (Self, WorkflowId) {
        Self::with_state(definition, json!({}))
    }

    pub fn with_state(definition: Value, payload: Value) -> (Self, WorkflowId) {
        let mut world = Self::new();
        let id = world.dispatch(definition, payload);
        (world, id)
    }

    fn ledger(&mut self, ids: &[WorkflowId]) -> Ledger {
        let mut ledger = Ledger::new(self.now, self.rules);
        ledger.open(self.store.lock(ids).unwrap());
        ledger
    }

    pub fn dispatch(&mut self, definition: Value, payload: Value) -> WorkflowId {
        let plan = Plan::checked(Definition::from_serialized(definition).unwrap()).unwrap();
        let mut ledger = self.ledger(&[]);
        let ids = ledger.start(&mut self.store, vec![Workflow::new(Arc::new(plan), state(payload), self.now)]).unwrap();
        ledger.settle(&mut self.store).unwrap();
        ids[0]
    }

    pub fn try_command(&mut self, id: WorkflowId, command: Command) -> Result<()> {
        let mut ledger = self.ledger(&[id]);
        ledger.command(id, command)?;
        ledger.settle(&mut self.store)
    }

    pub fn reply(&mut self, id: WorkflowId, kind: HumanReply, signal: Option<&str>, payload: State) -> Result<()> {
        let mut ledger = self.ledger(&[id]);
        ledger.reply(
            &mut self.store,
            id,
            &Reply { kind, signal: signal.map(Into::into), step: None, visit: None, payload },
        )?;
        ledger.settle(&mut self.store)
    }

    /// Writes off the compensations that have failed for good, and says whether there were any.
    pub fn dismiss_failed_undos(&mut self, id: WorkflowId) -> bool {
        let set_aside = self.flow(id).at.progress.cleanup.set_aside.iter().copied();
        let failed = set_aside.filter(|job| !self.store.live.contains_key(job)).collect_vec();
        if failed.is_empty() {
            return false;
        }
        let mut ledger = self.ledger(&[id]);
        ledger.apply(id, Event::UndosDismissed(failed));
        ledger.settle(&mut self.store).is_ok()
    }

    /// As `wp queuety adopt --discard` does.
    pub fn discard_all(&mut self) {
        let ids = self.store.flows.keys().copied().collect_vec();
        let mut ledger = self.ledger(&ids);
        ids.iter().for_each(|&id| ledger.apply(id, Event::Discarded));
        ledger.settle(&mut self.store).unwrap();
    }

    #[track_caller]
    pub fn command(&mut self, id: WorkflowId, command: Command) {
        self.try_command(id, command).unwrap();
    }

    #[track_caller]
    pub fn refusal(&mut self, id: WorkflowId, command: Command) -> String {
        self.try_command(id, command).unwrap_err().to_string()
    }

    pub fn signal(&mut self, id: WorkflowId, name: &str, payload: Value) {
        self.command(id, Command::Signal { name: name.into(), payload: state(payload) });
    }

    pub fn extend_and_retry(&mut self, id: WorkflowId) {
        self.command(id, Command::ExtendDeadline { seconds: 3600 });
        self.command(id, Command::Retry);
    }

    /// Time passes, and nobody looks.
    pub fn pass(&mut self, seconds: u64) {
        self.now = self.now.plus_seconds(seconds);
    }

    pub fn sweep_after(&mut self, seconds: u64) {
        self.pass(seconds);
        let flows = || self.store.flows.values();
        let alarmed = flows().filter(|flow| flow.at.alarm.is_some_and(|alarm| alarm <= self.now));
        let overdue = flows()
            .filter(|flow| self.rules.deadlines && flow.at.status == Status::Running)
            .filter(|flow| flow.at.deadline.is_some_and(|deadline| deadline <= self.now));
        // As in the store, a workflow that is both is listed twice.
        let ids = alarmed.chain(overdue).map(|flow| flow.id).collect_vec();
        let mut ledger = self.ledger(&ids);
        ids.iter().for_each(|&id| ledger.apply(id, Event::Tick));
        ledger.settle(&mut self.store).unwrap();
    }

    /// Commits results. Given a claim, it takes the jobs they lead to before those are stored, and returns them.
    pub fn exchange(&mut self, reports: &[Report], claim: Option<Claim>) -> Vec<Job> {
        let mut ledger = self.ledger(&reports.iter().filter_map(Ledger::needed_for).collect_vec());
        reports.iter().for_each(|report| ledger.report(report));
        if let Some(claim) = claim {
            ledger.new_jobs().iter_mut().filter(|job| job.available_at <= self.now).for_each(|job| job.claim(claim));
        }
        ledger.settle(&mut self.store).unwrap();
        take(&mut self.store.claimed)
    }

    /// The jobs that a worker could claim, callbacks first.
    pub fn due(&self) -> Vec<&Job> {
        let open = self.store.live.values().filter(|row| row.status == JobStatus::Pending && !row.held);
        let due = open.map(|row| &row.job).filter(|job| job.available_at <= self.now);
        due.sorted_by_key(|job| !job.kind.is_callback()).collect()
    }

    pub fn claim(&mut self, id: JobId, claim: Claim) -> Job {
        let row = self.store.live.get_mut(&id).unwrap();
        row.status = JobStatus::Processing;
        row.job.claim(claim);
        row.job.clone()
    }

    pub fn may_start(&self, job: &Job) -> bool {
        job.kind.is_callback() || self.rules.may_start(job, self.flow(job.workflow().unwrap()), self.now)
    }

    fn call(&mut self, job: &Job) {
        let given = match job.payload.as_ref().filter(|_| job.kind != Kind::Reducer) {
            Some(payload) => serde_json::from_str(payload).unwrap(),
            None => self.state(job.workflow().unwrap()),
        };
        self.calls.push((job.handler.clone(), given));
    }

    /// A worker claims the handler's oldest due job, and is now inside it.
    #[track_caller]
    pub fn start(&mut self, handler: &str) -> Job {
        let found = self.due().into_iter().find(|job| &*job.handler == handler).map(|job| job.id);
        let Some(id) = found else { panic!("{handler} is not due; queued: {:?}", self.queued()) };
        let job = self.claim(id, ALONE);
        assert!(self.may_start(&job), "{handler} may not start");
        self.call(&job);
        job
    }

    pub fn end(&mut self, job: Job, outcome: Outcome) {
        self.exchange(&[Report::new(job, outcome)], None);
    }

    pub fn finish(&mut self, job: Job, output: Value) {
        self.end(job, Outcome::Returned(state(output)));
    }

    #[track_caller]
    pub fn run(&mut self, handler: &str, output: Value) {
        let job = self.start(handler);
        self.finish(job, output);
    }

    #[track_caller]
    pub fn throw(&mut self, handler: &str) {
        let job = self.start(handler);
        self.end(job, Outcome::Threw(Failure::new("Boom")));
    }

    /// Runs all that is due, with handlers that return nothing, and lists the handlers called.
    pub fn drain(&mut self) -> Vec<String> {
        let earlier = self.calls.len();
        while let Some(id) = self.due().first().map(|job| job.id) {
            let job = self.claim(id, ALONE);
            if self.may_start(&job) {
                self.call(&job);
                self.finish(job, json!({}));
            } else {
                self.end(job, Outcome::NotRun);
            }
        }
        self.calls[earlier..].iter().map(|(handler, _)| handler.to_string()).collect()
    }

    pub fn flow(&self, id: WorkflowId) -> &Workflow {
        &self.store.flows[&id]
    }

    pub fn status(&self, id: WorkflowId) -> Status {
        self.flow(id).at.status
    }

    pub fn error(&self, id: WorkflowId) -> &str {
        self.flow(id).at.error.as_deref().unwrap_or_default()
    }

    pub fn has_expired(&self, id: WorkflowId) -> bool {
        self.status(id) == Status::Failed && self.error(id) == "Deadline exceeded"
    }

    pub fn state(&self, id: WorkflowId) -> Value {
        serde_json::from_str(&self.flow(id).state.encode()).unwrap()
    }

    pub fn child(&self, id: WorkflowId) -> WorkflowId {
        self.flow(id).at.progress.visit.child.unwrap()
    }

    /// The handlers of the jobs that wait for a worker, due or not.
    pub fn queued(&self) -> Vec<&str> {
        self.store.live.values().filter(|row| row.status == JobStatus::Pending).map(|row| &*row.job.handler).collect()
    }

    /// What each call of a handler was given: an item, or a state.
    pub fn given_to(&self, handler: &str) -> Vec<Value> {
        self.calls.iter().filter(|(called, _)| &**called == handler).map(|(_, given)| given.clone()).collect()
    }

    pub fn logged(&self, id: WorkflowId, event: Logged) -> Vec<&Entry> {
        self.store.log.iter().filter(|entry| entry.workflow == Some(id) && entry.event == event).collect()
    }
}

pub fn returned(job: Job, output: State) -> Report {
    Report::new(job, Outcome::Returned(output))
}
