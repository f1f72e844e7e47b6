//! Durations as callers give them.

use crate::invalid;
use crate::model::{Result, limits::LONGEST_SECONDS};

/// A duration given in parts that are added up. Any part may be negative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub seconds: i64,
    pub minutes: i64,
    pub hours: i64,
    pub days: i64,
}

impl Span {
    pub fn of_seconds(seconds: i64) -> Self {
        Self { seconds, ..Self::default() }
    }

    fn total(self) -> i128 {
        [(self.seconds, 1), (self.minutes, 60), (self.hours, 3600), (self.days, 86_400)]
            .iter()
            .map(|&(count, unit)| i128::from(count) * unit)
            .sum()
    }

    /// The total in seconds. A negative total counts as zero.
    pub fn delay(self, what: &str) -> Result<u64> {
        match u64::try_from(self.total().max(0)) {
            Ok(total) if total <= LONGEST_SECONDS => Ok(total),
            _ => invalid!("The {what} must not be longer than 100 years."),
        }
    }

    /// The total in seconds, which must be above zero.
    pub fn positive(self, what: &str) -> Result<u64> {
        if self.total() <= 0 {
            invalid!("The {what} must be longer than zero, but its duration adds up to {} seconds.", self.total());
        }
        self.delay(what)
    }
}
