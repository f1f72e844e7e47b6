//! Gates (rate limits, concurrency groups, budgets and locks), the places taken at them, and the jobs that wait there.
//! A gate's row is its lock.

use std::fmt::Write;

use itertools::Itertools;

use super::jobs;
use crate::engine::Requeue;
use crate::engine::jobs::gates::Occupancy;
use crate::model::{Gate, Job, JobId, Result};
use crate::store::connection::sql::{At, Opt, Text, list};
use crate::store::{Key, Lock, Store};

/// The expiry time of a place that only its job can free.
const NEVER: &str = "'9999-01-01'";

fn id(gate: &Gate) -> String {
    Key::of(&gate.name).literal()
}

fn occupancy(store: &mut Store, gate: &str, places: u64) -> Result<Occupancy> {
    let query = format!(
        "SELECT SUM(weight), NULLIF(MIN(until), {NEVER}) FROM {} WHERE gate = {gate} AND until > {}",
        store.tables.gate_places,
        At(store.now())
    );
    let mut row = store.db.row(query)?.unwrap_or_default();
    Ok(Occupancy { places, taken: row.get(), frees_at: row.time() })
}

pub fn lock(store: &mut Store, gate: &Gate) -> Result<Occupancy> {
    let (id, places) = (id(gate), gate.places);
    store.db.send(format!(
        "INSERT INTO {} (gate, places) VALUES ({id}, {places}) ON DUPLICATE KEY UPDATE places = {places}",
        store.tables.gates
    ))?;
    occupancy(store, &id, places.into())
}

pub fn peek(store: &mut Store, gate: &Gate) -> Result<Occupancy> {
    occupancy(store, &id(gate), gate.places.into())
}

pub fn holder(store: &mut Store, gate: &Gate) -> Result<Option<JobId>> {
    let query = format!(
        "SELECT job_id FROM {} WHERE gate = {} AND until > {} LIMIT 1",
        store.tables.gate_places,
        id(gate),
        At(store.now())
    );
    Ok(store.db.row(query)?.map(|mut row| row.get()))
}

/// The places that are wanted by up to `most` jobs that wait in the gate's line, ahead of where this job would.
pub fn wanted_ahead_of(store: &mut Store, gate: &Gate, job: &Job, most: usize) -> Result<u64> {
    let (lane, lines) = (jobs::lane(job.priority), &store.tables.gate_lines);
    let query = format!(
        "SELECT SUM(weight) FROM (SELECT weight FROM {lines} WHERE gate = {} AND queue = {} \
         AND (lane < {lane} OR (lane = {lane} AND job_id < {})) LIMIT {most}) AS ahead",
        id(gate),
        Text(&job.queue),
        job.id
    );
    Ok(store.db.row(query)?.unwrap_or_default().get())
}

/// Takes a place at a gate, which must be locked. Places that no job holds, and that expire together, share a row.
pub fn take_place(store: &mut Store, gate: &Gate, job: JobId) -> Result<()> {
    let until = gate.frees_at(store.now()).map_or(NEVER.into(), |time| At(time).to_string());
    let (job, weight) = (if gate.frees_with_attempt { job } else { 0 }, gate.weight);
    store.db.send(format!(
        "INSERT INTO {} VALUES ({}, {until}, {job}, {weight}) ON DUPLICATE KEY UPDATE weight = weight + {weight}",
        store.tables.gate_places,
        id(gate)
    ))
}

/// Adds jobs to a gate's waiting line, and marks the gate as due for a check.
/// The caller must have moved them to the parked lane.
fn line_up(store: &mut Store, gate: &Gate, waiting: &[&Job]) -> Result<()> {
    let (id, places, now) = (id(gate), gate.places, At(store.now()));
    store.db.send(format!(
        "INSERT INTO {} VALUES ({id}, {places}, {now}) ON DUPLICATE KEY UPDATE places = {places}, check_at = {now}",
        store.tables.gates
    ))?;
    let head = format!("INSERT IGNORE INTO {}", store.tables.gate_lines);
    store.db.insert(&head, "", waiting, |out, job| {
        write!(out, "{id},{},{},{},{}", Text(&job.queue), jobs::lane(job.priority), job.id, gate.weight)
    })
}

/// Adds the jobs that were requeued because a gate was full to that gate's waiting line.
pub fn line_up_requeued(store: &mut Store, requeued: &[Requeue]) -> Result<()> {
    let parked = requeued.iter().filter_map(|requeue| Some((requeue.parked.as_ref()?, &requeue.job)));
    parked
        .chunk_by(|(gate, _)| *gate)
        .into_iter()
        .try_for_each(|(gate, jobs)| line_up(store, gate, &jobs.map(|(_, job)| job).collect_vec()))
}

/// Moves jobs that a claim has locked out of their queue and into a gate's waiting line.
pub fn park(store: &mut Store, gate: &Gate, waiting: &[&Job]) -> Result<()> {
    jobs::park(store, &waiting.iter().map(|job| job.id).collect_vec())?;
    line_up(store, gate, waiting)
}

