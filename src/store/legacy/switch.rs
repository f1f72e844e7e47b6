//! Setting the old tables aside for ours, and dropping or restoring them.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::problems;
use super::tables::{Found, OldTables, SUFFIX, kept_name, quote};
use crate::model::Result;
use crate::refuse;
use crate::store::Store;
use crate::store::connection::sql::Text;
use crate::store::schema::{create, definitions, meta};

fn drop_tables(store: &mut Store, tables: impl IntoIterator<Item = String>) -> Result<()> {
    let tables = tables.into_iter().join(", ");
    if tables.is_empty() { Ok(()) } else { store.db.execute(format!("DROP TABLE IF EXISTS {tables}")).map(drop) }
}

impl OldTables {
    /// Each statement can be run again after a kill.
    pub fn set_aside(&self, store: &mut Store) -> Result<Found> {
        let tables = store.tables.clone();
        let definitions = definitions::definitions(&tables);
        if let Some(found) = self.in_place(store)? {
            // Going back to 0.22 by hand leaves some of ours, which tell of work that it never saw.
            self.drop_ours(store)?;
            create::create_table(&mut store.db, &tables.meta, definitions::META)?;
            meta::raise(&mut store.db, &store.tables, meta::CONVERSION, 1)?;
            let moves = found.iter().map(|(table, live)| format!("{live} TO {}", quote(&kept_name(&self.live[table]))));
            store.db.execute(format!("RENAME TABLE {}", moves.format(", ")))?;
        }
        definitions.iter().try_for_each(|(table, columns)| create::create_table(&mut store.db, table, columns))?;
        create::create_table(&mut store.db, &self.problems_table(), problems::COLUMNS)?;
        let kept = self.kept(store)?;
        if !kept.contains_key("jobs") || !kept.contains_key("workflows") {
            refuse!("The conversion can't go on, since the tables that end in {SUFFIX} are gone.");
        }
        for (table, old) in &kept {
            let new = quote(&self.live[table]);
            if definitions.iter().any(|(ours, columns)| *ours == new && columns.contains("AUTO_INCREMENT")) {
                // The ids of new events come from the log's.
                let events = ["workflow_events", "state_machine_events"].iter().filter(|_| *table == "logs");
                let mut sources = events.filter_map(|events| kept.get(events)).chain([old]);
                let next = sources.try_fold(1, |next, source| next_id(store, source).map(|own| own.max(next)))?;
                store.db.execute(format!("ALTER TABLE {new} AUTO_INCREMENT = {next}"))?;
            }
        }
        Ok(kept)
    }

    fn drop_ours(&self, store: &mut Store) -> Result<()> {
        let tables = store.tables.clone();
        let ours = create::owners(&mut store.db, &tables.names())?.into_iter().filter(|(_, ours)| *ours);
        drop_tables(store, ours.map(|(name, _)| quote(&name)).chain([self.problems_table()]))
    }

    /// Keeps others from converting, dropping or restoring while `work` runs. A kill frees it.
    pub fn alone<T>(&self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let name = Sha256::digest(format!("queuety takeover {} {}", self.site.server.database, self.problems));
        let (mut guard, query) = (Store::new(&self.site), format!("SELECT GET_LOCK({}, 2)", Text(hex::encode(name))));
        if !guard.run_unchecked(|store| store.db.row(query))?.unwrap_or_default().flag() {
            refuse!("Another process is converting the tables of Queuety 0.22. Wait for it to end.");
        }
        work(&mut Store::new(&self.site))
    }

    /// Returns how many there were.
    pub fn drop_kept(&self) -> Result<usize> {
        self.alone(|store| {
            if store.awaits_conversion()? {
                refuse!("The old tables are still needed, since they have not been converted to the end.");
            }
            store.run_unchecked(|store| {
                let kept = self.kept(store)?;
                drop_tables(store, kept.values().cloned().chain([self.problems_table()])).map(|()| kept.len())
            })
        })
    }

    /// Drops our tables, and gives the old ones their names back.
    pub fn revert(&self) -> Result<()> {
        self.alone(|store| {
            store.run_unchecked(|store| {
                let kept = self.kept(store)?;
                if !kept.contains_key("jobs") {
                    refuse!("There is nothing to go back to: {} does not exist.", kept_name(&self.live["jobs"]));
                }
                // One statement, so that no request finds the names free and installs empty tables.
                let (mut moves, mut spent) = (Vec::new(), Vec::new());
                for (table, old) in &kept {
                    let live = &self.live[table];
                    match create::owners(&mut store.db, &[live])?.pop() {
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
                drop_tables(store, spent.clone())?;
                store.db.execute(format!("RENAME TABLE {}", moves.join(", ")))?;
                drop_tables(store, spent)?;
                self.drop_ours(store)
            })
        })
    }
}

/// Above the ids of deleted rows too. MySQL's `information_schema` would answer from a cache.
fn next_id(store: &mut Store, table: &str) -> Result<u64> {
    let mut row = store.db.row(format!("SHOW CREATE TABLE {table}"))?.unwrap_or_default();
    let (_name, statement) = (row.name(), row.name());
    let number = statement.rsplit_once(" AUTO_INCREMENT=").and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(number.and_then(|number| number.parse().ok()).unwrap_or(1))
}
