//! The one query of an idle worker: when is anything next due?

use std::sync::Arc;

use super::connection::sql::Text;
use super::schema::{format, meta};
use super::tables::{jobs, queue_states, webhooks};
use super::{Store, Tables};
use crate::model::{CALLBACK_QUEUE, DELIVERY_PRIORITY, Result, Time, Topics};

/// When each kind of work is next due, if any is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NextDue {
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
    let Tables { workflows, schedules, gates, workers, meta: meta_table, jobs: jobs_table, .. } = &*store.tables;
    let first_in = |queue: &str, lane: u8| {
        format!(
            "(SELECT available_at FROM {jobs_table} FORCE INDEX (by_turn) WHERE status = 'pending' AND queue = {} AND lane = {lane} \
             ORDER BY available_at LIMIT 1)",
            Text(queue)
        )
    };
    let mut parts = vec![
        format!("(SELECT value FROM {meta_table} WHERE name = '{}')", meta::SCHEMA),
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
    for queue in queues {
        parts.push(queue_states::is_open(store, queue));
        parts.extend(jobs::OPEN_LANES.map(|lane| first_in(queue, lane)));
    }
    let mut row = store.db.row(format!("SELECT {}", parts.join(", ")))?.unwrap_or_default();
    format::refuse_newer(row.get())?;
    let [deadline, alarm, schedule, gate, lease_end] = [(); 5].map(|()| row.time());
    let (restart, callback, delivery, hooked) = (row.maybe().map(Time), row.time(), row.time(), Topics(row.get()));
    let firsts = queues.iter().filter_map(|_| {
        let open = row.flag();
        jobs::OPEN_LANES.map(|_| row.time()).into_iter().flatten().min().filter(|_| open)
    });
    Ok(NextDue { deadline, alarm, schedule, gate, lease_end, restart, callback, delivery, hooked, job: firsts.min() })
}
