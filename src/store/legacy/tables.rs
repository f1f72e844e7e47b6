//! What the old tables are called, and which of them a site has.

use std::collections::BTreeMap;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::model::{Fault, Result};
use crate::refuse;
use crate::store::schema::create;
use crate::store::{Site, Store};

/// The old tables, each with columns that identify its 0.22 format.
const TABLES: [(&str, &str); 16] = [
    ("artifacts", "artifact_key"),
    ("batches", "failed_job_ids"),
    ("chunks", "chunk_index"),
    ("jobs", "cost_units, concurrency_group, heartbeat_data, payload_hash"),
    ("locks", "lock_key"),
    ("logs", "memory_peak_kb"),
    ("queue_states", "paused"),
    ("schedules", "overlap_policy"),
    ("signals", "signal_name"),
    ("state_machine_events", "state_after"),
    ("state_machines", "current_state"),
    ("webhooks", "url"),
    ("workflow_dependencies", "waiting_workflow_id"),
    ("workflow_dispatch_keys", "dispatch_key"),
    ("workflow_events", "state_after"),
    ("workflows", "deadline_at, parent_step_index"),
];
pub(super) const SUFFIX: &str = "_v022";

/// The quoted names of the old tables that exist, keyed by short names such as `jobs`.
pub type Found = BTreeMap<&'static str, String>;

/// What a site calls the old tables.
pub struct OldTables {
    pub site: Site,
    pub(super) live: BTreeMap<&'static str, String>,
    /// The name of our table of conversion problems, which is kept as long as the old tables are.
    pub(super) problems: String,
}

pub(super) fn kept_name(live: &str) -> String {
    if live.chars().count() + SUFFIX.len() <= 64 {
        return format!("{live}{SUFFIX}");
    }
    format!("{}_{}{SUFFIX}", live.chars().take(50).collect::<String>(), &hex::encode(Sha256::digest(live))[..8])
}

pub(super) fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl OldTables {
    /// `full_name` turns a table's short name, such as `jobs`, into the site's name for it.
    pub fn new<E>(site: Site, full_name: impl Fn(&str) -> Result<String, E>) -> Result<Self, E> {
        let live = TABLES.iter().map(|(table, _)| Ok((*table, full_name(table)?))).collect::<Result<_, E>>()?;
        Ok(Self { site, live, problems: kept_name(&full_name("problems")?) })
    }

    /// Every table name that 0.22 or the conversion may leave behind.
    pub fn names(&self) -> Vec<String> {
        let names = self.live.values().flat_map(|live| [live.clone(), kept_name(live)]);
        names.chain([self.problems.clone()]).collect()
    }

    pub(super) fn problems_table(&self) -> String {
        quote(&self.problems)
    }

    fn find(&self, store: &mut Store, name_of: fn(&str) -> String) -> Result<Found> {
        let names = self.live.iter().map(|(table, live)| (*table, name_of(live))).collect_vec();
        let owners = create::owners(&mut store.db, &names.iter().map(|(_, name)| name.as_str()).collect_vec())?;
        let is_old = |name: &str| owners.iter().any(|(found, ours)| !ours && found.eq_ignore_ascii_case(name));
        Ok(names.into_iter().filter(|(_, name)| is_old(name)).map(|(table, name)| (table, quote(&name))).collect())
    }

    /// The old tables that the conversion has renamed and kept.
    pub fn kept(&self, store: &mut Store) -> Result<Found> {
        self.find(store, kept_name)
    }

    /// The old tables that still have their original names. Returns an error if they could not be converted.
    pub fn in_place(&self, store: &mut Store) -> Result<Option<Found>> {
        let ours = store.tables.clone();
        let owners = create::owners(&mut store.db, &ours.names())?;
        let Some((foreign, _)) = owners.iter().find(|(_, ours)| !ours) else { return Ok(None) };
        let found = self.find(store, str::to_owned)?;
        if !found.contains_key("jobs") || !found.contains_key("workflows") {
            refuse!(
                "The table {foreign} is not the extension's, but {} and {} are not both those of Queuety 0.22. \
                 Rename it, or define QUEUETY_TABLE_PREFIX.",
                self.live["jobs"],
                self.live["workflows"]
            );
        }
        if let Some((stranger, _)) = owners.iter().find(|(name, ours)| !ours && !found.values().contains(&quote(name)))
        {
            refuse!("The table {stranger} is not one of Queuety's, and the extension needs its name. Rename it.");
        }
        for (table, columns) in TABLES.iter().filter_map(|(table, columns)| Some((found.get(table)?, columns))) {
            match store.db.execute(format!("SELECT {columns} FROM {table} LIMIT 0")) {
                Err(error) if error.fault() == Some(Fault::MissingColumn) => {
                    refuse!("The table {table} is not in the format of Queuety 0.22, so nothing was converted. {error}")
                }
                other => drop(other?),
            }
        }
        if let Some(kept) = self.kept(store)?.values().next() {
            refuse!("The table {kept} is left from an earlier conversion. Drop or rename it, and the others like it.");
        }
        Ok(Some(found))
    }
}
