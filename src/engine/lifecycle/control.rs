//! Carrying out a caller's command.

use super::permissions::{check_command, has_effect};
use crate::engine::turn::Turn;
use crate::engine::{Ask, Command, Write};
use crate::model::{Cleanup, Entry, Logged, Result, Status, StepKind};

impl Turn<'_> {
    pub fn commanded(&mut self, command: Command) -> Result<()> {
        check_command(self.flow, &command)?;
        match command {
            Command::Cancel => {
                self.flow.at.progress.cleanup.patient = false;
                self.cancel();
            }
            Command::Pause if has_effect(self.flow, &command) => self.pause(),
            Command::Pause => {}
            Command::Resume => self.resume(),
            Command::Retry => self.retry(),
            Command::Rewind { step, state, items } => self.rewind(step, state, &items),
            Command::Signal { name, payload } => self.signal(name, payload),
            Command::ExtendDeadline { seconds } => self.extend_deadline(seconds)?,
        }
        Ok(())
    }

    fn pause(&mut self) {
        self.set_status(Status::Paused);
        self.write(Write::HoldJobs(self.visit()));
        self.log(self.entry(Logged::WorkflowPaused));
    }

    fn resume(&mut self) {
        self.set_status(Status::Running);
        self.write(Write::ReleaseJobs(self.visit()));
        self.log(self.entry(Logged::WorkflowResumed));
        if self.flow.at.progress.visit.unopened {
            self.ask(Ask::LiveJobs);
        }
    }

    pub fn can_retry(&self) -> bool {
        self.status() == Status::Failed && !self.flow.at.progress.cleanup.compensated && self.flow.damage.is_none()
    }

    pub fn revive(&mut self) {
        self.set_status(Status::Running);
        let at = &mut self.flow.at;
        let set_aside = std::mem::take(&mut at.progress.cleanup.set_aside);
        (at.error, at.ended_at, at.progress.cleanup) = (None, None, Cleanup { set_aside, ..Cleanup::default() });
    }

    /// Retries a failed workflow. It stays in the same visit, so that what has succeeded or is still running is not run
    /// again.
    pub fn retry(&mut self) {
        self.revive();
        let waits = self.flow.is_at_wait();
        let at = &mut self.flow.at;
        // A child that has completed is not run again, so its compensation stays recorded.
        at.progress.visit.undoable &= at.progress.visit.child.is_some();
        at.progress.repeats.remove(&at.step);
        if waits {
            at.progress.visit.until = None;
        }
        // Log a snapshot to rebuild later states from, since retention may have deleted the earlier history.
        self.log(Entry { snapshot: Some(self.flow.state.clone()), ..self.entry(Logged::WorkflowResumed) });
        if self.is_running_items() {
            self.refill_items();
        } else {
            self.ask(Ask::LiveJobs);
        }
    }

    pub fn is_running_items(&self) -> bool {
        let visit = &self.flow.at.progress.visit;
        matches!(self.flow.step().map(|step| &step.kind), Some(StepKind::ForEach(_)))
            && !visit.reducing
            && !visit.unopened
    }
}
