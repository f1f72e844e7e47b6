//! Where the work starts in each of a worker's queues.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::model::Result;
use crate::store::Store;
use crate::store::tables::jobs::{self, Probe, QueueHead};
use crate::store::tables::queue_states::{self, Open};

/// A workflow that runs by itself takes its next steps for so long without a look at the queues.
const EMPTINESS_LASTS: Duration = Duration::from_millis(5);

/// The queues that are not paused, in the worker's order, each with its first job that is due.
pub type Fronts = Vec<(Arc<str>, Option<QueueHead>)>;

#[derive(Default)]
pub struct Lookout {
    /// When all queues were last found empty.
    empty: Option<(Instant, Fronts)>,
}

/// Queries that share a round trip with others.
pub enum Look<'a> {
    Asked(Open<'a>, Vec<(&'a Arc<str>, Probe<'a>)>),
    Remembered(Fronts),
}

impl Lookout {
    pub fn expect_jobs(&mut self) {
        self.empty = None;
    }

    /// The queues, if they were found empty a moment ago.
    pub fn recall(&self) -> Option<Fronts> {
        self.empty.as_ref().filter(|(at, _)| at.elapsed() < EMPTINESS_LASTS).map(|(_, fronts)| fronts.clone())
    }

    /// With `has_own_work`, a look of a moment ago will do.
    pub fn look<'a>(&self, store: &mut Store, queues: &'a [Arc<str>], has_own_work: bool) -> Result<Look<'a>> {
        if let Some(fronts) = self.recall().filter(|_| has_own_work) {
            return Ok(Look::Remembered(fronts));
        }
        let probes = queues.iter().map(|queue| Ok((queue, jobs::probe(store, queue)?))).collect::<Result<_>>()?;
        Ok(Look::Asked(queue_states::open_among(store, queues)?, probes))
    }

    /// Also says whether they are only remembered.
    pub fn read(&mut self, store: &mut Store, look: Look) -> Result<(Fronts, bool)> {
        let (open, probes) = match look {
            Look::Asked(open, probes) => (open.read(store)?, probes),
            Look::Remembered(fronts) => return Ok((fronts, true)),
        };
        let probes = probes.into_iter().filter(|(queue, _)| open.contains(queue));
        let fronts =
            probes.map(|(queue, probe)| Ok((queue.clone(), probe.read(store)?))).collect::<Result<Fronts>>()?;
        self.empty = fronts.iter().all(|(_, front)| front.is_none()).then(|| (Instant::now(), fronts.clone()));
        Ok((fronts, false))
    }
}
