//! A dry run of the conversion: it counts rows and finds problems, and writes nothing.

use serde::Serialize;

use super::chunk::Chunk;
use super::stages::{Stage, stages};
use super::{Host, PROBLEMS_LISTED};
use crate::model::Result;
use crate::store::Store;
use crate::store::legacy::counts::{self, Census};
use crate::store::legacy::problems::Problem;
use crate::store::legacy::{self, Found, OldTables, Slice};

#[derive(Serialize)]
pub struct Survey {
    #[serde(flatten)]
    census: Census,
    problems: Vec<Problem>,
}

/// The old tables, whether or not they have been renamed yet.
fn sources(tables: &OldTables, store: &mut Store) -> Result<Found> {
    tables.in_place(store)?.map_or_else(|| tables.kept(store), Ok)
}

/// Whether the old tables have more than `rows` rows in all.
pub fn is_larger_than(tables: &OldTables, rows: u64) -> Result<bool> {
    Store::new(&tables.site).run_unchecked(|store| {
        let old = sources(tables, store)?;
        Ok(counts::bounded(store, &old, rows.saturating_add(1))? > rows)
    })
}

pub fn survey(tables: &OldTables, host: &mut dyn Host) -> Result<Survey> {
    let store = &mut Store::new(&tables.site);
    let old = store.run_unchecked(|store| sources(tables, store))?;
    let census = store.run_unchecked(|store| counts::census(store, &old))?;
    let mut problems = Vec::new();
    for stage in stages(&old) {
        check(store, host, &old, stage, &mut problems)?;
    }
    Ok(Survey { census, problems })
}

fn check(
    store: &mut Store,
    host: &mut dyn Host,
    old: &Found,
    stage: &Stage,
    problems: &mut Vec<Problem>,
) -> Result<()> {
    let Some(check) = stage.check else { return Ok(()) };
    let mut after = 0;
    while let Some(last) = store.run_unchecked(|store| legacy::next_ids(store, old, stage.table, after))?.pop() {
        let slice = Slice { old, table: stage.table, ids: after + 1..=last };
        problems.extend(store.run_unchecked(|store| Chunk::work_on(store, host, slice, &check))?);
        problems.truncate(PROBLEMS_LISTED);
        after = last;
    }
    Ok(())
}
