//! What the end of an attempt means for its job and its workflow.

use crate::engine::jobs::options;
use crate::engine::jobs::retry::{Fate, bury, retry_or_bury, settle_callback};
use crate::engine::steps::for_each;
use crate::engine::turn::Turn;
use crate::model::{Entry, Failure, Job, Kind, Logged, Outcome, Report, State, Status};

impl Turn<'_> {
    pub fn reported(&mut self, report: &Report) {
        if report.job.kind == Kind::Undo {
            return self.undo_reported(report);
        }
        if report.job.kind.is_callback() {
            settle_callback(report, self.now, self.rules, self.out);
            return;
        }
        self.fail_if_damaged();
        let current = report.job.place.is_some_and(|place| place.visit == self.flow.at.visit);
        if current && report.job.kind == Kind::Item && matches!(report.outcome, Outcome::Returned(_)) {
            return for_each::record_success(report, self.now, self.out);
        }
        if current {
            self.expire_if_overdue();
        }
        match &report.outcome {
            _ if !current || self.has_ended() => self.ended_late(report, current),
            Outcome::Returned(output) => self.succeeded(report, output),
            outcome => {
                let held = self.status() == Status::Paused;
                if retry_or_bury(report, held, self.now, self.rules, self.out) == Fate::Buried {
                    if matches!(outcome, Outcome::Unstorable(_)) {
                        self.note_refused_work(&report.job, &State::default());
                    }
                    self.gave_up(&report.job, outcome.reason());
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
                let cost = if job.kind == Kind::Step { options::cost(self.flow, &job.handler, 0) } else { 0 };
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
                self.note_refused_work(job, output);
                self.fail(failure, Some(job.id));
            }
        }
    }

    /// The handler did its work and may need compensating, even though its output was refused.
    fn note_refused_work(&mut self, job: &Job, output: &State) {
        match job.kind {
            Kind::Step => self.note_late_step(output),
            Kind::Branch | Kind::Item => self.flow.at.progress.visit.has_refused_part = true,
            _ => {}
        }
    }

    /// Handles an attempt that ended after its workflow ended or moved on. It is recorded in history, but does not
    /// advance the workflow.
    fn ended_late(&mut self, report: &Report, current: bool) {
        let mut job = report.job.clone();
        match &report.outcome {
            Outcome::Returned(output) => {
                let mut entry = Entry::of_attempt(Logged::Completed, report, self.now);
                entry.output = Some(output.clone());
                match job.kind {
                    Kind::Branch if current => self.branch_ended_late(&mut entry, &job, output),
                    Kind::Step | Kind::Reducer if current => self.note_late_step(output),
                    Kind::Step | Kind::Branch | Kind::Item => self.note_superseded_work(&job, output),
                    _ => {}
                }
                self.out.changes.completed.push(job.id);
                self.log(entry);
            }
            outcome if outcome.spends_no_attempt() => {
                job.attempts = job.attempts.saturating_sub(1);
                self.out.changes.buried.push((job, self.drop_reason().to_owned()));
            }
            outcome => {
                if current && matches!(outcome, Outcome::Unstorable(_)) {
                    self.note_refused_work(&job, &State::default());
                }
                bury(job, report, self.now, self.out);
            }
        }
        self.clean_up();
    }
}
