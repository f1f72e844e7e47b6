//! Comparing the tables with their definition. A move to another server can lose parts of them without an error.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::layout::{Column, Key, Layout, plain_type};
use crate::model::Result;
use crate::store::connection::sql::{Text, list};
use crate::store::schema::definitions::definitions;
use crate::store::{Row, Store};

/// What a table should have, and does not. What it has besides is the site's own business.
#[derive(Serialize)]
pub struct Damage {
    table: String,
    /// Such as `COLUMN lane` or `AUTO_INCREMENT (id)`.
    lacks: Vec<String>,
    /// The statement that mends it. `None` if the whole table is lost.
    repair: Option<String>,
}

/// What a table lacks, and the clause that mends it.
type Lack = (String, String);

pub fn find(store: &mut Store) -> Result<Vec<Damage>> {
    let mut engines = describe(store, "tables", "engine", "")?;
    let facts =
        "column_name, column_type, is_nullable = 'YES', extra LIKE '%auto_increment%', column_default, collation_name";
    let mut columns = describe(store, "columns", facts, "")?;
    let facts = "index_name, non_unique = 0, CONCAT(column_name, COALESCE(CONCAT('(', sub_part, ')'), ''))";
    let mut keys = describe(store, "statistics", facts, "ORDER BY seq_in_index")?;

    let mut damage = Vec::new();
    for (table, definition) in definitions(&store.tables) {
        let (table, layout) = (table.trim_matches('`'), Layout::parse(&definition));
        let name = table.to_lowercase();
        let Some(mut engine) = engines.remove(&name).and_then(|mut rows| rows.pop()) else {
            damage.push(Damage { table: table.into(), lacks: Vec::new(), repair: None });
            continue;
        };
        let (mut columns, mut keys) = (by_name(columns.remove(&name)), by_name(keys.remove(&name)));
        let engine = (&*engine.name() != "InnoDB").then(|| ("ENGINE InnoDB".into(), "ENGINE = InnoDB".into()));
        let of_columns = layout.columns.iter().filter_map(|column| column_lack(column, columns.remove(&column.name)));
        let of_keys = layout.keys.iter().filter_map(|key| key_lack(key, keys.remove(&key.name.to_lowercase())));
        let (lacks, clauses): (Vec<_>, Vec<_>) = engine.into_iter().chain(of_columns).chain(of_keys).unzip();
        if !lacks.is_empty() {
            let repair = Some(format!("ALTER TABLE `{table}` {}", clauses.join(", ")));
            damage.push(Damage { table: table.into(), lacks, repair });
        }
    }
    Ok(damage)
}

/// The rows that one view of `information_schema` has for each of our tables.
fn describe(store: &mut Store, view: &str, columns: &str, order: &str) -> Result<HashMap<String, Vec<Row>>> {
    let query = format!(
        "SELECT table_name, {columns} FROM information_schema.{view} \
         WHERE table_schema = DATABASE() AND table_name IN ({}) {order}",
        list(store.tables.names().iter().map(Text))
    );
    Ok(by_name(Some(store.db.rows(query, |row| row)?)))
}

/// Groups rows by their next column, in lower case since some servers store names that way.
fn by_name(rows: Option<Vec<Row>>) -> HashMap<String, Vec<Row>> {
    rows.into_iter().flatten().map(|mut row| (row.name().to_lowercase(), row)).into_group_map()
}

fn column_lack(column: &Column, found: Option<Vec<Row>>) -> Option<Lack> {
    let Column { name, sql, .. } = column;
    let Some(mut row) = found.and_then(|mut rows| rows.pop()) else {
        return Some((format!("COLUMN {name}"), format!("ADD {sql}")));
    };
    let (kind, is_nullable, counts_up) = (plain_type(&row.name()), row.flag(), row.flag());
    // MariaDB quotes a default, and MySQL does not.
    let (default, collation) = (row.string().map(|value| value.trim_matches('\'').to_owned()), row.string());
    let lacks = if kind != column.kind {
        format!("TYPE {}", column.kind)
    } else if is_nullable != column.is_nullable {
        if column.is_nullable { "NULL" } else { "NOT NULL" }.into()
    } else if column.counts_up && !counts_up {
        "AUTO_INCREMENT".into()
    } else if column.default.is_some() && default != column.default {
        "DEFAULT".into()
    } else if collation.is_some_and(|collation| !collation.starts_with(&column.collation)) {
        format!("COLLATE {}", column.collation)
    } else {
        return None;
    };
    // Without a character set, the column would take the table's, which may be what is wrong.
    let sql = match sql.splitn(3, ' ').collect_vec()[..] {
        [name, kind, ref rest @ ..] if lacks == "COLLATE utf8mb4" => {
            format!("{name} {kind} COLLATE utf8mb4_unicode_ci {}", rest.concat())
        }
        _ => sql.clone(),
    };
    Some((format!("{lacks} ({name})"), format!("MODIFY {}", sql.trim_end())))
}

fn key_lack(key: &Key, found: Option<Vec<Row>>) -> Option<Lack> {
    let Key { name, sql, .. } = key;
    let Some(rows) = found else { return Some((sql.clone(), format!("ADD {sql}"))) };
    let (uniques, columns): (Vec<_>, Vec<_>) = rows.into_iter().map(|mut row| (row.flag(), row.name())).unzip();
    let is_right = columns.join(",") == key.columns && uniques.contains(&key.is_unique);
    (!is_right).then(|| (sql.clone(), format!("DROP INDEX `{name}`, ADD {sql}")))
}
