//! The engine's entry point: [`Ledger`] applies events to locked workflows, and writes through [`Records`].

use std::mem::take;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::jobs::standalone;
use super::outbox::Outbox;
use super::steps::reply::{self, Reply};
use super::steps::{for_each, signal_wait};
use super::turn::{LockedWorkflow, Need, Turn};
use super::{Answer, Ask, Changes, Command, Counts, Event, Rules, Signal, VisitId};
use crate::model::{
    Entry, Error, Job, Kind, Outcome, Position, Report, Result, Time, UNNUMBERED, Workflow, WorkflowId,
};
use crate::refuse;

/// The engine's interface to the database, within one transaction.
pub trait Records {
    /// Locks and loads these workflows, leaving out ids that don't exist.
    fn lock(&mut self, ids: &[WorkflowId]) -> Result<Vec<Workflow>>;
    /// Stores new workflows and gives them their ids.
    fn create(&mut self, flows: &mut [Workflow]) -> Result<()>;
    /// Writes the changed workflows and `changes`. Each workflow comes with its position as last stored.
    fn write(&mut self, moved: &[(&Workflow, &Position)], changes: Changes) -> Result<()>;
    /// The visits that wait for these workflows, each with the workflow it waits for.
    fn watchers(&mut self, ids: &[WorkflowId]) -> Result<Vec<(WorkflowId, VisitId)>>;
    /// Counts tallies down, and returns the visits whose tally has run out.
    fn count(&mut self, counts: Counts) -> Result<Vec<VisitId>>;
    /// The answer to [`Ask::Signals`].
    fn signals(&mut self, flow: &Workflow) -> Result<Vec<Signal>>;
    /// Whether the workflow has ever been sent a signal with one of these names.
    fn has_signal(&mut self, id: WorkflowId, names: &[Arc<str>]) -> Result<bool>;
    /// Reads the facts that a workflow has asked for.
    fn answer(&mut self, flow: &Workflow, ask: Ask) -> Result<Answer>;
}

/// A unit of work: the workflows that one transaction has locked, and the changes decided but not yet written.
///
/// Callers pass it reports, events and commands, and then call [`Ledger::settle`] to write the result.
pub struct Ledger {
    pub now: Time,
    pub rules: Rules,
    workflows: IndexMap<WorkflowId, LockedWorkflow>,
    out: Outbox,
}

impl Ledger {
    pub fn new(now: Time, rules: Rules) -> Self {
        Self { now, rules, workflows: IndexMap::new(), out: Outbox::default() }
    }

    /// Adds workflows whose rows this transaction has locked.
    pub fn open(&mut self, flows: impl IntoIterator<Item = Workflow>) {
        for flow in flows {
            self.workflows.entry(flow.id).or_insert_with(|| LockedWorkflow::new(flow));
        }
    }

    pub fn flow(&self, id: WorkflowId) -> Option<&Workflow> {
        self.workflows.get(&id).map(|locked| &locked.flow)
    }

    /// The jobs decided on so far, for a worker that wants to claim some before they are stored.
    pub fn new_jobs(&mut self) -> &mut Vec<Job> {
        &mut self.out.changes.new_jobs
    }

    /// The workflow that must be locked and opened before this report is applied. A successful item needs none, so that
    /// the workers of one `for_each` don't contend for its row, unless it may outlast its step.
    pub fn needed_for(report: &Report) -> Option<WorkflowId> {
        let by_itself = report.job.kind == Kind::Item && matches!(report.outcome, Outcome::Returned(_));
        report.job.workflow().filter(|_| !by_itself || report.job.extras().may_outlast_step)
    }

    pub fn report(&mut self, report: &Report) {
        self.out.changes.released.extend(report.holds.then_some(report.job.id));
        let streamed = report.notes.as_ref().is_some_and(|notes| notes.streamed.is_some());
        self.out
            .changes
            .streamed
            .extend((streamed && matches!(report.outcome, Outcome::Returned(_))).then_some(report.job.id));
        match Self::needed_for(report) {
            None if report.job.place.is_none() => standalone::reported(report, self.now, self.rules, &mut self.out),
            None => for_each::record_success(report, self.now, &mut self.out),
            Some(id) => {
                if self.turn(id, |turn| turn.reported(report)).is_none() {
                    self.out.changes.buried.push((report.job.clone(), Error::unknown_workflow(id).to_string()));
                }
            }
        }
    }

    pub fn apply(&mut self, id: WorkflowId, event: Event) {
        self.turn(id, |turn| turn.happened(event));
    }

    pub fn command(&mut self, id: WorkflowId, command: Command) -> Result<()> {
        self.turn(id, |turn| turn.commanded(command)).unwrap_or_else(|| Err(Error::unknown_workflow(id)))
    }

