//! Moments on the database's clock.

use std::ops::{Add, Sub};
use std::sync::LazyLock;
use std::time::Duration;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, Utc};
use serde::{Deserialize, Serialize};

use crate::model::limits::LONGEST_SECONDS;

const MICROS: i64 = 1_000_000;

/// A moment on the database's UTC clock, in microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// Reads `2027-01-31 12:00:00`, with or without a fraction. A year that the database can't store is no time.
    pub fn parse(text: &str) -> Option<Self> {
        static FORMAT: LazyLock<Vec<Item>> = LazyLock::new(|| StrftimeItems::new("%Y-%m-%d %H:%M:%S%.f").collect());
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, FORMAT.iter()).ok()?;
        Some(Self::from(parsed.to_naive_datetime_with_offset(0).ok()?.and_utc())).filter(|time| time.is_storable())
    }

    /// Whether its year has four digits, as the database needs.
    pub fn is_storable(self) -> bool {
        DateTime::from_timestamp_micros(self.0).is_some_and(|moment| (0..=9999).contains(&moment.year()))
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

    /// Formats the time as the API shows it: `2027-01-31 12:00:00`.
    pub fn text(self) -> String {
        self.whole_second().utc().naive_utc().to_string()
    }

    pub fn plus_seconds(self, seconds: u64) -> Self {
        self + Duration::from_secs(seconds.min(LONGEST_SECONDS))
    }

    /// The time elapsed since `earlier`, or zero if that is in fact later.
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

/// Whole milliseconds, as the log stores them.
pub fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
