//! Errors that waiting does not cure, such as a statement that the database will always refuse.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::task::Done;
use crate::model::{Error, Failure, Notes, Outcome};

/// Errors this far apart are not counted together.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Refusals {
    /// Results are being committed one at a time, and no jobs claimed, to find the one that is refused.
    pub is_isolating: bool,
    /// What the first result held before it was turned into a failure.
    original: Option<(Outcome, Option<Arc<Notes>>)>,
    streak: Option<Streak>,
}

#[derive(Clone, Copy)]
pub struct Streak {
    pub since: Instant,
    last: Instant,
    pub count: u32,
}

impl Refusals {
    /// A commit of `results`, or of the first if it is isolating, was refused. Returns whether there is another way to try.
    pub fn narrow_down(&mut self, results: &mut [Done], error: &Error) -> bool {
        let Some(Done { report, .. }) = results.first_mut() else { return false };
        if !std::mem::replace(&mut self.is_isolating, true) {
            return true;
        }
        if let Some(original) = self.original.take() {
            // Not even its failure can be stored, so the result is not at fault. The others get their turn.
            (report.outcome, report.notes) = original;
        } else if !report.outcome.spends_no_attempt() {
            let failure = Failure::new(format!("The job's result could not be stored. {error}"));
            let has_worked = matches!(report.outcome, Outcome::Returned(_));
            let outcome = if has_worked { Outcome::Unstorable(failure) } else { Outcome::Unusable(failure) };
            self.original = Some((std::mem::replace(&mut report.outcome, outcome), report.notes.take()));
            return true;
        }
        results.rotate_left(1);
        false
    }

    pub fn committed(&mut self, results_left: usize) {
        self.original = None;
        self.is_isolating &= results_left > 0;
    }

    /// Counts an error that could not be worked around. Rounds that succeed in between don't end a streak, since a
    /// worker whose every claim fails still does its other duties.
    pub fn count(&mut self) -> Streak {
        let now = Instant::now();
        let earlier = self.streak.filter(|streak| now - streak.last < FORGOTTEN_AFTER);
        let Streak { since, count, .. } = earlier.unwrap_or(Streak { since: now, last: now, count: 0 });
        *self.streak.insert(Streak { since, last: now, count: count + 1 })
    }
}
