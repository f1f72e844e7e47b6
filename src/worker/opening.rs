//! How an exchange begins: it locks its rows, and learns what it is to decide on.

use itertools::Itertools;

use super::desk::Intake;
use super::exchange::Exchange;
use super::lookout::{Fronts, Look};
use super::task::Done;
use crate::engine::Ledger;
use crate::model::{JobId, Kind, Outcome, Report, Result, Workflow};
use crate::store::tables::{followers, jobs, workers, workflows};
use crate::store::{Lock, OptimisticCommit, Store};

/// A larger state may take several statements to write.
const PRESUMABLE_BYTES: usize = 128 << 10;

pub struct Opening<'a> {
    /// The results that are this worker's to commit.
    pub ours: Vec<&'a Done>,
    /// Their workflows.
    pub flows: Vec<Workflow>,
    /// The jobs that waited for them to complete.
    pub released: Vec<JobId>,
    pub fronts: Fronts,
    /// The fronts are as an earlier look found them.
    pub remembered: bool,
    /// Set if nothing has been locked or read.
    pub presumed: Option<OptimisticCommit>,
}

impl<'a> Exchange<'a> {
    /// Costs no round trip. It serves a workflow that runs by itself, and that seldom changes during a step.
    pub(super) fn presume(&mut self) -> Option<Opening<'a>> {
        let (flow, fronts) = (self.memory.flow.take()?, self.lineup.lookout.recall()?);
        let [done @ Done { report: Report { job, outcome: Outcome::Returned(output), .. }, .. }] = self.results else {
            return None;
        };
        let is_small = flow.state.size() + output.size() < PRESUMABLE_BYTES;
        (is_small && self.on_desk.is_none() && job.workflow() == Some(flow.id) && self.memory.webhooks.is_fresh()).then(
            || {
                let presumed = Some(OptimisticCommit { job: job.clone(), worker: self.worker });
                Opening {
                    ours: vec![done],
                    flows: vec![flow],
                    released: Vec::new(),
                    fronts,
                    remembered: true,
                    presumed,
                }
            },
        )
    }

    /// Takes one round trip. `None` if the worker has been taken over.
    pub(super) fn inquire(&mut self, store: &mut Store) -> Result<Option<Opening<'a>>> {
        let is_ours = |done: &&Done| done.report.job.claim.is_some_and(|claim| claim.worker == self.worker);
        let mut ours = self.results.iter().filter(is_ours).collect_vec();
        let states = ours.iter().filter_map(|done| Some((done.report.job.workflow()?, done.state.clone()?)));
        self.memory.states.extend(states);
        let needed = ours.iter().filter_map(|done| Ledger::needed_for(&done.report)).collect_vec();
        let ids = ours.iter().map(|done| done.report.job.id).collect_vec();
        let reports = ours.iter().map(|done| &done.report);
        let completed =
            reports.filter(|report| report.job.kind == Kind::Job && matches!(report.outcome, Outcome::Returned(_)));

        // What is in doubt may still be under way, and must end first.
        let hold = workers::lock(
            store,
            self.worker,
            if self.on_desk.is_some() { Lock::Update } else { Lock::Share },
            &self.memory.webhooks,
        )?;
        // Workflows are locked before their jobs, as everywhere.
        let flows = workflows::fetch(store, &needed, &self.memory.states, Lock::Update)?;
        let fence = jobs::fence(store, &ids, self.worker)?;
        let followers = followers::ask(store, &completed.map(|report| report.job.id).collect_vec())?;
        let look = self.look(store, !needed.is_empty())?;
        if !hold.read(store, &mut self.memory.webhooks)? {
            return Ok(None);
        }

        let (flows, fence) = (flows.read(store, &self.memory.states)?, fence.read(store)?);
        // What fails the fence was committed by a transaction whose reply was lost.
        ours.retain(|done| fence.get(&done.report.job.id) == Some(&done.report.job.attempts));
        let released = followers.read(store, |job| fence.contains_key(&job))?;
        let (fronts, remembered) = self.lineup.lookout.read(store, look)?;
        Ok(Some(Opening { ours, flows, fronts, remembered, released, presumed: None }))
    }

    /// With `has_own_work`, a look of a moment ago will do.
    pub(super) fn look(&self, store: &mut Store, has_own_work: bool) -> Result<Look<'a>> {
        if self.intake != Intake::Everything || self.room.is_none_or(|room| room.jobs == 0) {
            return Ok(Look::Remembered(Fronts::new()));
        }
        self.lineup.lookout.look(store, &self.orders.queues, has_own_work)
    }
}
