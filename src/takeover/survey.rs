//! What a conversion would meet. Nothing here writes.

use indexmap::IndexMap;
use serde::Serialize;

use super::chunk::Chunk;
use super::old_tables::Found;
use super::stages::STAGES;
use super::{Host, OldTables, PROBLEMS_LISTED, Problem};
use crate::model::Result;
use crate::store::{Db, schema};

#[derive(Default, Serialize)]
pub struct Survey {
    rows: IndexMap<&'static str, u64>,
    unfinished_workflows: u64,
    /// Running and past their deadlines, so the first worker fails them.
    overdue_workflows: u64,
    /// Waiting or paused past their deadlines, so they fail when they go on.
    overdue_waiting_workflows: u64,
    queued_jobs: u64,
    interrupted_jobs: u64,
    problems: Vec<Problem>,
}

fn sources(tables: &OldTables, db: &mut Db) -> Result<Found> {
    schema::unchecked(db, |db| tables.in_place(db)?.map_or_else(|| tables.kept(db), Ok))
}

/// Whether the old tables have more rows than that in all. It reads no more than that of each.
pub fn is_larger_than(tables: &OldTables, rows: u64) -> Result<bool> {
    let db = &mut Db::new(&tables.site);
    let mut total = 0;
    for table in sources(tables, db)?.values() {
        let query = format!("SELECT COUNT(*) FROM (SELECT 1 FROM {table} LIMIT {}) AS part", rows.saturating_add(1));
        total += schema::unchecked(db, |db| db.row(query))?.unwrap_or_default().get::<u64>();
    }
    Ok(total > rows)
}

pub fn survey(tables: &OldTables, host: &mut dyn Host) -> Result<Survey> {
    let db = &mut Db::new(&tables.site);
    let old = &sources(tables, db)?;
    let mut count = |table: &str, condition: &str| {
        let Some(table) = old.get(table) else { return Ok(0) };
        let query = format!("SELECT COUNT(*) FROM {table} WHERE {condition}");
        schema::unchecked(db, |db| Ok(db.row(query)?.unwrap_or_default().get()))
    };
    let (idle, overdue) = ("'paused', 'waiting_for_signal', 'waiting_for_workflows'", "deadline_at <= UTC_TIMESTAMP()");
    let mut survey = Survey {
        rows: old.keys().map(|table| Ok((*table, count(table, "TRUE")?))).collect::<Result<_>>()?,
        unfinished_workflows: count("workflows", &format!("status IN ('running', {idle})"))?,
        overdue_workflows: count("workflows", &format!("status = 'running' AND {overdue}"))?,
        overdue_waiting_workflows: count("workflows", &format!("status IN ({idle}) AND {overdue}"))?,
        queued_jobs: count("jobs", "status = 'pending'")?,
        interrupted_jobs: count("jobs", "status = 'processing'")?,
        problems: Vec::new(),
    };
    for stage in STAGES.iter().filter(|stage| old.contains_key(stage.table)) {
        let (Some(check), mut after) = (stage.check, 0) else { continue };
        while let Some(problems) = schema::unchecked(db, |db| {
            let Some(&last) = stage.next_ids(db, old, after)?.last() else { return Ok(None) };
            let mut chunk = Chunk { db, host, old, table: stage.table, ids: after + 1..=last, problems: Vec::new() };
            after = last;
            check(&mut chunk).map(|()| Some(chunk.problems))
        })? {
            survey.problems.extend(problems);
            survey.problems.truncate(PROBLEMS_LISTED);
        }
    }
    Ok(survey)
}
