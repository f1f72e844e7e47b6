//! How many more fast jobs a worker may hold.

use std::ops::Sub;
use std::time::Duration;

pub const MOST_JOBS: usize = 1000;
const MOST_WORK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Default)]
pub struct Room {
    pub jobs: usize,
    work: Duration,
}

impl Room {
    /// What is left beside jobs that take so long each.
    pub fn beside(held: impl ExactSizeIterator<Item = Duration>) -> Self {
        Self { jobs: MOST_JOBS, work: MOST_WORK } - Self { jobs: held.len(), work: held.sum() }
    }

    /// The part of it that these jobs take, as far as they fit.
    pub fn fitting(self, expected: impl Iterator<Item = Duration>) -> Self {
        let mut taken = Self::default();
        for work in expected.take(self.jobs) {
            if taken.work + work > self.work {
                break;
            }
            taken = Self { jobs: taken.jobs + 1, work: taken.work + work };
        }
        taken
    }
}

impl Sub for Room {
    type Output = Self;

    fn sub(self, taken: Self) -> Self {
        Self { jobs: self.jobs.saturating_sub(taken.jobs), work: self.work.saturating_sub(taken.work) }
    }
}
