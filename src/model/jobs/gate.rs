//! Rate limits, concurrency groups, cost budgets and locks.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Result, Span, Time, is_default, limits};

/// A job starts a moment after its claim, and that must not bring two windows closer than they may be.
const START_MARGIN: Duration = Duration::from_millis(25);
/// A gate with more places than this frees them in so many slices of its window, so that counting them stays cheap.
const SLICES: u32 = 250;

/// What a job shares with others, and how much of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    #[serde(rename = "group", skip_serializing_if = "is_default")]
    pub concurrency_group: Option<Arc<str>>,
    /// How many of the group may run at once.
    #[serde(skip_serializing_if = "is_default")]
    pub concurrency: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub rate: Option<Rate>,
    #[serde(skip_serializing_if = "is_default")]
    pub cost: Option<u32>,
}

impl Limits {
    /// These, with `defaults` for what they leave out.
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

/// At most so many in any window of so many seconds.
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

/// Something with a limited number of places, shared by all workers: a rate limit, a concurrency group,
/// a cost budget, a lock. A job that finds one full waits there, out of the way of its queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub name: String,
    pub places: u32,
    /// How many of them this job takes.
    pub weight: u32,
    /// Its places are free again when its attempt ends, however it ends.
    pub frees_with_attempt: bool,
    /// Its places are free again after so many seconds.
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

    /// When a place that is taken now runs out by itself. It is never early.
    pub fn frees_at(&self, now: Time) -> Option<Time> {
        let end = now.plus_seconds(self.frees_after?);
        let slice = if self.places > SLICES { ((end.0 - now.0) / i64::from(SLICES)).max(1) } else { 1 };
        let exact = (end + START_MARGIN).0;
        Some(Time(exact + (-exact).rem_euclid(slice)))
    }

    pub fn has_room(&self, taken: u64) -> bool {
        Self::fits(self.places.into(), taken, self.weight.into())
    }

    /// A job that is heavier than the whole gate passes when it is empty, or it never would.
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
