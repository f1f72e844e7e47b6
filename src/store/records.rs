use std::collections::BTreeMap;

use itertools::Itertools;

use super::connection::bulk::Inserted;
use super::tables::workflows::{self, Lock};
use super::tables::{branches, chunks, gates, jobs, logs, signals, tallies, undos, watches};
use super::{Db, OptimisticCommit};
use crate::engine::{Answer, Ask, Changes, Counts, Records, VisitId, Write};
use crate::model::{Claim, Entry, Job, JobStatus, Position, Report, Result, WorkerId, Workflow, WorkflowId};

/// The engine's view of the open transaction.
pub struct SqlRecords<'a> {
    pub db: &'a mut Db,
    /// The worker that is to run the clean-up that is decided on, so that no other takes it.
    cleanup_worker: Option<WorkerId>,
    /// Set if the transaction has locked nothing yet.
    pub presumed: Option<OptimisticCommit>,
    claimed: Vec<Job>,
    inserts: Vec<Inserted>,
    /// What became of jobs that belong to no workflow, until the caller has followed up on it.
    pub settled: Vec<(Job, JobStatus)>,
    /// The entries of each round, likewise.
    pub logged: Vec<Vec<Entry>>,
    /// Likewise for the actions of machines.
    pub acted: Vec<(Report, JobStatus)>,
}

impl<'a> SqlRecords<'a> {
    pub fn new(db: &'a mut Db, cleanup_worker: Option<WorkerId>) -> Self {
        Self {
            db,
            cleanup_worker,
            presumed: None,
            claimed: Vec::new(),
            inserts: Vec::new(),
            settled: Vec::new(),
            logged: Vec::new(),
            acted: Vec::new(),
        }
    }

    pub fn has_claims(&self) -> bool {
        !self.claimed.is_empty()
    }

    /// The jobs that were inserted already claimed, with their ids. After the commit this needs no round trip.
    pub fn claimed_jobs(mut self) -> Result<Vec<Job>> {
        self.claimed.iter_mut().zip(self.db.inserted_ids(&self.inserts)?).for_each(|(job, id)| job.id = id);
        Ok(self.claimed)
    }

    pub fn insert_jobs(&mut self, mut new: Vec<Job>) -> Result<()> {
        if let Some(worker) = self.cleanup_worker {
            new.iter_mut()
                .filter(|job| job.kind.is_clean_up())
                .for_each(|job| job.claim(Claim { worker, grouped: false }));
        }
        let (claimed, queued): (Vec<_>, Vec<_>) = new.into_iter().partition(|job| job.claim.is_some());
        self.inserts.extend(jobs::insert(self.db, claimed.iter(), true)?);
        self.claimed.extend(claimed);
        jobs::add(self.db, &queued)
    }

    fn apply(&mut self, writes: Vec<Write>) -> Result<()> {
        let db = &mut *self.db;
        // Gathered, since thousands of deadlines can pass in one second.
        let mut dropped: BTreeMap<&str, Vec<VisitId>> = BTreeMap::new();
        for write in writes {
            match write {
                Write::DropJobs(visit, reason) => dropped.entry(reason).or_default().push(visit),
                Write::HoldJobs(visit) => jobs::hold(db, visit)?,
                Write::ReleaseJobs(visit) => jobs::release(db, visit)?,
                Write::AddSignal { workflow, name, payload } => signals::add(db, workflow, &name, &payload, false)?,
                Write::UseSignals(visit, ids) => signals::mark_used(db, visit, &ids)?,
                Write::SetTally(visit, tally) => tallies::set(db, visit, tally)?,
                Write::Watch { waiter, ids, required } => watches::add(db, waiter, &ids, required)?,
                Write::ForgetFailedItems(visit) => branches::forget_failures(db, visit)?,
                Write::ClearTally(workflow) => {
                    tallies::delete(db, workflow)?;
                    watches::forget_waiter(db, workflow)?;
                    branches::forget_workflow(db, workflow)?;
                }
                Write::PushUndo(workflow, undo) => undos::push(db, workflow, &undo)?,
            }
        }
        dropped.iter().try_for_each(|(reason, visits)| jobs::drop_queued(db, visits, reason))
    }
}

impl Records for SqlRecords<'_> {
    fn lock(&mut self, ids: &[WorkflowId]) -> Result<Vec<Workflow>> {
        workflows::load(self.db, ids, Lock::Wait)
    }

    fn create(&mut self, flows: &mut [Workflow]) -> Result<()> {
        workflows::create(self.db, flows)
    }

    fn write(&mut self, moved: &[(&Workflow, &Position)], changes: Changes) -> Result<()> {
        if let Some(presumed) = self.presumed.take() {
            presumed.write(self.db, moved, &changes.completed)?;
        } else {
            workflows::update(self.db, moved)?;
            jobs::complete(self.db, &changes.completed)?;
        }
        jobs::requeue(self.db, &changes.requeued)?;
        jobs::bury(self.db, &changes.buried)?;
        jobs::delete_rows(self.db, &changes.deleted)?;
        self.insert_jobs(changes.new_jobs)?;
        branches::insert(self.db, &changes.results)?;
        self.apply(changes.writes)?;
        gates::release(self.db, &changes.released)?;
        chunks::clear(self.db, &changes.streamed)?;
        self.settled.extend(changes.settled);
        logs::insert(self.db, &changes.entries)?;
        self.logged.push(changes.entries);
        self.acted.extend(changes.acted);
        Ok(())
    }

    fn watchers(&mut self, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId)>> {
        Ok(watches::on(self.db, ids)?.into_iter().map(|(id, waiter, _)| (id, waiter)).collect_vec())
    }

    fn count(&mut self, counts: Counts) -> Result<Vec<VisitId>> {
        tallies::count_down(self.db, counts)
    }

    fn answer(&mut self, flow: &Workflow, ask: Ask) -> Result<Answer> {
        let (db, at) = (&mut *self.db, VisitId { workflow: flow.id, visit: flow.at.visit });
        Ok(match ask {
            Ask::LiveJobs => Answer::LiveJobs(jobs::live_branches(db, at)?),
            Ask::Items { refill } => {
                tallies::lock(db, flow.id)?;
                // Jobs before results: an item that ends in between then shows in both, never in neither.
                let live = if refill { jobs::live_branches(db, at)? } else { Default::default() };
                Answer::Items { refill, live, results: branches::of_visit(db, at)? }
            }
            Ask::Signals => Answer::Signals(signals::unused(db, flow.id)?),
            Ask::Statuses { ids, lock } => {
                tallies::lock(db, flow.id)?;
                let found = workflows::statuses(db, &ids, lock)?;
                Answer::Statuses { found, upstream: watches::upstream(db, flow.id)?, locked: lock }
            }
            Ask::States { ids } => Answer::States(workflows::states(db, &ids)?),
            Ask::NextUndo => Answer::NextUndo(undos::pop(db, flow.id)?),
        })
    }
}
