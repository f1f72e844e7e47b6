//! What every query is given: a connection, and the site whose tables it works on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::db::Connected;
use super::schema::format::{self, FORMAT, Format};
use super::schema::{create, install};
use super::{Db, Origin, Site, Tables, Timeouts, Transport, wake};
use crate::model::{Plan, Result, Time};

/// How long a caller that stays connected trusts its last reading of the format.
const FORMAT_TRUSTED_FOR: Duration = Duration::from_secs(1);

pub struct Store {
    pub db: Db,
    pub(super) tables: Arc<Tables>,
    pub(super) origin: Option<Origin>,
    /// For each site whose tables this connection has found in the current format: when, and what else it found.
    checked: HashMap<Arc<Tables>, (Instant, Format)>,
    /// The definitions that have been read from this site, by their hashes.
    pub(super) plans: HashMap<Arc<str>, Arc<Plan>>,
    /// The queues that the present or last piece of work added jobs to. Their workers are woken after it.
    pub wakeups: HashSet<Arc<str>>,
}

impl Store {
    pub fn new(site: &Site) -> Self {
        Self::with_timeouts(site, Timeouts::default())
    }

    pub fn with_timeouts(site: &Site, timeouts: Timeouts) -> Self {
        Self::on(Db::new(site.server.clone(), timeouts), site)
    }

    /// The same site, reached through the caller's own connection.
    pub fn borrowing(&self, transport: impl Transport + 'static) -> Self {
        Self { checked: self.checked.clone(), ..Self::on(self.db.borrowing(transport), &self.site()) }
    }

    fn on(db: Db, site: &Site) -> Self {
        Self {
            db,
            tables: site.tables.clone(),
            origin: site.origin.clone(),
            checked: HashMap::new(),
            plans: HashMap::new(),
            wakeups: HashSet::new(),
        }
    }

    /// Switches to another site on the same server.
    pub fn use_site(&mut self, Site { tables, origin, .. }: &Site) {
        self.origin.clone_from(origin);
        if self.tables != *tables {
            self.tables = tables.clone();
            // A converted definition keeps the hash that it had, so two sites may differ on what a hash stands for.
            self.plans.clear();
        }
    }

    pub fn site(&self) -> Site {
        Site { server: self.db.server().clone(), tables: self.tables.clone(), origin: self.origin.clone() }
    }

    pub fn now(&self) -> Time {
        self.db.now()
    }

    pub fn data_bytes(&self) -> usize {
        self.db.data_bytes()
    }

    /// Runs `work` once, on tables that are known to be in order. It may open a transaction, but is not repeated.
    pub fn run_once<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.start().and_then(|()| self.check_tables()).and_then(|()| work(self));
        self.db.finish(result).inspect(|_| wake::notify(&self.site(), self.wakeups.iter()))
    }

    /// Runs `work` once, on whatever tables there are. An error closes the connection.
    pub fn run_unchecked<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.start().and_then(|()| work(self)).and_then(|value| self.db.flush().map(|()| value));
        result.inspect_err(|_| self.db.disconnect())
    }

    fn start(&mut self) -> Result<()> {
        self.wakeups.clear();
        if let Connected::JustNow(row) = self.db.start(|| format::query(&self.tables))? {
            let current = row.map(Format::from).filter(|format| {
                format.number == FORMAT && self.origin.as_ref().is_none_or(|origin| origin.is_recorded(format))
            });
            self.checked = current.map(|format| (self.tables.clone(), (Instant::now(), format))).into_iter().collect();
        }
        Ok(())
    }

    fn is_checked(&self) -> bool {
        self.checked.contains_key(&self.tables)
    }

    fn check_tables(&mut self) -> Result<()> {
        // Creating a table would commit the caller's transaction, so our own connection sees to that.
        if !self.is_checked() && !self.db.is_borrowed() {
            let format = install::ensure(&mut self.db, &self.tables, self.origin.as_ref())?;
            self.checked.insert(self.tables.clone(), (Instant::now(), format));
        }
        Ok(())
    }

    /// Has the next piece of work read the tables' format first.
    pub fn check_format_again(&mut self) {
        self.checked.remove(&self.tables);
    }

    /// A newer version may migrate the tables while a long script is connected. A worker's own connection does not
    /// call this, so that it can still commit the job that it is running.
    pub(super) fn check_format_if_due(&mut self) {
        if !self.db.is_borrowed()
            && self.checked.get(&self.tables).is_some_and(|(at, _)| at.elapsed() > FORMAT_TRUSTED_FOR)
        {
            self.check_format_again();
        }
    }

    /// Whether steps of a migration may be left. It can be true for a moment after they are done.
    pub fn is_migrating(&self) -> bool {
        self.checked.get(&self.tables).is_none_or(|(_, format)| format.is_migrating)
    }

    /// The fingerprint of the WordPress site that the tables belong to, if one has used them.
    pub fn owner(&self) -> Option<i64> {
        self.checked.get(&self.tables)?.1.owner
    }

    /// Whether the tables were copied from another site, so that none of their work may start.
    pub fn is_copy(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_copy(self.owner()))
    }

    /// Whether the site has tables of ours. It creates none.
    pub fn is_installed(&mut self) -> Result<bool> {
        self.run_unchecked(|store| Ok(store.is_checked() || format::read(&mut store.db, &store.tables)?.is_some()))
    }

    /// Whether the site has tables of Queuety 0.22, or their conversion is half done. It creates nothing.
    pub fn awaits_conversion(&mut self) -> Result<bool> {
        self.run_unchecked(
            |store| Ok(!store.is_checked() && install::obstacle(&mut store.db, &store.tables)?.is_some()),
        )
    }

    /// Whether the database has a table of this name, ours or not.
    pub fn has_table(&mut self, name: &str) -> Result<bool> {
        self.run_unchecked(|store| Ok(!create::owners(&mut store.db, &[name])?.is_empty()))
    }

    /// Creates whichever of the tables are missing.
    pub fn create_missing_tables(&mut self) -> Result<()> {
        self.retry_idempotent(|store| install::install(&mut store.db, &store.tables))
    }
}
