//! The old tables as a whole: finding them, setting them aside, and dropping or restoring them.

use std::collections::BTreeMap;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::model::{Fault, Result};
use crate::refuse;
use crate::store::sql::Text;
use crate::store::{Db, Site, layout, meta, schema};

/// Each with a column that its format in 0.22 has.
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
const SUFFIX: &str = "_v022";

/// Those of the old tables that exist, quoted, under their own names such as `jobs`.
pub type Found = BTreeMap<&'static str, String>;

/// What a site calls the old tables.
pub struct OldTables {
    pub(super) site: Site,
    live: BTreeMap<&'static str, String>,
    /// A table of ours that lasts as long as the old ones.
    problems: String,
}

fn kept_name(live: &str) -> String {
    if live.chars().count() + SUFFIX.len() <= 64 {
        return format!("{live}{SUFFIX}");
    }
    format!("{}_{}{SUFFIX}", live.chars().take(50).collect::<String>(), &hex::encode(Sha256::digest(live))[..8])
}

fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn drop_tables(db: &mut Db, tables: impl IntoIterator<Item = String>) -> Result<()> {
    let tables = tables.into_iter().join(", ");
    if tables.is_empty() { Ok(()) } else { db.execute(format!("DROP TABLE IF EXISTS {tables}")).map(drop) }
}

impl OldTables {
    /// `full_name` is given each table's own name, such as `jobs`.
    pub fn new<E>(site: Site, full_name: impl Fn(&str) -> Result<String, E>) -> Result<Self, E> {
        let live = TABLES.iter().map(|(table, _)| Ok((*table, full_name(table)?))).collect::<Result<_, E>>()?;
        Ok(Self { site, live, problems: kept_name(&full_name("problems")?) })
    }

    /// Every name that they and their conversion may leave behind.
    pub fn names(&self) -> Vec<String> {
        let names = self.live.values().flat_map(|live| [live.clone(), kept_name(live)]);
        names.chain([self.problems.clone()]).collect()
    }

    pub(super) fn problems(&self) -> String {
        quote(&self.problems)
    }

    fn find(&self, db: &mut Db, name_of: fn(&str) -> String) -> Result<Found> {
        let names = self.live.iter().map(|(table, live)| (*table, name_of(live))).collect_vec();
        let owners = schema::owners(db, &names.iter().map(|(_, name)| name.as_str()).collect_vec())?;
        let is_old = |name: &str| owners.iter().any(|(found, ours)| !ours && found.eq_ignore_ascii_case(name));
        Ok(names.into_iter().filter(|(_, name)| is_old(name)).map(|(table, name)| (table, quote(&name))).collect())
    }

    /// Those that have been set aside.
    pub(super) fn kept(&self, db: &mut Db) -> Result<Found> {
        self.find(db, kept_name)
    }

