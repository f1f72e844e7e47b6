//! The store in memory. It does what the SQL does, in the same order, and panics at a write that makes no sense.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use crate::engine::{
    Answer, Ask, BranchResult, Changes, Counts, OpenWait, Records, Signal, StatusRow, Tally, Undo, Upstream, VisitId,
    Write,
};
use crate::model::{Entry, Job, JobId, JobStatus, Position, Result, Status, Time, Workflow, WorkflowId, json};

pub struct JobRow {
    pub job: Job,
    pub status: JobStatus,
    pub held: bool,
    pub error: Option<String>,
}

pub struct SignalRow {
    pub workflow: WorkflowId,
    pub signal: Signal,
    pub used: bool,
}

struct Watch {
    visit: u64,
    required: bool,
}

#[derive(Default)]
pub struct Memory {
    pub flows: BTreeMap<WorkflowId, Workflow>,
    /// Queued or running.
    pub live: BTreeMap<JobId, JobRow>,
    /// Completed or buried. Callbacks, which the store deletes, stay here as completed.
    pub settled: BTreeMap<JobId, JobRow>,
    pub log: Vec<Entry>,
    pub signals: Vec<SignalRow>,
    /// The jobs that were inserted already claimed.
    pub claimed: Vec<Job>,
    results: Vec<(VisitId, BranchResult)>,
    tallies: BTreeMap<WorkflowId, (u64, Tally)>,
    /// By the workflow watched, then the one that waits.
    watches: BTreeMap<(WorkflowId, WorkflowId), Watch>,
    undos: BTreeMap<WorkflowId, Vec<Undo>>,
}

impl JobRow {
    pub fn belongs_to(&self, at: VisitId) -> bool {
        self.job.place.is_some_and(|place| place.workflow == at.workflow && place.visit == at.visit)
    }
}

pub fn current_visit(flow: &Workflow) -> VisitId {
    VisitId { workflow: flow.id, visit: flow.at.visit }
}

impl Memory {
    pub fn jobs_of(&self, at: VisitId) -> impl Iterator<Item = &JobRow> {
        self.live.values().filter(move |row| row.belongs_to(at))
    }

    fn update(&mut self, flow: &Workflow, stored: &Position) {
        let row = self.flows.get_mut(&flow.id).unwrap();
        assert_eq!((row.at.visit, row.at.status), (stored.visit, stored.status), "a write from a stale copy");
        if flow.at.state_version != stored.state_version {
            row.state = flow.state.clone();
        }
        row.at = Position {
            ended_at: flow.at.ended_at.map(Time::whole_second),
            progress: serde_json::from_str(json(&flow.at.progress).get()).unwrap(),
            ..flow.at.clone()
        };
    }

    fn take_running(&mut self, id: JobId) -> JobRow {
        let row = self.live.remove(&id).filter(|row| row.status == JobStatus::Processing);
        row.unwrap_or_else(|| panic!("job {id} got a result while it was not running"))
    }

    fn insert(&mut self, mut job: Job) {
        job.id = (self.live.len() + self.settled.len()) as JobId + 1;
        let status = if job.claim.is_some() { JobStatus::Processing } else { JobStatus::Pending };
        self.claimed.extend(job.claim.map(|_| job.clone()));
        self.live.insert(job.id, JobRow { job, status, held: false, error: None });
    }

    fn queued(&mut self, at: VisitId) -> impl Iterator<Item = &mut JobRow> {
        self.live.values_mut().filter(move |row| row.belongs_to(at) && row.status == JobStatus::Pending)
    }

    fn drop_queued(&mut self, at: VisitId, reason: &str) {
        for id in self.queued(at).map(|row| row.job.id).collect_vec() {
            let row = self.live.remove(&id).unwrap();
            self.settled.insert(id, JobRow { status: JobStatus::Buried, error: Some(reason.into()), ..row });
        }
    }

