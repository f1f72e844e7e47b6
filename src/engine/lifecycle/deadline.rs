//! Deadlines and their warnings.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::engine::turn::Turn;
use crate::invalid;
use crate::model::{Entry, Failure, Kind, Logged, Result, Status, Time, limits::LONGEST_SECONDS};

pub const DEADLINE_EXCEEDED: &str = "Deadline exceeded";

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
            self.alert(&handler, self.plan.deadline_payload.clone());
        }
        self.end_as_failed(DEADLINE_EXCEEDED.to_owned());
        true
    }

    fn alert(&mut self, handler: &Arc<str>, payload: Option<Value>) {
        self.enqueue_callback(
            Kind::Alert,
            handler,
            self.flow.at.step,
            self.flow.state.public().encode().into(),
            payload,
        );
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
            self.alert(&warning.handler, None);
        }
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

    /// Extends the deadline. If it has passed, the extension counts from now, so that a retry gets all of it.
    pub fn extend_deadline(&mut self, seconds: u64) -> Result<()> {
        self.adjust_clock();
        let Some(deadline) = self.flow.at.deadline else { return Ok(()) };
        let extended = deadline.max(self.now).plus_seconds(seconds);
        if extended > self.now.plus_seconds(LONGEST_SECONDS) {
            invalid!("The deadline must not be more than 100 years away.");
        }
        self.flow.at.deadline = Some(extended);
        Ok(())
    }
}