    /// Sends a person's reply as a signal. One that the open wait does not use is kept only if it is the first under its
    /// name, since a second is far more likely a double click than an early answer to a later wait.
    pub fn reply(&mut self, records: &mut impl Records, id: WorkflowId, reply: &Reply) -> Result<()> {
        let flow = self.flow(id).ok_or_else(|| Error::unknown_workflow(id))?;
        let name = reply.signal(flow, self.now)?;
        let is_used = match reply::open_wait(flow, self.now) {
            Some(wait) if signal_wait::takes(wait, &flow.state, &name, &reply.payload) => {
                let earlier = records.signals(flow)?;
                signal_wait::matched(wait, &flow.state, &earlier).iter().all(|signal| signal.name != name)
            }
            _ => false,
        };
        if !is_used && records.has_signal(id, &reply.rivals(flow, &name))? {
            refuse!("Workflow {id} has had its answer to '{name}' already, and is not waiting for another.");
        }
        self.command(id, Command::Signal { name, payload: reply.payload.clone() })
    }

    /// Stores new workflows, and begins their first steps.
    pub fn start(&mut self, records: &mut impl Records, mut flows: Vec<Workflow>) -> Result<Vec<WorkflowId>> {
        records.create(&mut flows)?;
        let ids = flows.iter().map(|flow| flow.id).collect_vec();
        self.open(flows);
        ids.iter().for_each(|&id| self.apply(id, Event::Begin));
        Ok(ids)
    }

    /// Begins a workflow before it is stored, and returns its first jobs and log entries. Returns `None` unless the
    /// first step only adds jobs, since only then is the id needed for nothing but those rows.
    pub fn start_unnumbered(&self, flow: &mut Workflow) -> Option<(Vec<Job>, Vec<Entry>)> {
        if !flow.step()?.kind.only_adds_jobs() {
            return None;
        }
        let mut own = Self::new(self.now, self.rules);
        own.open([Workflow { id: UNNUMBERED, ..take(flow) }]);
        own.apply(UNNUMBERED, Event::Begin);
        *flow = own.workflows.pop()?.1.flow;
        Some((own.out.changes.new_jobs, own.out.changes.entries))
    }

    /// Writes the pending changes, answers the workflows' queries and delivers their events. That may cause more
    /// changes, so it repeats in rounds until nothing is left.
    pub fn settle(&mut self, records: &mut impl Records) -> Result<()> {
        loop {
            let Outbox { changes, touched, ended, mut counts, mut messages } = take(&mut self.out);
            self.write(records, &touched, changes)?;

            if !ended.is_empty() {
                for (id, watcher) in records.watchers(&ended.keys().copied().collect_vec())? {
                    counts.add(watcher, ended.get(&id) == Some(&true));
                }
            }
            if !counts.0.is_empty() {
                let run_out = records.count(counts)?;
                messages.extend(run_out.into_iter().map(|at| (at.workflow, Event::Tallied { visit: at.visit })));
            }
            let needs =
                touched.iter().filter_map(|&id| Some((id, self.workflows.get_mut(&id)?.need.take()?))).collect_vec();
            if needs.is_empty() && messages.is_empty() {
                return Ok(());
            }

            // Answers go first, while the workflows are still as they were when they asked.
            for (id, need) in needs {
                match need {
                    Need::Facts(ask) => {
                        let answer = records.answer(&self.workflows[&id].flow, ask)?;
                        self.turn(id, |turn| turn.answered(answer));
                    }
                    Need::Children(flows) => {
                        let ids = self.start(records, flows)?;
                        self.turn(id, |turn| turn.children_started(ids));
                    }
                }
            }
            let unopened = messages.iter().map(|(id, _)| *id).filter(|id| !self.workflows.contains_key(id));
            let unopened = unopened.sorted().dedup().collect_vec();
            self.open(records.lock(&unopened)?);
            messages.into_iter().for_each(|(id, event)| self.apply(id, event));
        }
    }

    fn write(&mut self, records: &mut impl Records, touched: &[WorkflowId], changes: Changes) -> Result<()> {
        let workflows = touched.iter().sorted().dedup().filter_map(|id| self.workflows.get(id));
        let moved =
            workflows.filter(|locked| locked.flow.at != locked.stored).map(|locked| (&locked.flow, &locked.stored));
        records.write(&moved.collect_vec(), changes)?;
        for id in touched {
            if let Some(locked) = self.workflows.get_mut(id) {
                locked.stored.clone_from(&locked.flow.at);
            }
        }
        Ok(())
    }

    pub(crate) fn turn<T>(&mut self, id: WorkflowId, play: impl FnOnce(&mut Turn) -> T) -> Option<T> {
        let locked = self.workflows.get_mut(&id)?;
        self.out.touched.push(id);
        let mut turn = Turn::new(locked, self.now, self.rules, &mut self.out);
        let result = play(&mut turn);
        turn.set_alarm();
        Some(result)
    }
}
