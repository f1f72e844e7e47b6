//! What streaming steps have yielded so far.

use crate::model::{Job, JobId, Place, Result, Time, WorkflowId};
use crate::store::Db;
use crate::store::connection::sql::{Opt, second};

pub struct Chunk {
    pub job: JobId,
    pub index: u32,
    pub workflow: Option<WorkflowId>,
    pub created_at: Option<Time>,
    pub content: Vec<u8>,
}

/// Given the `claimed` job, it stores nothing once another worker has taken that over. Says whether it stored it.
pub fn put(db: &mut Db, chunk: &Chunk, claimed: Option<&Job>) -> Result<bool> {
    let fence = claimed.map(|job| {
        format!(
            "FROM {} WHERE id = {} AND status = 'processing' AND attempts = {}",
            db.tables.jobs, job.id, job.attempts
        )
    });
    let place = claimed.and_then(|job| job.place);
    let statement = format!(
        "REPLACE INTO {} (job_id, chunk_index, workflow_id, visit, branch, created_at, content) SELECT {}, {}, {}, {}, {}, {}, X'{}' {}",
        db.tables.chunks,
        chunk.job,
        chunk.index,
        Opt(chunk.workflow),
        Opt(place.map(|place| place.visit)),
        Opt(place.map(|place| place.branch)),
        second(db.now()),
        hex::encode(&chunk.content),
        fence.unwrap_or_default()
    );
    Ok(db.execute(statement)?.changed > 0)
}

fn find(db: &mut Db, condition: String) -> Result<Vec<Chunk>> {
    let query = format!(
        "SELECT job_id, chunk_index, workflow_id, created_at, content FROM {} WHERE {condition} ORDER BY job_id, chunk_index",
        db.tables.chunks
    );
    db.rows(query, |mut row| Chunk {
        job: row.get(),
        index: row.get(),
        workflow: row.maybe(),
        created_at: row.time(),
        content: row.bytes().unwrap_or_default(),
    })
}

pub fn of_job(db: &mut Db, job: JobId) -> Result<Vec<Chunk>> {
    find(db, format!("job_id = {job}"))
}

/// A retry of its workflow gives a step a new job, which goes on from the chunks of the one before.
pub fn inherit(db: &mut Db, job: JobId, Place { workflow, visit, branch, .. }: Place) -> Result<()> {
    let table = db.tables.chunks.clone();
    db.send(format!(
        "UPDATE IGNORE {table} FORCE INDEX (of_workflow) SET job_id = {job} \
         WHERE workflow_id = {workflow} AND visit = {visit} AND branch = {branch} AND job_id < {job}"
    ))
}

pub fn of_workflow(db: &mut Db, workflow: WorkflowId) -> Result<Vec<Chunk>> {
    find(db, format!("workflow_id = {workflow}"))
}

pub fn count(db: &mut Db, job: JobId) -> Result<u64> {
    Ok(db.row(format!("SELECT COUNT(*) FROM {} WHERE job_id = {job}", db.tables.chunks))?.unwrap_or_default().get())
}

pub fn clear(db: &mut Db, jobs: &[JobId]) -> Result<()> {
    let table = db.tables.chunks.clone();
    db.for_ids(jobs, |ids| format!("DELETE FROM {table} WHERE job_id IN ({ids})")).map(drop)
}
