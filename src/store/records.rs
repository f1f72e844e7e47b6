//! The SQL implementation of the engine's `Records` trait, which loads facts and writes the engine's changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::connection::bulk::Inserted;
use super::tables::{branches, chunks, gates, jobs, logs, signals, tallies, undos, watches, workflows};
use super::{Lock, OptimisticCommit, Store};
use crate::engine::{Answer, Ask, Changes, Counts, Records, Signal, VisitId, Write};
use crate::model::{Claim, Entry, Job, JobStatus, Position, Report, Result, WorkerId, Workflow, WorkflowId};

/// The engine's view of the open transaction.
pub struct SqlRecords<'a> {
    pub store: &'a mut Store,
    /// The worker for which new clean-up jobs are inserted already claimed, so that no other takes them.
    cleanup_worker: Option<WorkerId>,
    /// Set for an optimistic commit, where the transaction has locked nothing yet.
    pub presumed: Option<OptimisticCommit>,
    claimed: Vec<Job>,
    inserts: Vec<Inserted>,
    /// The new statuses of jobs that belong to no workflow, kept until `follow_up::settle` handles them.
    pub settled: Vec<(Job, JobStatus)>,
    /// The log entries of each round of writes, kept until `follow_up::settle` handles them.
    pub logged: Vec<Vec<Entry>>,
    /// The results of machine actions, kept until `follow_up::settle` handles them.
    pub acted: Vec<(Report, JobStatus)>,
}

impl<'a> SqlRecords<'a> {
    pub fn new(store: &'a mut Store, cleanup_worker: Option<WorkerId>) -> Self {
        Self {
            store,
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
        self.claimed.iter_mut().zip(self.store.db.inserted_ids(&self.inserts)?).for_each(|(job, id)| job.id = id);
        Ok(self.claimed)
    }

    pub fn insert_jobs(&mut self, mut new: Vec<Job>) -> Result<()> {
        if let Some(worker) = self.cleanup_worker {
            new.iter_mut()
                .filter(|job| job.kind.is_clean_up())
                .for_each(|job| job.claim(Claim { worker, grouped: false }));
        }
        let (claimed, queued): (Vec<_>, Vec<_>) = new.into_iter().partition(|job| job.claim.is_some());
        self.inserts.extend(jobs::insert(self.store, claimed.iter(), true)?);
        self.claimed.extend(claimed);
        jobs::add(self.store, &queued)
    }

    fn apply(&mut self, writes: Vec<Write>) -> Result<()> {
        let store = &mut *self.store;
        // Drops are collected and sent together, since thousands of deadlines can pass in one second.
        let mut dropped: BTreeMap<&str, Vec<VisitId>> = BTreeMap::new();
        for write in writes {
            match write {
                Write::DropJobs(visit, reason) => dropped.entry(reason).or_default().push(visit),
                Write::HoldJobs(visit) => jobs::hold(store, visit)?,
                Write::ReleaseJobs(visit) => jobs::release(store, visit)?,
                Write::AddSignal { workflow, name, payload } => signals::add(store, workflow, &name, &payload, false)?,
                Write::UseSignals(visit, ids) => signals::mark_used(store, visit, &ids)?,
                Write::SetTally(visit, tally) => tallies::set(store, visit, tally)?,
                Write::Watch { waiter, ids, required } => watches::add(store, waiter, &ids, required)?,
                Write::ForgetFailedItems(visit) => branches::forget_failures(store, visit)?,
                Write::ClearTally(workflow) => {
                    tallies::delete(store, workflow)?;
                    watches::forget_waiter(store, workflow)?;
                    branches::forget_workflow(store, workflow)?;
                }
                Write::PushUndo(workflow, undo) => undos::push(store, workflow, &undo)?,
            }
        }
        dropped.iter().try_for_each(|(reason, visits)| jobs::drop_queued(store, visits, reason))
    }
}

impl Records for SqlRecords<'_> {
    fn lock(&mut self, ids: &[WorkflowId]) -> Result<Vec<Workflow>> {
        workflows::load(self.store, ids, Lock::Update)
    }

    fn create(&mut self, flows: &mut [Workflow]) -> Result<()> {
        workflows::create(self.store, flows)
    }

    fn write(&mut self, moved: &[(&Workflow, &Position)], changes: Changes) -> Result<()> {
        if let Some(presumed) = self.presumed.take() {
            presumed.write(self.store, moved, &changes.completed)?;
        } else {
            workflows::update(self.store, moved)?;
            jobs::complete(self.store, &changes.completed)?;
        }
        jobs::requeue(self.store, &changes.requeued)?;
        gates::line_up_requeued(self.store, &changes.requeued)?;
        jobs::bury(self.store, &changes.buried)?;
        jobs::delete_rows(self.store, &changes.deleted)?;
        self.insert_jobs(changes.new_jobs)?;
        branches::insert(self.store, &changes.results)?;
        self.apply(changes.writes)?;
        gates::release(self.store, &changes.released)?;
        chunks::clear(self.store, &changes.streamed)?;
        self.settled.extend(changes.settled);
        logs::insert(self.store, &changes.entries)?;
        self.logged.push(changes.entries);
        self.acted.extend(changes.acted);
        Ok(())
    }

    fn watchers(&mut self, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId)>> {
        Ok(watches::on(self.store, ids)?.into_iter().map(|(id, waiter, _)| (id, waiter)).collect_vec())
    }

    fn count(&mut self, counts: Counts) -> Result<Vec<VisitId>> {
        tallies::count_down(self.store, counts)
    }

    fn signals(&mut self, flow: &Workflow) -> Result<Vec<Signal>> {
        signals::for_wait(self.store, flow)
    }

    fn has_signal(&mut self, id: WorkflowId, names: &[Arc<str>]) -> Result<bool> {
        signals::exists(self.store, id, names)
    }

    fn answer(&mut self, flow: &Workflow, ask: Ask) -> Result<Answer> {
        let (store, at) = (&mut *self.store, VisitId { workflow: flow.id, visit: flow.at.visit });
        Ok(match ask {
            Ask::LiveJobs => Answer::LiveJobs(jobs::live_branches(store, at)?),
            Ask::Items { refill } => {
                tallies::lock(store, flow.id)?;
                // Read jobs before results: an item that ends in between then shows in both, never in neither.
                let live = if refill { jobs::live_branches(store, at)? } else { Default::default() };
                Answer::Items { refill, live, results: branches::of_visit(store, at)? }
            }
            Ask::Signals => Answer::Signals(signals::for_wait(store, flow)?),
            Ask::Statuses { ids, lock } => {
                tallies::lock(store, flow.id)?;
                let found = workflows::statuses(store, &ids, lock)?;
                Answer::Statuses { found, upstream: watches::upstream(store, flow.id)?, locked: lock }
            }
            Ask::States { ids } => Answer::States(workflows::states(store, &ids)?),
            Ask::NextUndo => Answer::NextUndo(undos::pop(store, flow.id)?),
        })
    }
}
