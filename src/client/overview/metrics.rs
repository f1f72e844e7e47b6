//! The statistics for each handler that `Queuety\Metrics` returns.

use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;

use crate::model::Result;
use crate::store::Store;
use crate::store::overview::activity::{self, Alike};

#[derive(Serialize)]
pub struct HandlerStats {
    handler: String,
    completed: u64,
    failed: u64,
    avg_ms: f64,
    p95_ms: f64,
    error_rate: f64,
}

/// Each handler's statistics for the last `window`, sorted by handler name.
pub fn handler_stats(store: &mut Store, window: Duration) -> Result<Vec<HandlerStats>> {
    let attempts = store.retry_idempotent(|store| activity::attempts_since(store, store.now() - window))?;
    let handlers = attempts.into_iter().into_group_map_by(|alike| alike.handler.clone());
    let stats = handlers.into_iter().map(|(handler, attempts)| summarize(handler, &attempts));
    Ok(stats.sorted_by(|one, other| one.handler.cmp(&other.handler)).collect())
}

fn summarize(handler: String, attempts: &[Alike]) -> HandlerStats {
    let durations = attempts.iter().filter_map(|alike| Some((alike.completed_in_ms?, alike.count))).sorted();
    let durations = durations.collect_vec();
    let all: u64 = attempts.iter().map(|alike| alike.count).sum();
    let completed: u64 = durations.iter().map(|(_, count)| count).sum();
    let total_ms = durations.iter().map(|(ms, count)| *ms as f64 * *count as f64).fold(0.0, |sum, ms| sum + ms);
    let mut reached = 0;
    let p95 = durations.iter().find(|(_, count)| {
        reached += count;
        reached * 100 >= completed * 95
    });
    let ratio = |part: f64, whole: u64, scale: f64| (part / whole.max(1) as f64 * scale).round() / scale;
    HandlerStats {
        handler,
        completed,
        failed: all - completed,
        avg_ms: ratio(total_ms, completed, 100.0),
        p95_ms: p95.map_or(0.0, |(ms, _)| *ms as f64),
        error_rate: ratio((all - completed) as f64, all, 10_000.0),
    }
}
