//! The outcomes of jobs and workflows that are reported to webhooks and WordPress actions.

use super::{Entry, Kind, Logged, State};

/// The priority of webhook deliveries. They share the hidden callback queue, and their own priority lets workers claim
/// them separately.
pub const DELIVERY_PRIORITY: u8 = 1;

/// A kind of outcome that a webhook or a WordPress action can subscribe to.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
pub enum Topic {
    #[strum(serialize = "job.completed")]
    JobCompleted,
    /// An attempt failed, and another will follow.
    #[strum(serialize = "job.failed")]
    JobFailed,
    #[strum(serialize = "job.buried")]
    JobBuried,
    #[strum(serialize = "workflow.completed")]
    WorkflowCompleted,
    #[strum(serialize = "workflow.failed")]
    WorkflowFailed,
    #[strum(serialize = "workflow.cancelled")]
    WorkflowCancelled,
    #[strum(serialize = "workflow.deadline_exceeded")]
    WorkflowDeadlineExceeded,
    /// A compensation or a cancel handler has used up its attempts.
    #[strum(serialize = "workflow.compensation_failed")]
    WorkflowCompensationFailed,
}

/// A set with one bit for each topic, in the order of their declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Topics(pub u8);

impl Topics {
    pub const ALL: Self = Self(u8::MAX);
    pub const NONE: Self = Self(0);

    pub fn has(self, topic: Topic) -> bool {
        self.0 >> topic as u8 & 1 == 1
    }

    pub fn without(self, topic: Topic) -> Self {
        Self(self.0 & !(1 << topic as u8))
    }

    pub fn with(self, topic: Topic) -> Self {
        Self(self.0 | 1 << topic as u8)
    }
}

impl Topic {
    /// The topic that a log entry is reported under, if any. Other callbacks than compensations have none, so a
    /// webhook delivery or a listener never triggers another.
    pub fn of(entry: &Entry) -> Option<Self> {
        Some(match entry.event {
            Logged::Buried if entry.kind == Some(Kind::Undo) => Self::WorkflowCompensationFailed,
            _ if entry.kind.is_some_and(|kind| kind.is_callback() || kind == Kind::Delay) => return None,
            Logged::Completed => Self::JobCompleted,
            Logged::Failed => Self::JobFailed,
            Logged::Buried => Self::JobBuried,
            Logged::WorkflowCompleted => Self::WorkflowCompleted,
            Logged::WorkflowFailed => Self::WorkflowFailed,
            Logged::WorkflowCancelled => Self::WorkflowCancelled,
            Logged::WorkflowDeadlineExceeded => Self::WorkflowDeadlineExceeded,
            _ => return None,
        })
    }

    pub fn action(self) -> String {
        format!("queuety_{}", self.to_string().replace('.', "_"))
    }
}

/// One outcome, as a listener gets it.
pub struct Notice {
    pub topic: Topic,
    /// The id of the job or the workflow.
    pub id: Option<u64>,
    pub data: State,
}

impl Notice {
    /// `culprit` is the handler of the job that failed a workflow, if one did.
    pub fn new(topic: Topic, entry: &Entry, culprit: Option<&str>) -> Self {
        let of_job = || State::of("job_id", &entry.job).with("handler", &entry.handler).with("queue", &entry.queue);
        let of_workflow = || State::of("workflow_id", &entry.workflow);
        let mut data = match topic {
            Topic::JobCompleted => of_job().with("duration_ms", &entry.duration_ms),
            Topic::JobFailed => of_job().with("attempt", &entry.attempt),
            Topic::JobBuried => of_job(),
            Topic::WorkflowFailed => of_workflow().with("job_id", &entry.job).with("handler", &culprit),
            Topic::WorkflowCompensationFailed => {
                of_workflow().with("job_id", &entry.job).with("handler", &entry.handler)
            }
            _ => of_workflow(),
        };
        if let Some(failure) = &entry.failure {
            data = data.with("error_message", &failure.message);
        }
        match (entry.kind, entry.workflow) {
            _ if topic == Topic::WorkflowCompensationFailed => Self { topic, id: entry.workflow, data },
            (None, _) => Self { topic, id: entry.workflow, data: data.with("name", &entry.handler) },
            (_, None) => Self { topic, id: entry.job, data },
            (_, workflow) => Self { topic, id: entry.job, data: data.with("workflow_id", &workflow) },
        }
    }
}
