//! Converts schedules.
//! Each gets the terms that registering it again would give it, so that doing so keeps its next run.

use super::chunk::{Chunk, parse};
use crate::model::{DEFAULT_ATTEMPTS, Result, Schedule, Timing};
use crate::store::legacy::schedules::{self, OldSchedule};

fn converted(chunk: &mut Chunk, OldSchedule { mut schedule, is_cron }: OldSchedule) -> Result<Schedule> {
    let terms = &mut schedule.terms;
    parse("payload", &terms.payload)?;
    terms.timing = if is_cron {
        Timing::cron(&terms.expression, None).map(Timing::with_both_days)
    } else {
        chunk.host.interval(&terms.expression)
    }?;
    terms.max_attempts = DEFAULT_ATTEMPTS;
    if let Some(fresh) = chunk.host.describe(&schedule.handler, &terms.payload) {
        (terms.max_attempts, terms.extras) = (fresh.max_attempts, fresh.extras().clone());
        terms.payload = fresh.payload.unwrap_or(terms.payload.clone());
    }
    Ok(schedule)
}

fn load(chunk: &mut Chunk) -> Result<Vec<Schedule>> {
    let rows = schedules::load(chunk.store, &chunk.slice)?;
    Ok(chunk.convert_each(rows, |old| old.schedule.id, converted))
}

pub fn check(chunk: &mut Chunk) -> Result<()> {
    load(chunk).map(drop)
}

pub fn convert(chunk: &mut Chunk) -> Result<()> {
    let converted = load(chunk)?;
    schedules::insert(chunk.store, &converted)
}
