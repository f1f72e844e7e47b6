//! What a migration is made of.

use crate::model::{Fault, Result};
use crate::store::{Db, Tables};

/// The way to one format from the one before it. It is never changed once that format has been released.
pub struct Migration {
    pub format: i64,
    /// Adds what the new code needs, and leaves what the old code needs. The first process to meet the old tables runs
    /// it, even in a web request, so it must take only a moment on tables of any size. It may be run again at any
    /// time, and before the `steps` of earlier migrations.
    pub prepare: fn(&mut Db, &Tables) -> Result<()>,
    /// A query that fails on tables that have not been prepared.
    pub probe: fn(&Tables) -> String,
    /// What may take long, or takes away what the old code needs. A worker or `wp queuety migrate` runs these in order.
    pub steps: &'static [Step],
}

pub struct Step {
    /// What it does, for the operator. The step is stored under this name until it is done.
    pub name: &'static str,
    /// Does the part that follows `cursor`, which starts at 0. Changes to rows are committed together with the new
    /// cursor. Changes to a table's definition commit by themselves, so they must be safe to run twice.
    pub run: fn(db: &mut Db, tables: &Tables, cursor: i64) -> Result<Advance>,
}

/// How far one run of a step has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advance {
    Done,
    /// It has got as far as `cursor`, and will be done at about `end`.
    Partly {
        cursor: i64,
        end: i64,
    },
    /// It can't go on yet, because of other processes.
    Waiting,
}

/// Runs a statement that changes or uses a column, unless that change has been made or that column has gone.
pub fn unless_done(db: &mut Db, statement: String) -> Result<()> {
    match db.execute(statement) {
        Err(error) if matches!(error.fault(), Some(Fault::AlreadyAltered | Fault::MissingColumn)) => Ok(()),
        other => other.map(drop),
    }
}