/// Frees the places that these jobs' attempts took, and lets others in.
pub fn release(store: &mut Store, ids: &[JobId]) -> Result<()> {
    let (places, gates) = (&store.tables.gate_places, &store.tables.gates);
    let with_line = store.db.select_for_ids(ids, |ids| {
        Lock::Update.on(format!(
            "SELECT HEX(gate) FROM {places} FORCE INDEX (of_job) JOIN {gates} USING (gate) \
             WHERE job_id IN ({ids}) AND check_at IS NOT NULL"
        ))
    })?;
    // Only the multi-table form of `DELETE` takes an index hint. A scan would wait for other jobs' places.
    store
        .db
        .for_ids(ids, |ids| format!("DELETE {places} FROM {places} FORCE INDEX (of_job) WHERE job_id IN ({ids})"))?;
    let with_line = store.db.all_rows(with_line)?.into_iter().map(|mut row| row.get::<String>());
    with_line.sorted().dedup().try_for_each(|gate| let_in(store, &Key(gate).literal()))
}

/// Admits waiting jobs at the gates that are due for a check, and returns whether any were due.
pub fn check_due(store: &mut Store) -> Result<bool> {
    let due = format!(
        "SELECT HEX(gate) FROM {} WHERE check_at <= {} ORDER BY check_at LIMIT 100",
        store.tables.gates,
        At(store.now())
    );
    let gates = store.db.rows(Lock::SkipLocked.on(due), |mut row| Key(row.get()))?;
    gates.iter().try_for_each(|gate| let_in(store, &gate.literal()))?;
    Ok(!gates.is_empty())
}

/// Sends as many waiting jobs back to their queues as there are free places. They must still pass the gate.
fn let_in(store: &mut Store, gate: &str) -> Result<()> {
    let (gates, lines) = (store.tables.gates.clone(), store.tables.gate_lines.clone());
    let row = store
        .db
        .row(Lock::Update.on(format!("SELECT places FROM {gates} WHERE gate = {gate} AND check_at IS NOT NULL")))?;
    let Some(places) = row.map(|mut row| row.get::<u64>()) else { return Ok(()) };
    let occupancy = occupancy(store, gate, places)?;
    // Each queue has a line of its own, so that one that is paused or has no worker holds up no other.
    let (mut queue, mut more_wait) = (String::new(), false);
    let after = |queue: &str| {
        format!("SELECT queue FROM {lines} WHERE gate = {gate} AND queue > {} ORDER BY queue LIMIT 1", Text(queue))
    };
    while let Some(mut next) = store.db.row(after(&queue))? {
        queue = next.get();
        more_wait |= let_in_from(store, &format!("gate = {gate} AND queue = {}", Text(&queue)), occupancy)?;
    }
    let check_at = occupancy.next_check(store.now());
    store
        .db
        .send(format!("UPDATE {gates} SET check_at = {} WHERE gate = {gate}", Opt(more_wait.then_some(At(check_at)))))
}

/// Requeues the jobs at the front of one waiting line that fit, and returns whether more are waiting.
fn let_in_from(store: &mut Store, line: &str, occupancy: Occupancy) -> Result<bool> {
    let lines = store.tables.gate_lines.clone();
    loop {
        let most = occupancy.most_to_admit();
        let front =
            format!("SELECT lane, job_id, weight FROM {lines} WHERE {line} ORDER BY lane, job_id LIMIT {}", most + 1);
        let front = store.db.rows(front, |mut row| (row.get::<u8>(), row.get::<JobId>(), row.get::<u64>()))?;
        let admitted = occupancy.admits(front.iter().map(|&(.., weight)| weight));
        let going = front[..admitted].iter().map(|&(lane, id, _)| (lane, id)).collect_vec();
        for (lane, ids) in going.iter().copied().into_group_map() {
            store
                .db
                .send(format!("DELETE FROM {lines} WHERE {line} AND lane = {lane} AND job_id IN ({})", list(ids)))?;
        }
        let more = front.len() > going.len();
        // If they were all cancelled or deleted while they waited, go on with the next ones.
        if jobs::unpark(store, &going.iter().map(|(_, id)| *id).collect_vec())? > 0 || going.is_empty() || !more {
            return Ok(more);
        }
    }
}

/// Deletes up to `most` places that have run out and gates that nobody waits at, and returns the larger count.
pub fn tidy(store: &mut Store, most: usize) -> Result<u64> {
    let (gates, places, now) = (&store.tables.gates, &store.tables.gate_places, At(store.now()));
    let spent = store
        .db
        .execute(format!("DELETE FROM {places} WHERE until < {now} ORDER BY gate, until, job_id LIMIT {most}"))?
        .changed;
    Ok(spent.max(
        store.db.execute(format!("DELETE FROM {gates} WHERE check_at IS NULL ORDER BY gate LIMIT {most}"))?.changed,
    ))
}
