//! The decisions of one round.

use std::collections::BTreeMap;

use super::{Changes, Counts, Event};
use crate::model::WorkflowId;

/// What one round's turns leave for the ledger.
#[derive(Default)]
pub(crate) struct Outbox {
    pub changes: Changes,
    pub touched: Vec<WorkflowId>,
    /// Workflows that ended, and whether they completed.
    pub ended: BTreeMap<WorkflowId, bool>,
    pub counts: Counts,
    pub messages: Vec<(WorkflowId, Event)>,
}
