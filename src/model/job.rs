use std::sync::Arc;

use super::{JobId, Time, WorkerId, WorkflowId};

pub const DEFAULT_QUEUE: &str = "default";
pub const DEFAULT_ATTEMPTS: u32 = 3;
/// Holds the engine's own callbacks. Every worker serves it first, and no count shows it.
pub const CALLBACK_QUEUE: &str = "__queuety";
/// A job with more data than this is claimed alone, which bounds a worker's memory.
pub const BULKY_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum JobStatus {
    #[default]
    Pending,
    Processing,
    Completed,
    Failed,
    Buried,
}

/// What a job's handler is to the engine, which decides how it is called and what its result means.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    #[default]
    Step,
    /// One handler of a parallel step.
    Branch,
    /// One item of a `for_each`.
    Item,
    Reducer,
    /// The condition class of a repeat.
    Condition,
    /// Runs no PHP: it only has to come due.
    Delay,
    /// A deadline handler or a warning, which nothing waits for.
    Alert,
    /// A compensation or a cancel handler, which run one after another.
    Undo,
}

impl Kind {
    pub fn is_callback(self) -> bool {
        matches!(self, Self::Alert | Self::Undo)
    }
}

/// The part of a workflow that a job stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub workflow: WorkflowId,
    pub step: u32,
    pub visit: u64,
    pub branch: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub id: JobId,
    pub kind: Kind,
    pub queue: Arc<str>,
    pub handler: Arc<str>,
    /// JSON: an item, or the state that a callback is given. A step reads its workflow's state instead.
    pub payload: Option<Arc<str>>,
    pub priority: u8,
    /// The attempts begun, with the one that a claim stands for.
    pub attempts: u32,
    pub max_attempts: u32,
    pub available_at: Time,
    pub place: Option<Place>,
    /// It must never share a claim: it may have crashed a worker, or its result may make others needless.
    pub alone: bool,
    pub claim: Option<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    pub worker: WorkerId,
    /// Claimed with others, so nobody can tell after a crash whether it had started.
    pub grouped: bool,
}

impl Job {
    pub fn callback(kind: Kind, handler: Arc<str>, now: Time) -> Self {
        let queue = CALLBACK_QUEUE.into();
        Self { kind, queue, handler, max_attempts: DEFAULT_ATTEMPTS, available_at: now, alone: true, ..Self::default() }
    }

    pub fn claim(&mut self, claim: Claim) {
        self.attempts += 1;
        self.claim = Some(claim);
    }

    pub fn workflow(&self) -> Option<WorkflowId> {
        self.place.map(|place| place.workflow)
    }
}

/// Queue names ignore letter case.
pub fn same_queue(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}
