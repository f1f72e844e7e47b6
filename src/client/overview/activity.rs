//! Attempts over time, for a chart.

use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;

use crate::model::{Result, Time};
use crate::store::Store;
use crate::store::overview::activity;

/// How many entries of the log one chart may read.
const BUDGET: u64 = 40_000;
/// How many evenly spaced ranges make up a period's sample.
const PLACES: u64 = 8;

#[derive(Serialize)]
pub struct Period {
    start: Time,
    completed: u64,
    failed: u64,
    /// Whether the period had too many entries to read, so that its numbers are scaled up from a sample.
    estimated: bool,
}

/// Counts completed and failed attempts in `count` periods of `seconds` each. The last period is the current one.
pub fn periods(store: &mut Store, seconds: u32, count: u32) -> Result<Vec<Period>> {
    let (length, now) = (Duration::from_secs(seconds.into()), store.now());
    let last = Time(now.0 - now.0.rem_euclid(i64::from(seconds) * 1_000_000));
    let starts = (0..count).rev().map(|back| last - length * back).collect_vec();
    // Workers commit concurrently, so ids and times can be slightly out of step. Keep the bounds from decreasing.
    let bounds = activity::ids_at(store, &starts)?.into_iter().scan(0, |highest, id| {
        *highest = id.max(*highest);
        Some(*highest)
    });
    let spans = bounds.array_windows().map(|[start, end]| start..end).collect_vec();
    let quota = quota(spans.iter().map(width).collect());
    let samples = spans.iter().map(|span| sample(span, quota)).collect_vec();
    let outcomes = activity::outcomes(store, &samples, starts.first().copied().unwrap_or(now))?;

    let period = |(start, span, sample, (completed, failed)): (Time, _, Vec<_>, (u64, u64))| {
        let (all, read) = (width(&span), sample.iter().map(width).sum::<u64>());
        let scaled = |count: u64| count.saturating_mul(all) / read.max(1);
        Period { start, completed: scaled(completed), failed: scaled(failed), estimated: read < all }
    };
    Ok(itertools::izip!(starts, spans, samples, outcomes).map(period).collect())
}

fn width(ids: &Range<u64>) -> u64 {
    ids.end - ids.start
}

/// The most that a period may read. What quiet periods leave of the budget goes to the busy ones.
fn quota(mut widths: Vec<u64>) -> u64 {
    widths.sort_unstable();
    let mut left = BUDGET;
    for (done, width) in widths.iter().enumerate() {
        let share = left / (widths.len() - done) as u64;
        if *width > share {
            return share.max(PLACES);
        }
        left -= width;
    }
    BUDGET
}

fn sample(ids: &Range<u64>, quota: u64) -> Vec<Range<u64>> {
    if width(ids) <= quota {
        return vec![ids.clone()];
    }
    (0..PLACES).map(|place| ids.start + width(ids) / PLACES * place).map(|at| at..at + quota / PLACES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_busy_period_gets_what_the_others_leave() {
        assert_eq!(quota(vec![0, 1_000_000, 1000]), BUDGET - 1000);
        assert_eq!(quota(vec![1_000_000; 4]), BUDGET / 4);
    }

    #[test]
    fn a_sample_is_spread_over_its_period_and_never_overlaps() {
        for end in [901, 907, 100_000] {
            let ranges = sample(&(100..end), 800);
            assert_eq!(ranges.iter().map(width).sum::<u64>(), 800);
            assert!(ranges.array_windows().all(|[one, next]| one.end <= next.start));
            assert!(ranges[7].end <= end && ranges[7].start > end * 3 / 4);
        }
    }
}
