//! Running the steps of a site's migration.

use std::sync::Arc;

use super::schema::migrations::{self, Advance};
use super::{Db, Site, Tables};
use crate::model::Result;

pub struct Migrator {
    db: Db,
    tables: Arc<Tables>,
}

impl Migrator {
    pub fn new(site: &Site) -> Self {
        Self { db: migrations::connection(&site.server), tables: site.tables.clone() }
    }

    /// Does one piece of the next step, and returns its name and how far it has come. `None` once all are done.
    pub fn advance(&mut self) -> Result<Option<(&'static str, Advance)>> {
        migrations::advance(&mut self.db, &self.tables)
    }
}
