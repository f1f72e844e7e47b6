//! Batches: sets of jobs whose completion is tracked together.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{BatchId, JobId, Time, is_default};

/// A batch and its counts of jobs. It serializes as `Queuety\Batch`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Batch {
    pub id: BatchId,
    pub name: Option<Arc<str>>,
    pub total_jobs: u64,
    pub pending_jobs: u64,
    pub failed_jobs: u64,
    /// Loaded only when a caller asks for the batch, and empty otherwise.
    pub failed_job_ids: Vec<JobId>,
    pub options: BatchOptions,
    pub cancelled_at: Option<Time>,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    /// Whether a job has failed yet, so that the `catch` callback is queued only once.
    pub caught: bool,
    /// Why the stored options could not be read, if they could not. Its jobs are still counted.
    #[serde(skip)]
    pub damage: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BatchOptions {
    #[serde(skip_serializing_if = "is_default")]
    pub then: Option<Arc<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub catch: Option<Arc<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub finally: Option<Arc<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub allow_failures: bool,
}

pub const BATCH_CANCELLED: &str = "Batch cancelled";
