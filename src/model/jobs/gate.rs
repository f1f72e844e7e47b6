//! Gates: the one mechanism behind rate limits, concurrency groups, cost budgets and locks.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Result, Span, Time, is_default, limits};

/// Added to a gate's time window. A job starts a moment after its claim, and that lag must not let two starts come
/// closer together than the limit allows.
const START_MARGIN: Duration = Duration::from_millis(25);
/// A gate with more places than this rounds their expiry up to one of this many slices of its window, so that counting
/// them stays cheap.
const SLICES: u32 = 250;

/// The limits that a job runs under: its concurrency group, its rate limit and its cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    #[serde(rename = "group", skip_serializing_if = "is_default")]
    pub concurrency_group: Option<Arc<str>>,
    /// How many jobs of the concurrency group may run at once.
    #[serde(skip_serializing_if = "is_default")]
    pub concurrency: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub rate: Option<Rate>,
    #[serde(skip_serializing_if = "is_default")]
    pub cost: Option<u32>,
}

impl Limits {
    /// Fills in the unset limits from `defaults`.
    pub fn or(self, defaults: &Self) -> Self {
        let (group, concurrency) = if self.concurrency_group.is_some() {
            (self.concurrency_group, self.concurrency)
        } else {
            (defaults.concurrency_group.clone(), defaults.concurrency)
        };
        Self {
            concurrency_group: group,
            concurrency,
            rate: self.rate.or(defaults.rate),
            cost: self.cost.or(defaults.cost),
        }
    }
}

/// A rate limit: at most `most` starts in any window of `seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub most: u32,
    pub seconds: u64,
}

impl Rate {
    pub fn new(most: i64, seconds: i64) -> Result<Self> {
        Ok(Self {
            most: limits::count("A rate limit's maximum", most, u32::MAX)?,
            seconds: Span::of_seconds(seconds).positive("rate limit's window")?,
        })
    }
}

/// A counting semaphore that all workers share: a rate limit, a concurrency group, a cost budget or a lock.
///
/// A job takes places at a gate before it starts. If the gate is full, the job waits in the gate's line, so that it
/// does not block its queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub name: String,
    pub places: u32,
    /// How many places this job takes.
    pub weight: u32,
    /// Whether the job's places are freed when its attempt ends, however it ends.
    pub frees_with_attempt: bool,
    /// The seconds after which the job's places expire, if they do.
    pub frees_after: Option<u64>,
}

impl Gate {
    pub fn concurrent(name: String, places: u32, weight: u32) -> Self {
        Self { name, places, weight, frees_with_attempt: true, frees_after: None }
    }

    pub fn windowed(what: &str, handler: &str, Rate { most, seconds }: Rate) -> Self {
        let name = format!("{what}:{most}/{seconds}:{handler}");
        Self { name, places: most, weight: 1, frees_with_attempt: false, frees_after: Some(seconds) }
    }

    pub fn rate(handler: &str, rate: Rate) -> Self {
        Self::windowed("rate", handler, rate)
    }

    /// When a place taken at `now` expires. The time is rounded up, never down.
    pub fn frees_at(&self, now: Time) -> Option<Time> {
        let end = now.plus_seconds(self.frees_after?);
        let slice = if self.places > SLICES { ((end.0 - now.0) / i64::from(SLICES)).max(1) } else { 1 };
        let exact = (end + START_MARGIN).0;
        Some(Time(exact + (-exact).rem_euclid(slice)))
    }

    pub fn has_room(&self, taken: u64) -> bool {
        Self::fits(self.places.into(), taken, self.weight.into())
    }

    /// Whether a job of this weight may pass. An empty gate admits any job, or one that is heavier than the whole gate
    /// would never run.
    pub fn fits(places: u64, taken: u64, weight: u64) -> bool {
        taken == 0 || taken + weight <= places
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_large_limit_frees_its_places_in_few_slices_and_never_early() {
        let hour = Duration::from_hours(1);
        let moments = || (0..10_000).map(|n| Time(1_800_000_000_000_007 + n * 360_000));
        let ends = |most| {
            let gate = Gate::rate("Mail", Rate { most, seconds: 3600 });
            moments().map(|now| gate.frees_at(now).unwrap()).collect_vec()
        };
        assert_eq!(ends(250), moments().map(|now| now + hour + START_MARGIN).collect_vec());
        assert_eq!(ends(10_000).iter().dedup().count(), 250);
        for (end, exact) in ends(10_000).into_iter().zip(ends(250)) {
            assert!(end >= exact && end.since(exact) < hour / 250);
        }
    }
}
