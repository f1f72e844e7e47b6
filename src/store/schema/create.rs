//! Creating tables, and telling ours from others of the same name.

use crate::model::Result;
use crate::store::Db;
use crate::store::connection::sql::{Text, list};

/// The comment on each of our tables. Those of Queuety 0.22 have the same names, and no comment.
const MARK: &str = "queuety-native";

/// Creates a table, unless it exists.
pub fn create_table(db: &mut Db, table: &str, columns: &str) -> Result<()> {
    db.execute(format!(
        "CREATE TABLE IF NOT EXISTS {table} ({columns}) \
         ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci COMMENT='{MARK}'"
    ))
    .map(drop)
}

/// Those of these tables that exist, each with whether it is ours.
pub fn owners(db: &mut Db, names: &[&str]) -> Result<Vec<(String, bool)>> {
    let query = format!(
        "SELECT table_name, table_comment = '{MARK}' FROM information_schema.tables \
         WHERE table_schema = DATABASE() AND table_name IN ({}) ORDER BY table_name",
        list(names.iter().map(Text))
    );
    db.rows(query, |mut row| (row.get(), row.flag()))
}
