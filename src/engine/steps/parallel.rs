//! `parallel()`: a fixed list of handlers. Each one's output is merged as it ends.

use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::jobs::options;
use crate::engine::turn::Turn;
use crate::model::{Entry, Failure, Job, Kind, Logged, State};

impl Turn<'_> {
    pub fn open_parallel(&mut self, handlers: &[Arc<str>], live: &HashSet<u32>) {
        let done: HashSet<u32> = self.flow.at.progress.visit.done.iter().copied().collect();
        for (branch, handler) in (0..).zip(handlers) {
            if !done.contains(&branch) && !live.contains(&branch) {
                self.enqueue(self.job(Kind::Branch, handler, branch));
            }
        }
        self.join_if_done();
    }

    pub fn take_branch(&mut self, entry: &mut Entry, job: &Job, output: &State) -> Result<(), Failure> {
        let branch = job.place.map_or(0, |place| place.branch);
        self.absorb(entry, output, options::cost(self.flow, &job.handler, branch), false)?;
        self.flow.at.progress.visit.done.push(branch);
        Ok(())
    }

    /// Records a branch that succeeded after its workflow ended, so that a retry does not run it again.
    pub fn branch_ended_late(&mut self, entry: &mut Entry, job: &Job, output: &State) {
        // If the output exceeds a budget, the branch is not recorded, and a retry runs it again.
        self.flow.at.progress.visit.has_refused_part |= self.take_branch(entry, job, output).is_err();
    }

    pub fn join_if_done(&mut self) {
        if self.all_branches_done() {
            self.finish_step(Logged::StepCompleted, State::default(), 0);
        }
    }

    fn all_branches_done(&self) -> bool {
        self.flow.step().is_some_and(|step| self.flow.at.progress.visit.done.len() >= step.handlers().len())
    }
}
