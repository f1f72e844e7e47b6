//! A workflow's inputs (commands and events), and the queries that it can make of the database.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{BranchResult, Signal, StatusRow, Undo, Upstream};
use crate::model::{JobId, State, WorkflowId};

/// A caller's request to a workflow. Unlike an event, it can be refused.
#[derive(Clone, Debug)]
pub enum Command {
    Pause,
    Resume,
    Cancel,
    Retry,
    Signal {
        name: Arc<str>,
        payload: State,
    },
    ExtendDeadline {
        seconds: u64,
    },
    /// Go back, and continue after `step` with the `state` that it left. `items` are the results so far, if the
    /// workflow is at a `for_each`.
    Rewind {
        step: u32,
        state: State,
        items: Vec<BranchResult>,
    },
}

/// Something that has happened, and that a workflow must react to.
#[derive(Clone, Debug)]
pub enum Event {
    /// The workflow has just been stored.
    Begin,
    /// The workflow has just been stored as a fork or a replay of another.
    Copied,
    /// The workflow's deadline, its deadline warning or a wait's time-out may be due.
    Tick,
    /// The visit's tally has run out, so enough of its items or awaited workflows may have ended.
    Tallied { visit: u64 },
    /// Another workflow's wait has closed a cycle, which this visit's wait may be part of.
    CycleClosed { visit: u64 },
    /// The workflow's parent has failed or was cancelled.
    ParentEnded { cancelled: bool },
    /// The workflow's child has finished cleaning up. `completed` is the child's state if it had completed.
    ChildCleanedUp { completed: Option<State> },
    /// The workflow's parent is being retried.
    ParentRetried,
    /// The workflow's child can continue after the retry, and need not be replaced.
    ChildRetried,
    /// The workflow's parent has been rewound, and no longer waits for it.
    Disowned,
    /// The workflow came with a copy of the site, and must not run there.
    Discarded,
    /// A person has written off the compensations with these jobs, which had failed.
    UndosDismissed(Vec<JobId>),
}

/// A query for stored facts. The engine does no I/O, so a turn leaves an `Ask`, and the workflow gets the [`Answer`] in
/// the next round of the same transaction.
#[derive(Clone, Debug)]
pub enum Ask {
    /// Which branches of this visit have a job that is queued or running?
    LiveJobs,
    /// The results of this visit's items so far. With `refill`, also which items have a job queued or running, so that
    /// the rest can be queued again.
    Items {
        refill: bool,
    },
    /// The workflow's signals that no wait has used, except those that the open wait has seen and passed over.
    Signals,
    /// The statuses of these workflows. With `lock`, none of them can end before this transaction does.
    Statuses {
        ids: Vec<WorkflowId>,
        lock: bool,
    },
    States {
        ids: Vec<WorkflowId>,
    },
    /// Takes the newest step off the list of those to undo.
    NextUndo,
}

/// The stored facts that the [`Ask`] of the same name asked for.
#[derive(Debug)]
pub enum Answer {
    LiveJobs(HashSet<u32>),
    Items {
        refill: bool,
        live: HashSet<u32>,
        results: Vec<BranchResult>,
    },
    Signals(Vec<Signal>),
    Statuses {
        found: HashMap<WorkflowId, StatusRow>,
        upstream: Upstream,
        locked: bool,
    },
    /// The workflows' states, in the order asked.
    States(Vec<(WorkflowId, State)>),
    NextUndo(Option<Undo>),
}
