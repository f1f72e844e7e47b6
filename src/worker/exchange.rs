//! A worker's one transaction: it commits the results that have come in, and claims the next jobs.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use itertools::Itertools;

use super::Orders;
use super::desk::Intake;
use super::lease::Lease;
use super::lineup::{self, Lineup, Pick, Picked};
use super::lookout::Fronts;
use super::opening::Opening;
use super::room::Room;
use super::speeds::Speeds;
use super::task::{Done, Task};
use crate::client;
use crate::engine::Ledger;
use crate::engine::jobs::gates;
use crate::model::{
    Entry, Error, Fault, Job, JobId, Kind, Logged, Result, Time, WorkerId, Workflow, WorkflowId, json, same_queue,
};
use crate::store::tables::webhooks::TopicCache;
use crate::store::tables::workflows::{self, KnownStates};
use crate::store::tables::{jobs, logs};
use crate::store::{Lock, SqlRecords, Store};

pub struct Exchange<'a> {
    pub orders: &'a Orders,
    pub worker: WorkerId,
    /// Only one of a worker's connections may renew it, or they would deadlock.
    pub lease: Option<&'a Lease>,
    pub speeds: &'a Speeds,
    pub lineup: &'a mut Lineup,
    pub memory: &'a mut Memory,
    pub results: &'a [Done],
    pub intake: Intake,
    /// The desk is clear, so a job of any kind may be claimed.
    pub idle: bool,
    /// For more fast jobs, unless the desk has a slow one.
    pub room: Option<Room>,
    pub closing: bool,
    /// After a commit whose reply was lost: the jobs on the desk. Any others of this worker's were claimed by it.
    pub on_desk: Option<HashSet<JobId>>,
}

/// What one exchange leaves for the next.
#[derive(Default)]
pub struct Memory {
    /// States seen before, which spare reading a large one for each of its items.
    pub states: KnownStates,
    /// The workflow of the step that was claimed, if that was all.
    pub flow: Option<Workflow>,
    pub webhooks: TopicCache,
}

#[derive(Default)]
pub struct Claims {
    /// In the order in which they are to run.
    pub tasks: Vec<Task>,
    /// Their workflow is paused, overdue or over. They go straight back, for the engine to sort out.
    pub doomed: Vec<Task>,
}

impl Claims {
    pub fn and(mut self, other: Self) -> Self {
        self.tasks = self.tasks.into_iter().merge_by(other.tasks, |one, other| one.rank <= other.rank).collect();
        self.doomed.extend(other.doomed);
        self
    }
}

impl<'a> Exchange<'a> {
    /// `None` if the worker has been taken over.
    pub fn run(mut self, store: &mut Store) -> Result<Option<Claims>> {
        store.run_once(|store| {
            store.db.begin()?;
            if let Some(opening) = self.presume() {
                // If it was wrong, nothing is written, and the next exchange inquires.
                return self.conclude(store, opening).map(Some).map_err(|error| match error {
                    Error::Database(Fault::OutOfRange, message) => Error::Database(Fault::Contention, message),
                    other => other,
                });
            }
            match self.inquire(store)? {
                Some(opening) => self.conclude(store, opening).map(Some),
                None => store.db.commit().map(|()| None),
            }
        })
    }

    fn conclude(&mut self, store: &mut Store, mut opening: Opening<'a>) -> Result<Claims> {
        let mut ledger = client::ledger(store, &self.orders.settings);
        ledger.rules.webhooks = self.memory.webhooks.topics;
        ledger.open(std::mem::take(&mut opening.flows));
        opening.ours.iter().for_each(|done| ledger.report(&done.report));
        let (mut picked, mut seen) = self.pick(store, &mut ledger, &opening)?;

        jobs::unblock(store, &opening.released)?;
        let mut records = SqlRecords::new(store, (self.orders.is_undoing() && !self.closing).then_some(self.worker));
        records.presumed = opening.presumed.take();
        let failures = client::follow_up::settle(&mut ledger, &mut records)?;
        // The next link of a chain, or the next compensation, has only now come to be. Claiming it here spares a commit.
        let is_empty_handed = self.idle && picked.queued.is_empty() && !records.has_claims();
        if is_empty_handed && self.may_claim(&opening) && !records.store.wakeups.is_empty() {
            self.lineup.expect_announced(records.store);
            let look = self.look(records.store, false)?;
            (opening.fronts, opening.remembered) = self.lineup.lookout.read(records.store, look)?;
            (picked, seen) = self.pick(records.store, &mut ledger, &opening)?;
        }
        if self.orders.settings.debug {
            logs::insert(records.store, &picked.queued.iter().map(|job| self.debug_entry(job, &ledger)).collect_vec())?;
        }
        self.lease.map(|lease| lease.renew_within(records.store, self.worker)).transpose()?;
        records.store.db.commit()?;
        client::console::report_failures(&failures);

        let now = (records.store.now(), Instant::now());
        let tasks = self.tasks(records.claimed_jobs()?, picked, &opening.fronts);
        let flow_of = |id| ledger.flow(id).or(seen.get(&id));
        let claims = admit(tasks, flow_of, &ledger, now);
        self.memory.states.clear();
        if let [Task { job, .. }] = &claims.tasks[..]
            && matches!(job.kind, Kind::Step | Kind::Condition)
        {
            self.memory.flow = job.workflow().and_then(flow_of).cloned();
        }
        Ok(claims)
    }