    fn apply(&mut self, writes: Vec<Write>) {
        let mut dropped = Vec::new();
        for write in writes {
            match write {
                Write::DropJobs(at, reason) => dropped.push((at, reason)),
                Write::HoldJobs(at) => self.queued(at).for_each(|row| row.held = true),
                Write::ReleaseJobs(at) => self.queued(at).for_each(|row| row.held = false),
                Write::AddSignal { workflow, name, payload } => {
                    let signal = Signal { id: self.signals.len() as u64, name, payload };
                    self.signals.push(SignalRow { workflow, signal, used: false });
                }
                Write::UseSignals(_, ids) => {
                    for id in ids {
                        assert!(!std::mem::replace(&mut self.signals[id as usize].used, true), "signal used twice");
                    }
                }
                Write::SetTally(at, tally) => drop(self.tallies.insert(at.workflow, (at.visit, tally))),
                Write::Watch { waiter, ids, required } => {
                    for id in ids {
                        let watch = Watch { visit: waiter.visit, required };
                        self.watches.entry((id, waiter.workflow)).or_insert(watch).visit = waiter.visit;
                    }
                }
                Write::ForgetFailedItems(at) => self.results.retain(|(of, ended)| *of != at || ended.result.is_ok()),
                Write::ClearTally(workflow) => {
                    self.tallies.remove(&workflow);
                    self.watches.retain(|&(_, waiter), _| waiter != workflow);
                    self.results.retain(|(of, _)| of.workflow != workflow);
                }
                Write::PushUndo(workflow, undo) => self.undos.entry(workflow).or_default().push(undo),
            }
        }
        dropped.into_iter().for_each(|(at, reason)| self.drop_queued(at, reason));
    }

    fn live_branches(&self, at: VisitId) -> HashSet<u32> {
        self.jobs_of(at).filter_map(|row| Some(row.job.place?.branch)).collect()
    }

    fn watches_on(&self, id: WorkflowId) -> impl Iterator<Item = (WorkflowId, &Watch)> {
        self.watches.range((id, 0)..=(id, WorkflowId::MAX)).map(|(&(_, waiter), watch)| (waiter, watch))
    }

    fn upstream(&self, id: WorkflowId) -> Upstream {
        let (mut found, mut unvisited) = (HashSet::from([id]), vec![id]);
        while let Some(id) = unvisited.pop() {
            let waiters = self.watches_on(id).filter(|(_, watch)| watch.required).map(|(waiter, _)| waiter);
            unvisited.extend(waiters.filter(|&waiter| found.insert(waiter)));
        }
        let is_in_cycle = found.iter().any(|&member| self.watches.contains_key(&(member, id)));
        let others = found.iter().filter(|&&member| is_in_cycle && member != id).sorted();
        Upstream { waits: others.filter_map(|&member| self.open_wait(member)).collect(), members: found }
    }

    fn open_wait(&self, workflow: WorkflowId) -> Option<OpenWait> {
        let (visit, tally) = *self.tallies.get(&workflow)?;
        let watched = self.watches.keys().filter(|(_, waiter)| *waiter == workflow).map(|(id, _)| *id);
        let unfinished =
            watched.filter(|id| self.flows.get(id).is_some_and(|flow| !flow.at.status.has_ended())).collect_vec();
        let wait = OpenWait { at: VisitId { workflow, visit }, needed: tally.successes.max(0) as usize, unfinished };
        (!wait.unfinished.is_empty()).then_some(wait)
    }

    fn row(&self, id: WorkflowId) -> Option<(WorkflowId, StatusRow)> {
        let at = &self.flows.get(&id)?.at;
        let ended_at = at.ended_at.filter(|_| at.status != Status::Failed);
        Some((id, StatusRow { status: at.status, ended_at, error: at.error.clone() }))
    }
}

impl Records for Memory {
    fn lock(&mut self, ids: &[WorkflowId]) -> Result<Vec<Workflow>> {
        Ok(ids.iter().filter_map(|id| self.flows.get(id).cloned()).collect())
    }

