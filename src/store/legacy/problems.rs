//! The rows that a conversion has left out, or that need a look.

use std::fmt::Write;

use serde::Serialize;

use super::OldTables;
use crate::model::{Fault, Result};
use crate::store::Store;
use crate::store::connection::sql::Text;

pub(super) const COLUMNS: &str = "source VARCHAR(64) NOT NULL, id BIGINT UNSIGNED NOT NULL, message TEXT NOT NULL, \
    position BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY";

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub table: String,
    pub id: u64,
    pub message: String,
}

pub fn add(store: &mut Store, tables: &OldTables, problems: &[Problem]) -> Result<()> {
    let head = format!("INSERT INTO {} (source, id, message)", tables.problems_table());
    store.db.insert(&head, "", problems, |out, Problem { table, id, message }| {
        write!(out, "'{table}',{id},{}", Text(message))
    })
}

/// Lists the problems, oldest first. There are none before a conversion, or once the old tables have been dropped.
pub fn list(store: &mut Store, tables: &OldTables, most: usize) -> Result<Vec<Problem>> {
    let query = format!("SELECT source, id, message FROM {} ORDER BY position LIMIT {most}", tables.problems_table());
    match store.db.rows(query, |mut row| Problem { table: row.get(), id: row.get(), message: row.get() }) {
        Err(error) if error.fault() == Some(Fault::MissingTable) => Ok(Vec::new()),
        found => found,
    }
}
