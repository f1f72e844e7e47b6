//! Finding the queues' names, and counting each queue's jobs.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use strum::VariantNames;

use super::count_of;
use crate::model::{CALLBACK_QUEUE, JobStatus, Result, Time};
use crate::store::Store;
use crate::store::connection::sql::{At, Text, in_queue, list};
use crate::store::tables::jobs::OPEN_LANES;
use crate::store::tables::queue_states;

/// How many queues are looked for among the jobs of one status.
const MOST_QUEUES: usize = 250;
/// How many of a name's jobs a bounded search reads to find the names that the index takes for the same.
const SPELLING_SAMPLE: usize = 1000;

#[derive(Serialize)]
pub struct Backlog {
    due: u64,
    /// Pending jobs that can't run yet: delayed, backing off, or held by a limit, another job or a paused workflow.
    later: u64,
    running: u64,
    buried: u64,
    paused: bool,
    /// When the job that has been due longest came due.
    due_since: Option<Time>,
}

/// The queues that have jobs or are paused. A name may come more than once.
pub fn names(store: &mut Store, is_bounded: bool) -> Result<Vec<Arc<str>>> {
    let paused = store.db.select(format!("SELECT queue FROM {}", store.tables.queue_states))?;
    let limit = if is_bounded { format!("LIMIT {SPELLING_SAMPLE}") } else { String::new() };
    let mut spellings = Vec::new();
    let mut reached = JobStatus::VARIANTS.iter().map(|status| (status, String::new())).collect_vec();
    // One index lookup for each name. DISTINCT would read every job.
    for _ in 0..MOST_QUEUES {
        let table = &store.tables.jobs;
        let dives = reached.iter().map(|(status, last)| {
            store
                .db
                .select(format!("SELECT MIN(queue) FROM {table} WHERE status = '{status}' AND queue > {}", Text(last)))
        });
        let dives = dives.try_collect()?;
        let next = reached.into_iter().zip(store.db.all_rows(dives)?);
        reached = next.filter_map(|((status, _), mut row)| Some((status, row.string()?))).collect();
        // The index ignores accents, so one of its names can stand for several queues.
        for (status, name) in &reached {
            spellings.push(store.db.select(format!(
                "SELECT DISTINCT CAST(queue AS BINARY) FROM (SELECT queue FROM {table} FORCE INDEX (by_turn) \
                 WHERE status = '{status}' AND queue = {} {limit}) AS sample",
                Text(name)
            ))?);
        }
    }
    spellings.push(paused);
    let names = store.db.all_rows(spellings)?.into_iter().map(|mut row| row.name());
    Ok(names.filter(|name| &**name != CALLBACK_QUEUE).collect())
}

/// The backlog of each queue, in the order given.
pub fn backlogs(store: &mut Store, queues: &[Arc<str>], most: Option<u64>) -> Result<Vec<Backlog>> {
    let now = store.now();
    let tickets = queues.iter().map(|queue| store.db.select(backlog_query(store, queue, now, most))).try_collect()?;
    let open: HashSet<_> = queue_states::open_among(store, queues)?.read(store)?.into_iter().collect();
    let backlogs = queues.iter().zip(store.db.all_rows(tickets)?).map(|(queue, mut row)| Backlog {
        due: row.get(),
        later: row.get(),
        running: row.get(),
        buried: row.get(),
        paused: !open.contains(queue),
        due_since: OPEN_LANES.iter().filter_map(|_| row.time()).filter(|first| *first <= now).min(),
    });
    Ok(backlogs.collect())
}

fn backlog_query(store: &Store, queue: &str, now: Time, most: Option<u64>) -> String {
    let (now, open) = (At(now), list(OPEN_LANES));
    let jobs = |condition: &str| {
        format!("{} FORCE INDEX (by_turn) WHERE {} AND {condition}", store.tables.jobs, in_queue(queue))
    };
    let counts = [
        format!("status = 'pending' AND lane IN ({open}) AND available_at <= {now}"),
        format!("status = 'pending' AND (lane IN ({open}) AND available_at > {now} OR lane NOT IN ({open}))"),
        "status = 'processing'".to_owned(),
        "status = 'buried'".to_owned(),
    ];
    let firsts = OPEN_LANES.map(|lane| {
        let due = jobs(&format!("status = 'pending' AND lane = {lane}"));
        format!("(SELECT available_at FROM {due} ORDER BY available_at LIMIT 1)")
    });
    format!(
        "SELECT {}, {}",
        counts.iter().map(|condition| count_of(&jobs(condition), most)).format(", "),
        firsts.join(", ")
    )
}