    fn create(&mut self, flows: &mut [Workflow]) -> Result<()> {
        for flow in flows {
            flow.id = self.flows.len() as WorkflowId + 1;
            self.flows.insert(flow.id, Workflow { started_at: flow.started_at.whole_second(), ..flow.clone() });
        }
        Ok(())
    }

    fn write(&mut self, moved: &[(&Workflow, &Position)], changes: Changes) -> Result<()> {
        moved.iter().for_each(|(flow, stored)| self.update(flow, stored));
        for id in changes.completed.into_iter().chain(changes.deleted) {
            let row = self.take_running(id);
            self.settled.insert(id, JobRow { status: JobStatus::Completed, ..row });
        }
        for requeue in changes.requeued {
            let job = Job { claim: None, ..requeue.job };
            self.take_running(job.id);
            self.live
                .insert(job.id, JobRow { job, status: JobStatus::Pending, held: requeue.held, error: requeue.error });
        }
        for (job, reason) in changes.buried {
            self.take_running(job.id);
            self.settled.insert(job.id, JobRow { job, status: JobStatus::Buried, held: false, error: Some(reason) });
        }
        changes.new_jobs.into_iter().for_each(|job| self.insert(job));
        for (at, ended) in changes.results {
            let known = self.results.iter().any(|(of, known)| *of == at && known.branch == ended.branch);
            assert!(!known, "item {} of {at:?} has two results", ended.branch);
            self.results.push((at, ended));
        }
        self.apply(changes.writes);
        self.log.extend(changes.entries);
        Ok(())
    }

    fn watchers(&mut self, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId)>> {
        let on = |id| self.watches_on(id).map(move |(workflow, watch)| (id, VisitId { workflow, visit: watch.visit }));
        Ok(ids.iter().copied().flat_map(on).collect())
    }

    fn count(&mut self, counts: Counts) -> Result<Vec<VisitId>> {
        let mut run_out = Vec::new();
        for (at, count) in counts.0 {
            match self.tallies.get_mut(&at.workflow).filter(|(visit, _)| *visit == at.visit) {
                Some((_, tally)) => {
                    tally.successes -= count.successes;
                    tally.failures -= count.failures;
                    run_out.extend(tally.has_run_out().then_some(at));
                }
                None => self.results.retain(|(of, _)| *of != at),
            }
        }
        Ok(run_out)
    }

    fn signals(&mut self, flow: &Workflow) -> Result<Vec<Signal>> {
        let unused =
            self.signals.iter().filter(|row| row.workflow == flow.id && !row.used).map(|row| row.signal.clone());
        let seen = flow.at.progress.visit.signals_seen.as_ref();
        let counts =
            |id| seen.is_none_or(|seen| id > seen.last_id || seen.matched.iter().any(|(known, _)| *known == id));
        Ok(unused.filter(|signal| counts(signal.id)).collect())
    }

    fn has_signal(&mut self, id: WorkflowId, names: &[std::sync::Arc<str>]) -> Result<bool> {
        Ok(self.signals.iter().any(|row| row.workflow == id && names.contains(&row.signal.name)))
    }

    fn answer(&mut self, flow: &Workflow, ask: Ask) -> Result<Answer> {
        let at = current_visit(flow);
        Ok(match ask {
            Ask::LiveJobs => Answer::LiveJobs(self.live_branches(at)),
            Ask::Items { refill } => Answer::Items {
                refill,
                live: if refill { self.live_branches(at) } else { HashSet::new() },
                results: self.results.iter().filter(|(of, _)| *of == at).map(|(_, ended)| ended.clone()).collect(),
            },
            Ask::Signals => Answer::Signals(self.signals(flow)?),
            Ask::Statuses { ids, lock } => Answer::Statuses {
                found: ids.iter().filter_map(|&id| self.row(id)).collect(),
                upstream: self.upstream(flow.id),
                locked: lock,
            },
            Ask::States { ids } => Answer::States(ids.iter().map(|id| (*id, self.flows[id].state.clone())).collect()),
            Ask::NextUndo => Answer::NextUndo(self.undos.get_mut(&flow.id).and_then(Vec::pop)),
        })
    }
}
