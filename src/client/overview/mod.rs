//! What the admin page, the health checks and the metrics show. Times are in microseconds.

pub mod activity;
pub mod classes;
pub mod due;
pub mod metrics;
mod timeline;
pub mod workflows;

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use strum::VariantNames;

use crate::model::{JobStatus, MachineStatus, Result, Status, queue_key};
use crate::store::Store;
use crate::store::overview::paging::{self, Filter, Listed};
use crate::store::overview::{lists, queues, workers};

/// With more queues than this, each queue's counts stop at a tenth of the usual bound.
const FEW_QUEUES: usize = 10;

#[derive(Serialize)]
pub struct Queue {
    name: Arc<str>,
    #[serde(flatten)]
    backlog: queues::Backlog,
    /// The bound at which counting stopped. A count above it means "more than this".
    counted_to: Option<u64>,
    workers: usize,
}

/// Each queue that has jobs or a worker, or is paused, sorted by name.
pub fn queues(store: &mut Store, most: Option<u64>) -> Result<Vec<Queue>> {
    let served = workers::all(store)?.into_iter().filter(|worker| worker.alive).flat_map(|worker| worker.queues);
    let served = served.collect_vec();
    let mut names = queues::names(store, most.is_some())?;
    names.extend(served.iter().map(|name| name.as_str().into()));
    let names = names.into_iter().unique_by(|name| queue_key(name)).sorted_by_cached_key(|name| queue_key(name));
    let (names, served) = (names.collect_vec(), served.iter().counts_by(|name| queue_key(name)));
    let counted_to = most.map(|most| if names.len() > FEW_QUEUES { most / 10 } else { most });
    let backlogs = queues::backlogs(store, &names, counted_to)?;
    let queue = |(name, backlog): (Arc<str>, _)| {
        let workers = served.get(&queue_key(&name)).copied().unwrap_or(0);
        Queue { name, backlog, counted_to, workers }
    };
    Ok(names.into_iter().zip(backlogs).map(queue).collect())
}

pub fn counts(store: &mut Store, listed: Listed, most: Option<u64>) -> Result<IndexMap<&'static str, u64>> {
    let statuses = match listed {
        Listed::Jobs => JobStatus::VARIANTS,
        Listed::Machines => MachineStatus::VARIANTS,
        _ => Status::VARIANTS,
    };
    Ok(statuses.iter().copied().zip(paging::count(store, listed, statuses, most)?).collect())
}

/// Counts running workflows that are past their deadline.
/// The last second is left out, since a worker is about to expire those.
pub fn overdue(store: &mut Store, most: Option<u64>) -> Result<u64> {
    lists::count_overdue(store, store.now() - Duration::from_secs(1), most)
}

#[derive(Serialize)]
pub struct Page<T> {
    rows: Vec<T>,
    older: Option<u64>,
}

pub fn page<T>(
    store: &mut Store,
    listed: Listed,
    filter: &Filter,
    most: usize,
    load: fn(&mut Store, &[u64]) -> Result<Vec<T>>,
) -> Result<Page<T>> {
    let found = paging::find(store, listed, filter, most)?;
    Ok(Page { rows: load(store, &found.ids)?, older: found.older })
}
