//! Finding the queues' names, and counting each queue's jobs.

use itertools::Itertools;
use serde::Serialize;
use strum::VariantNames;

use super::count_of;
use crate::model::{CALLBACK_QUEUE, JobStatus, Result, Time};
use crate::store::Store;
use crate::store::connection::sql::{At, Text, list};
use crate::store::tables::jobs::OPEN_LANES;
use crate::store::tables::queue_states;

/// How many queues are looked for among the jobs of one status.
const MOST_QUEUES: usize = 250;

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
pub fn names(store: &mut Store) -> Result<Vec<String>> {
    let paused = store.db.select(format!("SELECT queue FROM {}", store.tables.queue_states))?;
    let (mut names, mut reached) =
        (Vec::new(), JobStatus::VARIANTS.iter().map(|status| (status, String::new())).collect_vec());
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
        names.extend(reached.iter().map(|(_, name)| name.clone()));
    }
    names.extend(store.db.reply(paused)?.rows.into_iter().map(|mut row| row.get()));
    names.retain(|name| name != CALLBACK_QUEUE);
    Ok(names)
}

/// The backlog of each queue, in the order given.
pub fn backlogs(store: &mut Store, queues: &[String], most: Option<u64>) -> Result<Vec<Backlog>> {
    let now = store.now();
    let tickets = queues.iter().map(|queue| store.db.select(backlog_query(store, queue, now, most))).try_collect()?;
    let backlogs = store.db.all_rows(tickets)?.into_iter().map(|mut row| Backlog {
        due: row.get(),
        later: row.get(),
        running: row.get(),
        buried: row.get(),
        paused: !row.flag(),
        due_since: OPEN_LANES.iter().filter_map(|_| row.time()).filter(|first| *first <= now).min(),
    });
    Ok(backlogs.collect())
}

fn backlog_query(store: &Store, queue: &str, now: Time, most: Option<u64>) -> String {
    let (now, open) = (At(now), list(OPEN_LANES));
    let jobs = |condition: &str| {
        format!("{} FORCE INDEX (by_turn) WHERE queue = {} AND {condition}", store.tables.jobs, Text(queue))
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
        "SELECT {}, {}, {}",
        counts.iter().map(|condition| count_of(&jobs(condition), most)).format(", "),
        queue_states::is_open(store, queue),
        firsts.join(", ")
    )
}
