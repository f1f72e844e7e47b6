//! Queries for the admin page, the health checks and the metrics. They have no indexes of their own, since each would
//! slow every write. So they count only up to a bound, and walk ranges of ids, which rise with time.

pub mod activity;
pub mod damage;
mod layout;
pub mod lists;
pub mod paging;
pub mod queues;
pub mod trial;
pub mod unfinished;
pub mod workers;

use itertools::Itertools;
use serde::Serialize;

use super::Store;
use super::connection::sql::{Text, list};
use crate::model::Result;

/// An expression that counts the rows of `source` up to one more than `most`, which tells "more" from "exactly".
fn count_of(source: &str, most: Option<u64>) -> String {
    match most {
        Some(most) => format!("(SELECT COUNT(*) FROM (SELECT 1 FROM {source} LIMIT {}) AS counted)", most + 1),
        None => format!("(SELECT COUNT(*) FROM {source})"),
    }
}

fn numbers(store: &mut Store, expressions: &[String]) -> Result<Vec<u64>> {
    let mut row = store.db.row(format!("SELECT {}", expressions.iter().format(", ")))?.unwrap_or_default();
    Ok(expressions.iter().map(|_| row.get()).collect())
}

/// A table's size, by the server's own estimate.
#[derive(Serialize)]
pub struct TableSize {
    name: String,
    rows: u64,
    bytes: u64,
}

pub fn table_sizes(store: &mut Store) -> Result<Vec<TableSize>> {
    let query = format!(
        "SELECT table_name, table_rows, data_length + index_length FROM information_schema.tables \
         WHERE table_schema = DATABASE() AND table_name IN ({}) ORDER BY 3 DESC, 1",
        list(store.tables.names().iter().map(Text))
    );
    store.db.rows(query, |mut row| TableSize { name: row.get(), rows: row.get(), bytes: row.get() })
}
