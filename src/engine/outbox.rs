//! The decisions of one round, collected until the ledger acts on them.

use std::collections::BTreeMap;

use super::{Changes, Counts, Event};
use crate::model::WorkflowId;

/// What one round's turns leave for the ledger.
#[derive(Default)]
pub(crate) struct Outbox {
    pub changes: Changes,
    /// Workflows that had a turn.
    pub touched: Vec<WorkflowId>,
    /// Workflows that ended, and whether they completed.
    pub ended: BTreeMap<WorkflowId, bool>,
    pub counts: Counts,
    /// Events to deliver, each with the workflow that receives it.
    pub messages: Vec<(WorkflowId, Event)>,
}
