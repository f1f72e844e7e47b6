//! What a conversion would meet. Nothing here writes.

use serde::Serialize;

use super::chunk::Chunk;
use super::stages::{Stage, stages};
use super::{Host, PROBLEMS_LISTED};
use crate::model::Result;
use crate::store::Db;
use crate::store::legacy::counts::{self, Census};
use crate::store::legacy::problems::Problem;
use crate::store::legacy::{self, Found, OldTables, Slice};
use crate::store::schema::install;

#[derive(Serialize)]
pub struct Survey {
    #[serde(flatten)]
    census: Census,
    problems: Vec<Problem>,
}

/// The old tables, whether or not they have been set aside.
fn sources(tables: &OldTables, db: &mut Db) -> Result<Found> {
    tables.in_place(db)?.map_or_else(|| tables.kept(db), Ok)
}

/// Whether the old tables have more rows than that in all.
pub fn is_larger_than(tables: &OldTables, rows: u64) -> Result<bool> {
    install::unchecked(&mut Db::new(&tables.site), |db| {
        let old = sources(tables, db)?;
        Ok(counts::bounded(db, &old, rows.saturating_add(1))? > rows)
    })
}

pub fn survey(tables: &OldTables, host: &mut dyn Host) -> Result<Survey> {
    let db = &mut Db::new(&tables.site);
    let old = install::unchecked(db, |db| sources(tables, db))?;
    let census = install::unchecked(db, |db| counts::census(db, &old))?;
    let mut problems = Vec::new();
    for stage in stages(&old) {
        check(db, host, &old, stage, &mut problems)?;
    }
    Ok(Survey { census, problems })
}

fn check(db: &mut Db, host: &mut dyn Host, old: &Found, stage: &Stage, problems: &mut Vec<Problem>) -> Result<()> {
    let Some(check) = stage.check else { return Ok(()) };
    let mut after = 0;
    while let Some(last) = install::unchecked(db, |db| legacy::next_ids(db, old, stage.table, after))?.pop() {
        let slice = Slice { old, table: stage.table, ids: after + 1..=last };
        problems.extend(install::unchecked(db, |db| Chunk::work_on(db, host, slice, &check))?);
        problems.truncate(PROBLEMS_LISTED);
        after = last;
    }
    Ok(())
}
