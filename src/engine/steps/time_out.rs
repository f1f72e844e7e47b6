//! Putting a workflow into a waiting status, and timing the wait out with `or_time_out()`.

use crate::engine::Write;
use crate::engine::turn::Turn;
use crate::model::{Entry, Logged, Status, Time, json};

impl Turn<'_> {
    pub fn time_out_time(&self) -> Option<Time> {
        self.flow.at.progress.visit.until.filter(|_| self.status().is_waiting())
    }

    /// Makes the workflow wait at its current step, and starts the wait's time-out.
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
}
