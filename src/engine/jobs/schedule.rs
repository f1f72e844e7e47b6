//! What a schedule does when it is due.

use std::time::Duration;

use crate::model::{Job, Kind, Overlap, Schedule, Slot, Time};

/// How soon a buffered run checks again whether the previous run has ended.
const BUFFER_RETRY: Duration = Duration::from_millis(500);

/// Moves the schedule on, and returns its job unless that is to be skipped or held back.
/// `busy` says whether a job that it must not overlap is queued or running.
pub fn fire(schedule: &mut Schedule, busy: bool, now: Time) -> Option<Job> {
    let terms = &schedule.terms;
    if busy && terms.overlap == Overlap::Buffer {
        schedule.held_since.get_or_insert(schedule.next_run);
        schedule.next_run = now + BUFFER_RETRY;
        return None;
    }
    let slot =
        Slot { at: schedule.held_since.take().unwrap_or(schedule.next_run), day_of_month: schedule.day_of_month };
    match terms.timing.next_after(slot, now) {
        Some(next) => (schedule.next_run, schedule.day_of_month) = (next.at, next.day_of_month),
        None => schedule.enabled = false,
    }
    if busy && terms.overlap == Overlap::Skip {
        return None;
    }
    schedule.last_run = Some(now);
    Some(Job {
        kind: Kind::Job,
        queue: terms.queue.clone(),
        handler: schedule.handler.clone(),
        payload: Some(terms.payload.clone()),
        max_attempts: terms.max_attempts,
        available_at: now,
        extras: terms.extras.clone().stored(),
        ..Job::default()
    })
}
