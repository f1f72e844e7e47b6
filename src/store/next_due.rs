//! The one query of an idle worker: when is anything next due?

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::connection::sql::in_queue;
use super::schema::{format, meta};
use super::tables::{jobs, queue_states, webhooks};
use super::{Row, Store, Tables};
use crate::model::{CALLBACK_QUEUE, DELIVERY_PRIORITY, Result, Time, Topics};

/// MariaDB frees the memory of a round trip's statements only after the last.
const QUEUES_PER_TRIP: usize = 32;

/// When each kind of work is next due, if any is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NextDue {
    /// The tables are a copy of another site's, so nothing may be acted on.
    pub is_copy: bool,
    pub has_pending_actions: bool,
    pub deadline: Option<Time>,
    pub alarm: Option<Time>,
    pub schedule: Option<Time>,
    pub gate: Option<Time>,
    pub lease_end: Option<Time>,
    /// When a restart was last asked for.
    pub restart: Option<Time>,
    pub callback: Option<Time>,
    pub delivery: Option<Time>,
    /// The topics that have a webhook.
    pub hooked: Topics,
    /// The next job in the queues asked about, leaving out those that are paused.
    pub job: Option<Time>,
}

/// Fails with `Error::Incompatible` once a newer version has migrated the tables.
pub fn take(store: &mut Store, queues: &[Arc<str>]) -> Result<NextDue> {
    let Tables { workflows, schedules, gates, workers, meta: meta_table, jobs: jobs_table, .. } =
        &*store.tables.clone();
    let first_in = |queue: &str, lane: u8| {
        format!(
            "(SELECT available_at FROM {jobs_table} FORCE INDEX (by_turn) WHERE status = 'pending' AND {} AND lane = {lane} \
             ORDER BY available_at LIMIT 1)",
            in_queue(queue)
        )
    };
    let mut parts = vec![
        format!("(SELECT value FROM {meta_table} WHERE name = '{}')", meta::SCHEMA),
        format!("(SELECT value FROM {meta_table} WHERE name = '{}')", meta::OWNER),
        format!("EXISTS (SELECT 1 FROM {})", store.tables.pending_actions),
        format!(
            "(SELECT deadline_at + INTERVAL deadline_us MICROSECOND FROM {workflows} FORCE INDEX (by_deadline) \
             WHERE status = 'running' AND deadline_at IS NOT NULL ORDER BY deadline_at, deadline_us LIMIT 1)"
        ),
        format!("(SELECT MIN(alarm_at) FROM {workflows})"),
        format!("(SELECT MIN(next_run) FROM {schedules} WHERE enabled = 1)"),
        format!("(SELECT MIN(check_at) FROM {gates})"),
        format!("(SELECT MIN(lease_ends_at) FROM {workers})"),
        format!("(SELECT value FROM {meta_table} WHERE name = '{}')", meta::RESTART),
        first_in(CALLBACK_QUEUE, jobs::lane(0)),
        first_in(CALLBACK_QUEUE, jobs::lane(DELIVERY_PRIORITY)),
        webhooks::topics(store),
    ];
    // The first queue rides along. Each other one has a statement of its own, since the server's memory
    // grows with the square of one statement's subqueries.
    let (first, others) = queues.split_at(queues.len().min(1));
    let firsts_in = |queue: &str| jobs::OPEN_LANES.map(|lane| first_in(queue, lane)).join(", ");
    parts.extend(first.iter().flat_map(|queue| [queue_states::is_open(store, queue), firsts_in(queue)]));
    let main = store.db.select(format!("SELECT {}", parts.join(", ")))?;
    let open = queue_states::open_among(store, others)?;
    let mut rows = Vec::new();
    for part in others.chunks(QUEUES_PER_TRIP) {
        let tickets = part.iter().map(|queue| store.db.select(format!("SELECT {}", firsts_in(queue)))).try_collect()?;
        rows.extend(store.db.all_rows(tickets)?);
    }
    let mut row = store.db.reply(main)?.rows.pop().unwrap_or_default();
    format::refuse_newer(row.get())?;
    let (owner, has_pending_actions) = (row.maybe(), row.flag());
    let is_copy = store.origin.as_ref().is_some_and(|origin| origin.is_copy(owner));
    let [deadline, alarm, schedule, gate, lease_end] = [(); 5].map(|()| row.time());
    let (restart, callback, delivery, hooked) = (row.maybe().map(Time), row.time(), row.time(), Topics(row.get()));
    let in_first = first.first().filter(|_| row.flag()).and_then(|_| earliest(&mut row));
    let open: HashSet<_> = open.read(store)?.into_iter().collect();
    let rows = others.iter().zip(rows).filter(|(queue, _)| open.contains(*queue));
    let firsts = rows.filter_map(|(_, mut row)| earliest(&mut row)).chain(in_first);
    Ok(NextDue {
        is_copy,
        has_pending_actions,
        deadline,
        alarm,
        schedule,
        gate,
        lease_end,
        restart,
        callback,
        delivery,
        hooked,
        job: firsts.min(),
    })
}

/// Reads the first time of each open lane, and returns the earliest.
fn earliest(row: &mut Row) -> Option<Time> {
    jobs::OPEN_LANES.iter().filter_map(|_| row.time()).min()
}
