//! A worker's one transaction: it commits the results that have come in, and claims the next jobs.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use itertools::Itertools;

use super::desk::{Done, Task, View};
use super::lease::Lease;
use super::lineup::{self, Lineup, Pick, Picked};
use super::lookout::Look;
use super::{Orders, Shift};
use crate::client;
use crate::engine::{Ledger, gates};
use crate::model::{
    Entry, Job, JobId, Kind, Logged, Outcome, Report, Result, WorkerId, Workflow, WorkflowId, json, same_queue,
};
use crate::store::workflows::{self, KnownStates, Lock};
use crate::store::{Db, Session, followers, jobs, logs, workers};

pub struct Exchange<'a> {
    pub orders: &'a Orders,
    pub worker: WorkerId,
    pub lease: &'a Lease,
    pub lineup: &'a mut Lineup,
    pub view: &'a View,
    pub results: &'a [Done],
    /// States seen before, which spare reading a large one for each of its items.
    pub known: &'a mut KnownStates,
    /// After a commit whose reply was lost: the jobs on the desk. Any others of this worker's were claimed by it.
    pub on_desk: Option<HashSet<JobId>>,
}

#[derive(Default)]
pub struct Claims {
    pub tasks: Vec<Task>,
    /// Their workflow is paused, overdue or over. They go straight back, for the engine to sort out.
    pub doomed: Vec<Task>,
}

impl Exchange<'_> {
    /// `None` if the worker has been taken over.
    pub fn run(mut self, db: &mut Db) -> Result<Option<Claims>> {
        let ours =
            self.results.iter().filter(|done| done.report.job.claim.is_some_and(|claim| claim.worker == self.worker));
        let mut ours = ours.collect_vec();
        self.known.extend(ours.iter().filter_map(|done| Some((done.report.job.workflow()?, done.state.clone()?))));

        // One round trip. Workflows are locked before their jobs, as everywhere.
        db.begin()?;
        let hold = workers::hold(db, self.worker)?;
        let needed = ours.iter().filter_map(|done| Ledger::needed_for(&done.report)).collect_vec();
        let flows = workflows::fetch(db, &needed, self.known, Lock::Wait)?;
        let fence = jobs::fence(db, &ours.iter().map(|done| done.report.job.id).collect_vec(), self.worker)?;
        let completes =
            |report: &&Report| report.job.kind == Kind::Job && matches!(report.outcome, Outcome::Returned(_));
        let completed = ours.iter().map(|done| &done.report).filter(completes).map(|report| report.job.id);
        let followers = followers::ask(db, &completed.collect_vec())?;
        let look = self.lineup.lookout.look(db, &self.orders.queues, !needed.is_empty())?;
        if !hold.read(db)? {
            return db.commit().map(|()| None);
        }
        let (flows, fence) = (flows.read(db, self.known)?, fence.read(db)?);
        let (remembered, fronts) = (matches!(look, Look::Remembered(_)), self.lineup.lookout.read(db, look)?);

        // What fails the fence was committed by a transaction whose reply was lost.
        ours.retain(|done| fence.contains(&(done.report.job.id, done.report.job.attempts)));
        let mut ledger = client::ledger(db, &self.orders.settings);
        ledger.open(flows);
        ours.iter().for_each(|done| ledger.report(&done.report));

        let undoing = matches!(self.orders.shift, Shift::Undo { .. });
        let picked = match self.on_desk.take() {
            Some(on_desk) => self.lost_claims(db, &on_desk, &ours)?,
            // Jobs that go back are first in their queue again, and this transaction can't yet see them there.
            None if undoing || ours.iter().any(|done| done.is_given_back()) => Picked::default(),
            None => {
                let turn = Pick {
                    fronts: &fronts,
                    remembered,
                    done: &ours,
                    view: self.view,
                    worker: self.worker,
                    settings: &self.orders.settings,
                };
                self.lineup.pick(db, &mut ledger, &turn)?
            }
        };
        let unseen = picked.queued.iter().filter(|job| !job.kind.is_callback()).filter_map(Job::workflow);
        let unseen = unseen.filter(|&id| ledger.flow(id).is_none()).collect_vec();
        let seen = workflows::fetch(db, &unseen, self.known, Lock::None)?.read(db, self.known)?;
        let seen: HashMap<WorkflowId, Workflow> = seen.into_iter().map(|flow| (flow.id, flow)).collect();

        let released = followers.read(db, |job| ours.iter().any(|done| done.report.job.id == job))?;
        jobs::unblock(db, &released)?;
        let mut session = Session::new(db, (undoing && !self.view.closing).then_some(self.worker));
        client::aftermath::settle(&mut ledger, &mut session)?;
        if self.orders.settings.debug {
            logs::insert(session.db, &picked.queued.iter().map(|job| self.debug_entry(job, &ledger)).collect_vec())?;
        }
        self.lease.renew_within(session.db, self.worker)?;
        session.db.commit()?;

        let (now, instant) = (session.db.now(), Instant::now());
        let own = session.claimed_jobs()?.into_iter().map(|job| {
            let streak = job.workflow().and_then(|id| picked.streaks.get(&id).copied());
            (streak.unwrap_or(0), job)
        });
        let mut claims = Claims::default();
        self.known.clear();
        let line = own.chain(picked.queued.into_iter().map(|job| (0, job))).sorted_by_key(|(_, job)| {
            lineup::rank(fronts.iter().position(|(queue, _)| same_queue(queue, &job.queue)).unwrap_or(0), job)
        });
        for (streak, job) in line {
            let expected = self.lineup.speeds.usual(&job.handler);
            let holds = !gates::of_row(&job, &self.orders.settings).is_empty();
            let mut task = Task { job, streak, expected, holds, ..Task::default() };
            if let Some(id) = task.job.workflow().filter(|_| !task.job.kind.is_callback()) {
                let Some(flow) =
                    ledger.flow(id).or(seen.get(&id)).filter(|flow| ledger.rules.may_start(&task.job, flow, now))
                else {
                    claims.doomed.push(task);
                    continue;
                };
                task.state = Some((flow.at.state_version, flow.state.clone()));
                task.start_by =
                    flow.at.deadline.filter(|_| ledger.rules.deadlines).map(|deadline| instant + deadline.since(now));
            }
            claims.tasks.push(task);
        }
        Ok(Some(claims))
    }

    fn lost_claims(&self, db: &mut Db, on_desk: &HashSet<JobId>, reported: &[&Done]) -> Result<Picked> {
        let reported: HashSet<JobId> = reported.iter().map(|done| done.report.job.id).collect();
        let mut queued = jobs::claimed_by(db, self.worker)?;
        queued.retain(|job| !on_desk.contains(&job.id) && !reported.contains(&job.id));
        Ok(Picked { queued, ..Picked::default() })
    }

    fn debug_entry(&self, job: &Job, ledger: &Ledger) -> Entry {
        let context = serde_json::json!({ "message": "Claimed", "worker": self.worker, "grouped": job.claim.map(|claim| claim.grouped) });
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
