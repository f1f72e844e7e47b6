//! Deadlines, their warnings, and the time-outs of waits.

use std::sync::Arc;
use std::time::Duration;

use super::Write;
use super::turn::Turn;
use crate::model::limits::LONGEST_SECONDS;
use crate::model::{Entry, Failure, Kind, Logged, Result, Status, Time, json};
use crate::{invalid, refuse};

pub(super) const DEADLINE_EXCEEDED: &str = "Deadline exceeded";

impl Turn<'_> {
    pub fn tick(&mut self) {
        self.warn_if_due();
        self.time_out_if_due();
        self.expire_if_overdue();
    }

    pub fn expire_if_overdue(&mut self) -> bool {
        if !self.rules.is_overdue(self.flow, self.now) {
            return false;
        }
        self.warn_if_due();
        let failure = Some(Failure::new(DEADLINE_EXCEEDED));
        self.log(Entry { failure, step: Some(self.flow.at.step), ..self.entry(Logged::WorkflowDeadlineExceeded) });
        if let Some(handler) = self.plan.deadline_handler.clone() {
            self.alert(&handler);
        }
        self.end_as_failed(DEADLINE_EXCEEDED.to_owned());
        true
    }

    fn alert(&mut self, handler: &Arc<str>) {
        self.enqueue_callback(Kind::Alert, handler, self.flow.at.step, self.flow.state.public().encode().into());
    }

    fn warning_time(&self) -> Option<Time> {
        let progress = &self.flow.at.progress;
        let warning = self.plan.deadline_warning.as_ref().filter(|_| !progress.warned && !self.has_ended())?;
        let time = self.flow.at.deadline? - Duration::from_secs(warning.seconds_before.min(LONGEST_SECONDS));
        progress.clock_stopped_at.is_none_or(|stopped| time <= stopped).then_some(time.max(self.flow.started_at))
    }

    fn warn_if_due(&mut self) {
        if self.warning_time().is_some_and(|time| time <= self.now)
            && let Some(warning) = self.plan.deadline_warning.clone()
        {
            self.flow.at.progress.warned = true;
            self.alert(&warning.handler);
        }
    }

    fn time_out_time(&self) -> Option<Time> {
        self.flow.at.progress.visit.until.filter(|_| self.status().is_waiting())
    }

    /// Parks the workflow at its current step.
    pub fn wait(&mut self, status: Status) {
        if self.status() == status {
            return;
        }
        self.set_status(status);
        if let Some(seconds) = self.flow.step().and_then(|step| Some(step.time_out.as_ref()?.seconds)) {
            self.until(seconds);
        }
        self.log(self.step_entry(Logged::WaitBegan));
    }

    pub fn time_out_if_due(&mut self) -> bool {
        if self.time_out_time().is_none_or(|time| time > self.now) {
            return false;
        }
        self.with_step(|turn, step| {
            let Some(time_out) = &step.time_out else { return };
            let target = match &time_out.go_to {
                Some(name) => turn.position_of(name),
                None => Err(turn.step_failure(format!("The wait timed out after {} seconds.", time_out.seconds))),
            };
            match target.and_then(|target| Ok((target, turn.usage_after(0, true)?))) {
                Ok((target, usage)) => {
                    turn.flow.at.progress.usage = usage;
                    turn.write(Write::ClearTally(turn.flow.id));
                    let context = Some(json(&serde_json::json!({ "timed_out": true })));
                    turn.log(Entry { context, ..turn.step_entry(Logged::WaitEnded) });
                    turn.move_to(target);
                }
                Err(failure) => turn.fail(failure, None),
            }
        });
        true
    }

    pub fn set_alarm(&mut self) {
        self.flow.at.alarm = self.warning_time().into_iter().chain(self.time_out_time()).min();
    }

    /// Under `stop_clock_while_waiting()`, moves the deadline by the time spent paused or waiting.
    pub fn adjust_clock(&mut self) {
        let stands = self.status().is_waiting() || self.status() == Status::Paused;
        let at = &mut self.flow.at;
        let Some(deadline) = at.deadline.filter(|_| self.plan.stop_clock_while_waiting) else { return };
        if let Some(stopped) = at.progress.clock_stopped_at.take() {
            at.deadline = Some(deadline + self.now.since(stopped));
        }
        at.progress.clock_stopped_at = stands.then_some(self.now);
    }

    /// A deadline that has passed is extended from now, so that a retry has the whole extension.
    pub fn extend_deadline(&mut self, seconds: u64) -> Result<()> {
        let (id, status) = (self.flow.id, self.status());
        if status.is_final() {
            refuse!("Workflow {id} is already {status}.");
        }
        self.adjust_clock();
        let Some(deadline) = self.flow.at.deadline else { refuse!("Workflow {id} has no deadline to extend.") };
        let extended = deadline.max(self.now).plus_seconds(seconds);
        if extended > self.now.plus_seconds(LONGEST_SECONDS) {
            invalid!("The deadline must not be more than 100 years away.");
        }
        self.flow.at.deadline = Some(extended);
        Ok(())
    }
}
