//! What the end of an attempt means for its job and its workflow.

use crate::engine::turn::{Outbox, Turn};
use crate::engine::{Requeue, Rules};
use crate::model::{Backoff, Entry, Failure, Job, Kind, Logged, Outcome, Report, State, Status, Time};

/// What became of a job that did not succeed.
#[derive(PartialEq)]
pub enum Fate {
    Requeued,
    Buried,
}

/// Sends a job that did not succeed back to its queue, if it has attempts left, and buries it otherwise.
pub fn retry_or_bury(report: &Report, held: bool, now: Time, rules: Rules, out: &mut Outbox) -> Fate {
    let mut job = report.job.clone();
    let policy = report.policy.as_deref();
    job.max_attempts = policy.and_then(|policy| policy.max_attempts).unwrap_or(job.max_attempts);
    match &report.outcome {
        Outcome::NotRun => job.attempts = job.attempts.saturating_sub(1),
        Outcome::Died(_) if job.attempts < job.max_attempts => {}
        Outcome::Threw(_) if job.attempts < job.max_attempts => {
            let default = Backoff::Strategy(rules.backoff);
            let backoff = policy.and_then(|policy| policy.backoff.as_ref()).unwrap_or(&default);
            job.available_at = now.plus_seconds(backoff.seconds_after(job.attempts));
        }
        _ => {
            bury(job, report, now, out);
            return Fate::Buried;
        }
    }
    let error = report.outcome.failure().map(|failure| failure.message.clone());
    if error.is_some() {
        out.changes.entries.push(Entry::of_attempt(Logged::Failed, report, now));
    }
    out.changes.requeued.push(Requeue { job, held, parked: report.parked.clone().filter(|_| !held), error });
    Fate::Requeued
}

fn bury(job: Job, report: &Report, now: Time, out: &mut Outbox) {
    let reason = report.outcome.failure().map_or_default(|failure| failure.message.clone());
    out.changes.entries.push(Entry::of_attempt(Logged::Buried, report, now));
    out.changes.buried.push((job, reason));
}

/// Apart from a delivery, a callback is tried again only if its worker died. What it throws goes only to the log.
/// Says whether it has ended.
pub fn settle_callback(report: &Report, now: Time, rules: Rules, out: &mut Outbox) -> bool {
    let has_attempts = report.job.attempts < report.job.max_attempts;
    let runs_again = match report.outcome {
        Outcome::NotRun => true,
        Outcome::Died(_) => has_attempts,
        Outcome::Threw(_) => has_attempts && report.job.kind == Kind::Webhook,
        Outcome::Returned(_) | Outcome::Unusable(_) => false,
    };
    if runs_again {
        retry_or_bury(report, false, now, rules, out);
        return false;
    }
    let event = if report.outcome.failure().is_some() { Logged::Failed } else { Logged::CallbackCompleted };
    out.changes.entries.push(Entry::of_attempt(event, report, now));
    out.changes.deleted.push(report.job.id);
    true
}

impl Turn<'_> {
    pub fn reported(&mut self, report: &Report) {
        if report.job.kind.is_callback() {
            if settle_callback(report, self.now, self.rules, self.out) && report.job.kind == Kind::Undo {
                self.undo_ended();
            }
            return;
        }
        self.fail_if_damaged();
        let current = report.job.place.is_some_and(|place| place.visit == self.flow.at.visit);
        if current {
            self.expire_if_overdue();
        }
        match &report.outcome {
            _ if !current || self.has_ended() => self.ended_late(report, current),
            Outcome::Returned(output) => self.succeeded(report, output),
            outcome => {
                let held = self.status() == Status::Paused;
                if retry_or_bury(report, held, self.now, self.rules, self.out) == Fate::Buried {
                    self.gave_up(&report.job, outcome.failure().cloned().unwrap_or_default());
                }
            }
        }
    }

    fn gave_up(&mut self, job: &Job, failure: Failure) {
        match job.kind {
            Kind::Item => self.item_failed(job, failure),
            _ => self.fail(failure, Some(job.id)),
        }
    }

    fn succeeded(&mut self, report: &Report, output: &State) {
        let mut entry = Entry::of_attempt(Logged::Completed, report, self.now);
        let job = &report.job;
        let taken = match job.kind {
            Kind::Branch => self.take_branch(&mut entry, job, output).map(|()| None),
            Kind::Delay if self.flow.at.progress.visit.unopened => Ok(None),
            Kind::Condition => self.take_condition(&mut entry, output).map(Some),
            _ => self.next_step(output).and_then(|next| {
                let cost = if job.kind == Kind::Step { self.flow.cost_of(&job.handler, 0) } else { 0 };
                self.absorb(&mut entry, output, cost, true).map(|()| Some(next))
            }),
        };
        match taken {
            Ok(next) => {
                self.out.changes.completed.push(job.id);
                self.log(entry);
                match next {
                    Some(next) => self.leave_for(next),
                    None if job.kind == Kind::Branch => self.join_if_done(),
                    None => self.open(),
                }
            }
            Err(failure) => {
                let report = Report { outcome: Outcome::Unusable(failure.clone()), ..report.clone() };
                bury(job.clone(), &report, self.now, self.out);
                // Its work is done, whatever became of its output.
                if job.kind == Kind::Step {
                    self.note_late_step(output);
                }
                self.fail(failure, Some(job.id));
            }
        }
    }

    /// The workflow has ended or moved on. The attempt stays in history, and moves nothing.
    fn ended_late(&mut self, report: &Report, current: bool) {
        let mut job = report.job.clone();
        match &report.outcome {
            Outcome::Returned(output) => {
                let mut entry = Entry::of_attempt(Logged::Completed, report, self.now);
                entry.output = Some(output.clone());
                match job.kind {
                    Kind::Branch if current => self.branch_ended_late(&mut entry, &job, output),
                    Kind::Step | Kind::Reducer if current => self.note_late_step(output),
                    _ => {}
                }
                self.out.changes.completed.push(job.id);
                self.log(entry);
            }
            Outcome::NotRun => {
                job.attempts = job.attempts.saturating_sub(1);
                self.out.changes.buried.push((job, self.drop_reason().to_owned()));
            }
            _ => bury(job, report, self.now, self.out),
        }
        if current {
            self.clean_up();
        }
    }
}
