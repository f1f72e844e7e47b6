use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use crate::invalid;
use crate::model::{DEFAULT_QUEUE, Result, Settings, WorkerId, limits, queue_key};
use crate::store::Site;
use crate::store::tables::workers::Identity;

/// How many queues one worker may serve. Each costs a statement whenever it looks for work.
const MOST_QUEUES: usize = 1000;
/// The size of the column that lists a worker's queues.
const QUEUE_LIST_BYTES: usize = 65_535;

/// What a worker is to do.
#[derive(Clone)]
pub struct Orders {
    pub site: Site,
    pub settings: Settings,
    /// The most urgent first.
    pub queues: Vec<Arc<str>>,
    pub shift: Shift,
    pub deliveries: Deliveries,
    /// A supervisor knows this process by this token, and replaces it if it ends.
    pub supervised: Option<u64>,
}

impl Orders {
    /// Whether the worker only runs the clean-up of a cancel.
    pub fn is_undoing(&self) -> bool {
        matches!(self.shift, Shift::Undo { .. })
    }
}

/// Whether a worker posts to webhooks, whose endpoints may be slow.
#[derive(Clone, Copy, PartialEq)]
pub enum Deliveries {
    Never,
    /// For a worker that has no supervisor to start a courier.
    WhenIdle,
    Only,
}

#[derive(Clone, Copy)]
pub enum Shift {
    /// Until it is stopped, reaches a limit, or a restart is asked for after its code was loaded.
    Endless { loaded: Instant },
    /// Until nothing is due, or it has run so many jobs, or the time is up.
    Drain { jobs: Option<u64>, until: Option<Instant> },
    /// Runs the clean-up of a cancel, under the lease that the cancel took.
    Undo { worker: WorkerId },
}

pub fn identity(settings: &Settings, queues: &[Arc<str>], token: Option<u64>) -> Identity {
    Identity {
        token: token.unwrap_or(0),
        host: nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned(),
        pid: std::process::id(),
        queues: queues.join(","),
        lease: settings.lease,
    }
}

/// Each entry may itself be a comma-separated list.
pub fn parse_queues(entries: &[String]) -> Result<Vec<Arc<str>>> {
    let names = entries.iter().flat_map(|entry| entry.split(',')).map(str::trim).filter(|name| !name.is_empty());
    let queues: Vec<_> = names.unique_by(|name| queue_key(name)).map(limits::queue).try_collect()?;
    let (count, bytes) = (queues.len(), queues.join(",").len());
    if count > MOST_QUEUES {
        invalid!("Too many queues for one worker: {count}, and the limit is {MOST_QUEUES}. Share them among several.");
    }
    if bytes > QUEUE_LIST_BYTES {
        invalid!("The list of queues is too long: {bytes} bytes, and the limit is {QUEUE_LIST_BYTES}.");
    }
    Ok(if queues.is_empty() { vec![DEFAULT_QUEUE.into()] } else { queues })
}
