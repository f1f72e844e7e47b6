//! What can happen to a workflow, and what it can ask.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{BranchResult, Signal, StatusRow, Undo, Upstream};
use crate::model::{State, WorkflowId};

/// What a caller wants of a workflow. Unlike an event, it can be refused.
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
    /// To go on after `step`, which left `state`.
    Rewind {
        step: u32,
        state: State,
    },
}

#[derive(Clone, Debug)]
pub enum Event {
    /// It has just been stored.
    Begin,
    /// It has just been stored, as a fork or a replay.
    Copied,
    /// Its deadline or its alarm may be due.
    Tick,
    /// Enough of the items or workflows that this visit counts may have ended.
    Tallied { visit: u64 },
    /// Another workflow's wait has closed a cycle, which this visit's wait may be part of.
    CycleClosed { visit: u64 },
    /// Its parent has failed or was cancelled.
    ParentEnded { cancelled: bool },
    /// Its child has finished cleaning up, or had completed with this state.
    ChildCleanedUp { completed: Option<State> },
    /// Its parent is being retried.
    ParentRetried,
    /// Its child goes on after the retry.
    ChildRetried,
    /// Its parent has been rewound, and no longer waits for it.
    Disowned,
}

#[derive(Clone, Debug)]
pub enum Ask {
    /// Which branches of this visit have a job that is queued or running?
    LiveJobs,
    /// The same, and the results that its items have so far.
    Items {
        refill: bool,
    },
    /// Its signals that no wait has used.
    Signals,
    /// How do these workflows stand? With `lock`, none of them may end before this transaction does.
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
    /// In the order asked.
    States(Vec<(WorkflowId, State)>),
    NextUndo(Option<Undo>),
}
