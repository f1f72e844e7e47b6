//! Which WordPress site the tables belong to, so that a copy of them, as on a staging site, is known for one.

use std::sync::Arc;

use super::create::owners;
use super::format::Format;
use super::meta;
use crate::model::{Error, Result};
use crate::store::{Db, Key, Tables};

/// The WordPress site that a process has loaded.
#[derive(Clone)]
pub struct Origin {
    /// A hash of its address and its environment type, which a search and replace can't rewrite.
    pub fingerprint: i64,
    options_table: Arc<str>,
}

/// The highest id that each kind of work had when the tables were first used as a copy.
#[derive(Clone, Copy)]
pub struct Inherited {
    pub jobs: u64,
    pub workflows: u64,
    pub machines: u64,
    pub batches: u64,
    pub schedules: u64,
    pub webhooks: u64,
}

fn counted(tables: &Tables) -> [(&str, &str); 6] {
    [
        ("copied jobs", &tables.jobs),
        ("copied workflows", &tables.workflows),
        ("copied machines", &tables.state_machines),
        ("copied batches", &tables.batches),
        ("copied schedules", &tables.schedules),
        ("copied webhooks", &tables.webhooks),
    ]
}

impl Origin {
    pub fn new(identity: &str, options_table: &str) -> Self {
        let fingerprint = i64::from_str_radix(&Key::of(identity).0[..15], 16).unwrap_or_default();
        Self { fingerprint, options_table: options_table.into() }
    }

    pub fn is_copy(&self, owner: Option<i64>) -> bool {
        owner.is_some_and(|owner| owner != self.fingerprint)
    }

    /// Whether the tables know already that they are this site's, or that they have been copied to it.
    pub fn is_recorded(&self, format: &Format) -> bool {
        format.owner.is_some() && format.copied_to == self.is_copy(format.owner).then_some(self.fingerprint)
    }

    /// Claims tables that have no owner yet. On a copy, notes which work came with it.
    pub fn record(&self, db: &mut Db, tables: &Tables, owner: Option<i64>) -> Result<()> {
        if !self.is_copy(owner) {
            meta::add(db, tables, meta::OWNER, self.fingerprint)?;
            return meta::delete(db, tables, meta::COPIED_TO);
        }
        db.begin()?;
        meta::lock(db, tables, meta::OWNER)?;
        if meta::get(db, tables, meta::COPIED_TO)? != Some(self.fingerprint) {
            for (name, table) in counted(tables) {
                let last = db.row(format!("SELECT MAX(id) FROM {table}"))?.unwrap_or_default().get();
                meta::set(db, tables, name, last)?;
            }
            meta::set(db, tables, meta::COPIED_TO, self.fingerprint)?;
        }
        db.commit()
    }

    /// Refuses a site that has been deleted, whose tables must not be created again.
    pub fn check_exists(&self, db: &mut Db) -> Result<()> {
        if owners(db, &[&self.options_table])?.is_empty() {
            return Err(Error::Incompatible(format!(
                "This site has been deleted: its table {} is gone.",
                self.options_table
            )));
        }
        Ok(())
    }
}

pub fn inherited(db: &mut Db, tables: &Tables) -> Result<Inherited> {
    let [jobs, workflows, machines, batches, schedules, webhooks] =
        counted(tables).map(|(name, _)| meta::get(db, tables, name).map(|last| last.unwrap_or(0).cast_unsigned()));
    Ok(Inherited {
        jobs: jobs?,
        workflows: workflows?,
        machines: machines?,
        batches: batches?,
        schedules: schedules?,
        webhooks: webhooks?,
    })
}
