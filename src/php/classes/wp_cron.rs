//! Replacing WP-Cron: turning the plugin's bridge on and off, and the schedules that stand for WordPress's events.

use std::sync::Arc;

use ext_php_rs::types::Zval;
use serde::Deserialize;

use crate::client::jobs::schedules;
use crate::model::{DEFAULT_QUEUE, Extras, Json, Limits, Overlap, ScheduleSpec, Time, Timing};
use crate::php::binding::{Call, Methods, methods};
use crate::php::handlers::registry::CRON_PREFIX;
use crate::php::request::{database, host};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::refuse;

pub const FACADE: Methods = methods![replace_wp_cron, restore_wp_cron];
pub const INTERNAL: Methods = methods![mirror_cron];

/// Calls a method of the plugin's `CronBridge`.
/// Under the old PHP plugin there is no host, and WP-Cron is left as it is.
fn tell_cron_bridge(method: &str) -> Res<Zval> {
    if !invoke::has_function("add_filter")? {
        refuse!("Replacing WP-Cron needs WordPress.");
    }
    host::get().map_or(Ok(Zval::null()), |_| invoke::function(&format!("Queuety\\WordPress\\CronBridge::{method}"), []))
}

fn replace_wp_cron(_: &Call) -> Res<Zval> {
    tell_cron_bridge("install")
}

fn restore_wp_cron(_: &Call) -> Res<Zval> {
    tell_cron_bridge("uninstall")
}

#[derive(Deserialize)]
struct CronEvent {
    suffix: String,
    interval: u64,
    next_run: i64,
    payload: Json,
}

fn mirror_cron(call: &Call) -> Res<Zval> {
    // Run cron events one at a time, as under WP-Cron's lock: each rewrites the one option that holds them all.
    let limits = Limits { concurrency_group: Some(CRON_PREFIX.into()), concurrency: Some(1), ..Limits::default() };
    let wanted = call.parsed::<Vec<CronEvent>>("events")?.into_iter().map(|event| {
        let terms = ScheduleSpec {
            expression: format!("{} seconds", event.interval),
            timing: Timing::Interval { months: 0, seconds: event.interval.max(1) },
            overlap: Overlap::Buffer,
            queue: DEFAULT_QUEUE.into(),
            payload: event.payload.get().into(),
            max_attempts: 1,
            extras: Extras { limits: limits.clone(), ..Extras::default() },
        };
        (Arc::from(format!("{CRON_PREFIX}{}", event.suffix)), terms, Time(0).plus_seconds(event.next_run.max(0) as u64))
    });
    let wanted: Vec<_> = wanted.collect();
    database::with_own_store(|store, _| schedules::mirror(store, CRON_PREFIX, &wanted)).map(invoke::value)
}