    /// Those that still have their names. It refuses what it could not convert.
    pub(super) fn in_place(&self, db: &mut Db) -> Result<Option<Found>> {
        let ours = db.tables.clone();
        let owners = schema::owners(db, &ours.names())?;
        let Some((foreign, _)) = owners.iter().find(|(_, ours)| !ours) else { return Ok(None) };
        let found = self.find(db, str::to_owned)?;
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
            match db.execute(format!("SELECT {columns} FROM {table} LIMIT 0")) {
                Err(error) if error.fault() == Some(Fault::MissingColumn) => {
                    refuse!("The table {table} is not in the format of Queuety 0.22, so nothing was converted. {error}")
                }
                other => drop(other?),
            }
        }
        if let Some(kept) = self.kept(db)?.values().next() {
            refuse!("The table {kept} is left from an earlier conversion. Drop or rename it, and the others like it.");
        }
        Ok(Some(found))
    }

    /// Each statement can be run again after a kill.
    pub(super) fn set_aside(&self, db: &mut Db) -> Result<Found> {
        let tables = db.tables.clone();
        let definitions = layout::definitions(&tables);
        if let Some(found) = self.in_place(db)? {
            // Going back to 0.22 by hand leaves some of ours, which tell of work that it never saw.
            self.drop_ours(db)?;
            for (table, columns) in definitions.iter().filter(|(table, _)| *table == tables.meta) {
                schema::create_table(db, table, columns)?;
            }
            meta::raise(db, meta::TAKEOVER, 1)?;
            let moves = found.iter().map(|(table, live)| format!("{live} TO {}", quote(&kept_name(&self.live[table]))));
            db.execute(format!("RENAME TABLE {}", moves.format(", ")))?;
        }
        definitions.iter().try_for_each(|(table, columns)| schema::create_table(db, table, columns))?;
        let columns = "source VARCHAR(64) NOT NULL, id BIGINT UNSIGNED NOT NULL, message TEXT NOT NULL, \
            position BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY";
        schema::create_table(db, &self.problems(), columns)?;
        let kept = self.kept(db)?;
        if !kept.contains_key("jobs") || !kept.contains_key("workflows") {
            refuse!("The conversion can't go on, since the tables that end in {SUFFIX} are gone.");
        }
        for (table, old) in &kept {
            let new = quote(&self.live[table]);
            if definitions.iter().any(|(ours, columns)| *ours == new && columns.contains("AUTO_INCREMENT")) {
                // The ids of new events come from the log's.
                let events = ["workflow_events", "state_machine_events"].iter().filter(|_| *table == "logs");
                let mut sources = events.filter_map(|events| kept.get(events)).chain([old]);
                let next = sources.try_fold(1, |next, source| next_id(db, source).map(|own| own.max(next)))?;
                db.execute(format!("ALTER TABLE {new} AUTO_INCREMENT = {next}"))?;
            }
        }
        Ok(kept)
    }

    fn drop_ours(&self, db: &mut Db) -> Result<()> {
        let tables = db.tables.clone();
        let ours = schema::owners(db, &tables.names())?.into_iter().filter(|(_, ours)| *ours);
        drop_tables(db, ours.map(|(name, _)| quote(&name)).chain([self.problems()]))
    }

    /// Keeps others from converting, dropping or restoring while `work` runs. A kill frees it.
    pub(super) fn alone<T>(&self, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
        let name = Sha256::digest(format!("queuety takeover {} {}", self.site.server.database, self.problems));
        let (mut guard, query) = (Db::new(&self.site), format!("SELECT GET_LOCK({}, 2)", Text(hex::encode(name))));
        if !schema::unchecked(&mut guard, |db| db.row(query))?.unwrap_or_default().flag() {
            refuse!("Another process is converting the tables of Queuety 0.22. Wait for it to end.");
        }
        work(&mut Db::new(&self.site))
    }

    /// Returns how many there were.
    pub fn drop_kept(&self) -> Result<usize> {
        self.alone(|db| {
            if schema::awaits_takeover(db)? {
                refuse!("The old tables are still needed, since they have not been converted to the end.");
            }
            schema::unchecked(db, |db| {
                let kept = self.kept(db)?;
                drop_tables(db, kept.values().cloned().chain([self.problems()])).map(|()| kept.len())
            })
        })
    }

    /// Drops our tables, and gives the old ones their names back.
    pub fn revert(&self) -> Result<()> {
        self.alone(|db| {
            schema::unchecked(db, |db| {
                let kept = self.kept(db)?;
                if !kept.contains_key("jobs") {
                    refuse!("There is nothing to go back to: {} does not exist.", kept_name(&self.live["jobs"]));
                }
                // One statement, so that no request finds the names free and installs empty tables.
                let (mut moves, mut spent) = (Vec::new(), Vec::new());
                for (table, old) in &kept {
                    let live = &self.live[table];
                    match schema::owners(db, &[live])?.pop() {
                        Some((_, true)) => {
                            let aside = quote(&kept_name(&format!("{live}_spent")));
                            moves.push(format!("{} TO {aside}", quote(live)));
                            spent.push(aside);
                        }
                        Some(_) => refuse!("The table {live} is in the way, and is not the extension's."),
                        None => {}
                    }
                    moves.push(format!("{old} TO {}", quote(live)));
                }
                drop_tables(db, spent.clone())?;
                db.execute(format!("RENAME TABLE {}", moves.join(", ")))?;
                drop_tables(db, spent)?;
                self.drop_ours(db)
            })
        })
    }
}

/// Above the ids of deleted rows too. MySQL's `information_schema` would answer from a cache.
fn next_id(db: &mut Db, table: &str) -> Result<u64> {
    let mut row = db.row(format!("SHOW CREATE TABLE {table}"))?.unwrap_or_default();
    let (_name, statement) = (row.name(), row.name());
    let number = statement.rsplit_once(" AUTO_INCREMENT=").and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(number.and_then(|number| number.parse().ok()).unwrap_or(1))
}
