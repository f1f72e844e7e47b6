//! The job record. Everything that runs PHP is a job, including workflow steps and callbacks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{BatchId, CALLBACK_QUEUE, Failure, JobId, Limits, Policy, Time, WorkerId, WorkflowId, is_default};

pub const DEFAULT_ATTEMPTS: u32 = 3;
/// The reason given for burying a job whose workflow or machine has moved on without it.
pub const SUPERSEDED: &str = "Superseded";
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

/// The role of a job, which decides how its handler is called and what its result means.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A standalone job, which belongs to no workflow or machine.
    Job,
    #[default]
    Step,
    /// One handler of a parallel step.
    Branch,
    /// One item of a `for_each`.
    Item,
    Reducer,
    /// The condition class of a repeat.
    Condition,
    /// A timer. It runs no PHP, and completes once it is due.
    Delay,
    /// The entry action of a machine's state.
    Action,
    /// A deadline handler or a warning, which nothing waits for.
    Alert,
    /// A compensation or a cancel handler. A workflow runs these one at a time.
    Undo,
    /// The `failed()` method of a job class.
    FailedHook,
    ChainCatch,
    BatchCallback,
    /// One delivery to a webhook.
    Webhook,
    /// The WordPress actions for one transaction's outcomes.
    Actions,
}

impl Kind {
    pub fn is_callback(self) -> bool {
        matches!(
            self,
            Self::Alert
                | Self::Undo
                | Self::FailedHook
                | Self::ChainCatch
                | Self::BatchCallback
                | Self::Webhook
                | Self::Actions
        )
    }

    /// Whether a cancel runs jobs of this kind in the caller's process, before it returns.
    pub fn is_clean_up(self) -> bool {
        matches!(self, Self::Undo | Self::BatchCallback | Self::Actions)
    }
}

/// Where in a workflow a job belongs: the step, the visit to that step, and the index of the branch or item.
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
    /// How many attempts have begun, including the current one if the job is claimed.
    pub attempts: u32,
    pub max_attempts: u32,
    pub available_at: Time,
    pub place: Option<Place>,
    /// Whether the job must be claimed alone, never in a group: it may have crashed a worker, say, or its result may
    /// make other jobs unnecessary.
    pub alone: bool,
    pub claim: Option<Claim>,
    pub batch: Option<BatchId>,
    /// Whether the job waits for another, and can't be claimed until that one completes.
    pub blocked: bool,
    pub extras: Option<Arc<Extras>>,
}

/// The fields that few jobs use. They are stored in one column, which is `NULL` for all other jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// Whether `max_attempts` was set at dispatch, which overrides the handler's `config()`.
    #[serde(skip_serializing_if = "is_default")]
    pub own_attempts: bool,
    /// The options set on the job's step, which override the handler's `config()`.
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<Box<Policy>>,
    /// The payload that the workflow's definition gives to this handler.
    #[serde(skip_serializing_if = "is_default")]
    pub payload: Option<Value>,
    /// The key of a unique job: a hash that keeps duplicates from being dispatched.
    #[serde(skip_serializing_if = "is_default")]
    pub unique: Option<String>,
    /// Callbacks to run in turn: after a job is buried, or after a callback ends.
    #[serde(skip_serializing_if = "is_default")]
    pub callbacks: Vec<(Kind, Arc<str>)>,
    /// For a callback: the job or the batch that it is about.
    #[serde(skip_serializing_if = "is_default")]
    pub about: Option<u64>,
    /// For a callback: why that job was buried.
    #[serde(skip_serializing_if = "is_default")]
    pub failure: Option<Failure>,
    /// For an item of a step with a compensation. If it succeeds after its workflow has left the step, it is compensated
    /// by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub may_outlast_step: bool,
    /// Why the stored column could not be read, if it could not. Such a job can only fail.
    #[serde(skip)]
    pub damage: Option<String>,
}

impl Extras {
    pub fn stored(self) -> Option<Arc<Self>> {
        (!is_default(&self)).then(|| Arc::new(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    pub worker: WorkerId,
    /// Whether the job was claimed in a group. After a crash, nobody can tell whether such a job had started.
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

    pub fn extras(&self) -> &Extras {
        static NONE: std::sync::LazyLock<Extras> = std::sync::LazyLock::new(Extras::default);
        self.extras.as_deref().unwrap_or(&NONE)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        Arc::make_mut(self.extras.get_or_insert_default())
    }

    pub fn workflow(&self) -> Option<WorkflowId> {
        self.place.map(|place| place.workflow)
    }
}
