//! What streaming steps have yielded so far.

use crate::model::{Job, JobId, Place, Result, Time, WorkflowId};
use crate::store::Store;
use crate::store::connection::sql::{Opt, second};

pub struct Chunk {
    pub job: JobId,
    pub index: u32,
    pub workflow: Option<WorkflowId>,
    pub created_at: Option<Time>,
    pub content: Vec<u8>,
}

/// Stores a chunk, and returns whether it did. If `claimed` is given, nothing is stored once that claim is lost.
pub fn put(store: &mut Store, chunk: &Chunk, claimed: Option<&Job>) -> Result<bool> {
    let fence = claimed.map(|job| {
        format!(
            "FROM {} WHERE id = {} AND status = 'processing' AND attempts = {}",
            store.tables.jobs, job.id, job.attempts
        )
    });
    let place = claimed.and_then(|job| job.place);
    let statement = format!(
        "REPLACE INTO {} (job_id, chunk_index, workflow_id, visit, branch, created_at, content) SELECT {}, {}, {}, {}, {}, {}, X'{}' {}",
        store.tables.chunks,
        chunk.job,
        chunk.index,
        Opt(chunk.workflow),
        Opt(place.map(|place| place.visit)),
        Opt(place.map(|place| place.branch)),
        second(store.now()),
        hex::encode(&chunk.content),
        fence.unwrap_or_default()
    );
    Ok(store.db.execute(statement)?.changed > 0)
}

fn find(store: &mut Store, condition: String) -> Result<Vec<Chunk>> {
    let query = format!(
        "SELECT job_id, chunk_index, workflow_id, created_at, content FROM {} WHERE {condition} ORDER BY job_id, chunk_index",
        store.tables.chunks
    );
    store.db.rows(query, |mut row| Chunk {
        job: row.get(),
        index: row.get(),
        workflow: row.maybe(),
        created_at: row.time(),
        content: row.bytes().unwrap_or_default(),
    })
}

pub fn of_job(store: &mut Store, job: JobId) -> Result<Vec<Chunk>> {
    find(store, format!("job_id = {job}"))
}

/// Reassigns the chunks of a step's earlier jobs to `job`.
/// Retrying a workflow gives the step a new job, which continues from them.
pub fn inherit(store: &mut Store, job: JobId, Place { workflow, visit, branch, .. }: Place) -> Result<()> {
    let table = &store.tables.chunks;
    store.db.send(format!(
        "UPDATE IGNORE {table} FORCE INDEX (of_workflow) SET job_id = {job} \
         WHERE workflow_id = {workflow} AND visit = {visit} AND branch = {branch} AND job_id < {job}"
    ))
}

pub fn of_workflow(store: &mut Store, workflow: WorkflowId) -> Result<Vec<Chunk>> {
    find(store, format!("workflow_id = {workflow}"))
}

pub fn count(store: &mut Store, job: JobId) -> Result<u64> {
    Ok(store
        .db
        .row(format!("SELECT COUNT(*) FROM {} WHERE job_id = {job}", store.tables.chunks))?
        .unwrap_or_default()
        .get())
}

pub fn clear(store: &mut Store, jobs: &[JobId]) -> Result<()> {
    let table = &store.tables.chunks;
    store.db.for_ids(jobs, |ids| format!("DELETE FROM {table} WHERE job_id IN ({ids})")).map(drop)
}
