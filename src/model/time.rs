use std::ops::{Add, Sub};
use std::sync::LazyLock;
use std::time::Duration;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Result;
use super::limits::LONGEST_SECONDS;
use crate::invalid;

const MICROS: i64 = 1_000_000;

/// A moment on the database's UTC clock, in microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// Reads `2027-01-31 12:00:00`, with or without a fraction.
    pub fn parse(text: &str) -> Option<Self> {
        static FORMAT: LazyLock<Vec<Item>> = LazyLock::new(|| StrftimeItems::new("%Y-%m-%d %H:%M:%S%.f").collect());
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, FORMAT.iter()).ok()?;
        Some(parsed.to_naive_datetime_with_offset(0).ok()?.and_utc().into())
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }

    pub fn fraction(self) -> i64 {
        self.0.rem_euclid(MICROS)
    }

    pub fn whole_second(self) -> Self {
        Self(self.0 - self.fraction())
    }

    /// As the API shows times: `2027-01-31 12:00:00`.
    pub fn text(self) -> String {
        self.whole_second().utc().naive_utc().to_string()
    }

    pub fn plus_seconds(self, seconds: u64) -> Self {
        self + Duration::from_secs(seconds.min(LONGEST_SECONDS))
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(moment: DateTime<Utc>) -> Self {
        Self(moment.timestamp_micros())
    }
}

fn micros(duration: Duration) -> i64 {
    i64::try_from(duration.as_micros()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}

/// A duration as callers give it: parts that are added up, any of which may be negative.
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

    /// The total in seconds, where less than zero means now.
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
