//! The stages of the conversion, and their order.

use super::chunk::Chunk;
use super::{history, jobs, machines, reopen, schedules, workflows};
use crate::model::Result;
use crate::store::legacy::{Found, copies};

type Work = fn(&mut Chunk) -> Result<()>;

pub struct Stage {
    pub name: &'static str,
    /// The old table whose ids it goes through.
    pub table: &'static str,
    pub convert: Work,
    /// Finds the problems that `convert` would, and writes nothing.
    pub check: Option<Work>,
}

const fn stage(table: &'static str, convert: Work) -> Stage {
    Stage { name: table, table, convert, check: None }
}

/// The stages in order. History comes before the checkpoints that end it, and machines before their actions' jobs.
/// Workflows come after their jobs and signals, and are reopened last, once all that they may wait for is there.
const STAGES: &[Stage] = &[
    stage("logs", |chunk| copies::logs(chunk.store, &chunk.slice)),
    stage("workflow_events", history::of_workflows),
    stage("state_machine_events", history::of_machines),
    Stage { check: Some(machines::check), ..stage("state_machines", machines::convert) },
    stage("batches", |chunk| copies::batches(chunk.store, &chunk.slice)),
    Stage { check: Some(jobs::check), ..stage("jobs", jobs::convert) },
    stage("signals", |chunk| copies::signals(chunk.store, &chunk.slice)),
    Stage { check: Some(workflows::check), ..stage("workflows", workflows::convert) },
    stage("workflow_dispatch_keys", |chunk| copies::workflow_keys(chunk.store, &chunk.slice)),
    Stage { check: Some(schedules::check), ..stage("schedules", schedules::convert) },
    stage("webhooks", |chunk| copies::webhooks(chunk.store, &chunk.slice)),
    stage("artifacts", |chunk| copies::artifacts(chunk.store, &chunk.slice)),
    stage("chunks", |chunk| copies::chunks(chunk.store, &chunk.slice)),
    Stage { name: "unfinished workflows", ..stage("workflows", reopen::convert) },
];

/// The stages whose table the site has.
pub fn stages(old: &Found) -> impl Iterator<Item = &'static Stage> {
    STAGES.iter().filter(|stage| old.contains_key(stage.table))
}
