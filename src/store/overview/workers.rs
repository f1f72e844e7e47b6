//! The workers that are alive, for the admin page and the health checks.

use serde::Serialize;

use crate::model::{JobId, Result, Time, WorkerId, WorkflowId};
use crate::store::Store;

#[derive(Serialize)]
pub struct Worker {
    id: WorkerId,
    host: String,
    pid: u32,
    pub queues: Vec<String>,
    started_at: Time,
    /// Whether its lease holds. A dead worker keeps its row until another takes its jobs over.
    pub alive: bool,
    /// Fast jobs are claimed several at a time. The oldest comes first.
    jobs: Vec<Claimed>,
}

#[derive(Serialize)]
struct Claimed {
    id: JobId,
    handler: String,
    workflow_id: Option<WorkflowId>,
    since: Option<Time>,
}

pub fn all(store: &mut Store) -> Result<Vec<Worker>> {
    let query = format!(
        "SELECT id, host, pid, queues, started_at, lease_ends_at >= UTC_TIMESTAMP(6) FROM {} ORDER BY id",
        store.tables.workers
    );
    let mut workers = store.db.rows(query, |mut row| Worker {
        id: row.get(),
        host: row.get(),
        pid: row.get(),
        queues: row.name().split_terminator(',').map(str::to_owned).collect(),
        started_at: row.time().unwrap_or_default(),
        alive: row.flag(),
        jobs: Vec::new(),
    })?;
    let query = format!(
        "SELECT worker_id, id, handler, workflow_id, reserved_at FROM {} FORCE INDEX (by_turn) \
         WHERE status = 'processing' ORDER BY id",
        store.tables.jobs
    );
    for mut row in store.db.execute(query)?.rows {
        let owner: WorkerId = row.get();
        if let Some(worker) = workers.iter_mut().find(|worker| worker.id == owner) {
            worker.jobs.push(Claimed {
                id: row.get(),
                handler: row.get(),
                workflow_id: row.maybe(),
                since: row.time(),
            });
        }
    }
    Ok(workers)
}