    /// Jobs that go back are first in their queue again, and a look can't yet see them there.
    fn may_claim(&self, opening: &Opening) -> bool {
        self.on_desk.is_none() && !self.orders.is_undoing() && !opening.ours.iter().any(|done| done.is_given_back())
    }

    /// Also reads the workflows of the picked jobs that the ledger lacks.
    fn pick(
        &mut self,
        store: &mut Store,
        ledger: &mut Ledger,
        opening: &Opening,
    ) -> Result<(Picked, HashMap<WorkflowId, Workflow>)> {
        let picked = if let Some(on_desk) = &self.on_desk {
            self.lost_claims(store, on_desk, &opening.ours)?
        } else if self.may_claim(opening) {
            let Self { worker, speeds, intake, idle, room, .. } = *self;
            self.lineup.pick(
                store,
                ledger,
                &Pick { opening, worker, speeds, intake, idle, room, settings: &self.orders.settings },
            )?
        } else {
            Picked::default()
        };
        let unseen = picked.queued.iter().filter(|job| !job.kind.is_callback()).filter_map(Job::workflow);
        let unseen = unseen.filter(|&id| ledger.flow(id).is_none()).collect_vec();
        let seen =
            workflows::fetch(store, &unseen, &self.memory.states, Lock::None)?.read(store, &self.memory.states)?;
        Ok((picked, seen.into_iter().map(|flow| (flow.id, flow)).collect()))
    }

    fn lost_claims(&self, store: &mut Store, on_desk: &HashSet<JobId>, reported: &[&Done]) -> Result<Picked> {
        let reported: HashSet<JobId> = reported.iter().map(|done| done.report.job.id).collect();
        let mut queued = jobs::claimed_by(store, self.worker)?;
        queued.retain(|job| !on_desk.contains(&job.id) && !reported.contains(&job.id));
        Ok(Picked { queued, ..Picked::default() })
    }

    /// `own` are the jobs that this transaction created, already claimed.
    fn tasks(&self, own: Vec<Job>, Picked { queued, streaks }: Picked, fronts: &Fronts) -> Vec<Task> {
        let own = own.into_iter().map(|job| (job.workflow().and_then(|id| streaks.get(&id).copied()), job));
        let tasks = own.chain(queued.into_iter().map(|job| (None, job))).map(|(streak, job)| {
            let queue = fronts.iter().position(|(queue, _)| same_queue(queue, &job.queue)).unwrap_or(0);
            Task {
                rank: lineup::rank(queue, job.priority),
                streak: streak.unwrap_or(0),
                expected: self.speeds.usual(&job.handler),
                gates: gates::of_row(&job, &self.orders.settings),
                job,
                ..Task::default()
            }
        });
        tasks.sorted_by_key(|task| task.rank).collect()
    }

    fn debug_entry(&self, job: &Job, ledger: &Ledger) -> Entry {
        let grouped = job.claim.map(|claim| claim.grouped);
        let context = serde_json::json!({ "message": "Claimed", "worker": self.worker, "grouped": grouped });
        Entry {
            event: Logged::Debug,
            workflow: job.workflow(),
            job: Some(job.id),
            handler: job.handler.clone(),
            queue: job.queue.clone(),
            context: Some(json(&context)),
            at: ledger.now,
            ..Entry::default()
        }
    }
}

/// Gives each task its workflow's state and deadline, and sets aside those that may not start.
fn admit<'f>(
    tasks: Vec<Task>,
    flow_of: impl Fn(WorkflowId) -> Option<&'f Workflow>,
    Ledger { rules, .. }: &Ledger,
    (now, instant): (Time, Instant),
) -> Claims {
    let mut claims = Claims::default();
    for mut task in tasks {
        if let Some(id) = task.job.workflow().filter(|_| !task.job.kind.is_callback()) {
            let Some(flow) = flow_of(id).filter(|flow| rules.may_start(&task.job, flow, now)) else {
                claims.doomed.push(task);
                continue;
            };
            task.state = Some((flow.at.state_version, flow.state.clone()));
            task.start_by = flow.at.deadline.filter(|_| rules.deadlines).map(|deadline| instant + deadline.since(now));
        }
        claims.tasks.push(task);
    }
    claims
}
