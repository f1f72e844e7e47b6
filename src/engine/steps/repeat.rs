//! `repeat_while()` and `repeat_until()`: a jump back to an earlier step.

use serde_json::Value;

use super::compare::same;
use crate::engine::turn::Turn;
use crate::model::{Entry, Failure, Kind, Logged, Repeat, RepeatMode, State, StepKind};

impl Turn<'_> {
    pub fn open_repeat(&mut self, repeat: &Repeat) {
        if let Some(condition) = &repeat.condition_class {
            return self.enqueue(self.job(Kind::Condition, condition, 0));
        }
        let actual = repeat.state_key.as_ref().and_then(|key| self.flow.state.read::<Value>(key));
        match self.repeat_target(repeat, actual.is_some_and(|actual| same(&actual, &repeat.expected))) {
            Ok(next) => self.finish_step_towards(next, Logged::StepCompleted, State::default(), 0),
            Err(failure) => self.fail(failure, None),
        }
    }

    pub fn take_condition(&mut self, entry: &mut Entry, output: &State) -> Result<u32, Failure> {
        let plan = self.plan.clone();
        let next = match plan.step(self.flow.at.step).map(|step| &step.kind) {
            Some(StepKind::Repeat(repeat)) => self.repeat_target(repeat, output.read("matches") == Some(true))?,
            _ => self.flow.at.step + 1,
        };
        self.absorb(entry, &State::default(), 0, true).map(|()| next)
    }

    fn repeat_target(&mut self, repeat: &Repeat, matches: bool) -> Result<u32, Failure> {
        let here = self.flow.at.step;
        let repeats = &mut self.flow.at.progress.repeats;
        if matches != (repeat.repeat_mode == RepeatMode::While) {
            // An outer loop that comes here again starts a fresh count.
            repeats.remove(&here);
            return Ok(here + 1);
        }
        if let Some(most) = repeat.max_iterations {
            let count = repeats.entry(here).or_default();
            *count += 1;
            if *count > most {
                return Err(self.step_failure(format!(
                    "The loop has used up its {most} repeats. Check its condition, or raise max_iterations."
                )));
            }
        }
        self.position_of(&repeat.target_step)
    }
}
