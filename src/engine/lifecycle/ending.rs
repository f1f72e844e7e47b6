//! The three ways in which a workflow ends: completing, failing and being cancelled.

use super::deadline::DEADLINE_EXCEEDED;
use crate::engine::turn::Turn;
use crate::engine::{Event, Tally, Write};
use crate::model::{Cleanup, Entry, Failure, JobId, Logged, SUPERSEDED, Status, StepKind};

impl Turn<'_> {
    pub fn complete(&mut self) {
        self.log(self.entry(Logged::WorkflowCompleted));
        self.end(Status::Completed);
    }

    pub fn fail(&mut self, failure: Failure, job: Option<JobId>) {
        let message = failure.message.clone();
        let failure = Some(Failure { trace: None, ..failure });
        self.log(Entry { failure, job, step: Some(self.flow.at.step), ..self.entry(Logged::WorkflowFailed) });
        self.end_as_failed(message);
    }

    pub fn fail_if_damaged(&mut self) {
        if let Some(damage) = self.flow.damage.as_ref().filter(|_| !self.has_ended()) {
            self.fail(Failure::new(damage), None);
        }
    }

    pub fn end_as_failed(&mut self, message: String) {
        // A missing class is a fault of the deploy and not of this run, which can go on once the class is back.
        let compensates = self.plan.compensate_on_failure && !Failure::is_missing_class(&message);
        self.flow.at.progress.cleanup.compensates = compensates && self.plan.has_compensation();
        self.flow.at.error = Some(message);
        self.abandon(Status::Failed);
    }

    pub fn cancel(&mut self) {
        self.log(self.entry(Logged::WorkflowCancelled));
        let cleanup = &mut self.flow.at.progress.cleanup;
        cleanup.compensates = self.plan.has_compensation();
        cleanup.owes_cancel_handler = true;
        self.abandon(Status::Cancelled);
    }

    /// Ends the workflow for good, with no clean-up at all.
    pub fn discard(&mut self) {
        self.flow.at.progress.cleanup = Cleanup::default();
        if !self.status().is_final() {
            self.log(self.entry(Logged::WorkflowCancelled));
            self.end(Status::Cancelled);
            self.write(Write::ClearTally(self.flow.id));
        }
        if let Some(child) = self.flow.at.progress.visit.child {
            self.send(child, Event::Discarded);
        }
    }

    fn end(&mut self, status: Status) {
        self.set_status(status);
        self.flow.at.ended_at = Some(self.now);
        self.out.ended.insert(self.flow.id, status == Status::Completed);
    }

    /// Ends the workflow in the middle of a step.
    fn abandon(&mut self, status: Status) {
        self.end(status);
        self.write(Write::DropJobs(self.visit(), self.drop_reason()));
        let still_counts = self.waits_for_step() || self.flow.at.progress.cleanup.compensates;
        match self.flow.step().map(|step| &step.kind) {
            // Keep the items' results for a retry. An empty tally gives the clean-up a turn for each item that still
            // ends, which compensation needs.
            Some(StepKind::ForEach(_)) if still_counts => self.write(Write::SetTally(self.visit(), Tally::default())),
            Some(StepKind::ForEach(_) | StepKind::WaitForWorkflows(_) | StepKind::RunWorkflow { .. }) => {
                self.write(Write::ClearTally(self.flow.id));
            }
            _ => {}
        }
        if let Some(child) = self.flow.at.progress.visit.child {
            self.flow.at.progress.cleanup.awaits_child = true;
            self.send(child, Event::ParentEnded { cancelled: !self.waits_for_step() });
        }
        self.clean_up();
    }

    /// The reason given for burying a job of this workflow that did not itself fail.
    pub fn drop_reason(&self) -> &'static str {
        match self.status() {
            Status::Cancelled => "Workflow cancelled",
            Status::Failed if self.flow.at.error.as_deref() == Some(DEADLINE_EXCEEDED) => DEADLINE_EXCEEDED,
            Status::Failed => "Workflow failed",
            _ => SUPERSEDED,
        }
    }
}
