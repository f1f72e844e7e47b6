//! Single numbers that belong to the site as a whole.

use crate::model::Result;
use crate::store::{Db, Tables};

pub const SCHEMA: &str = "schema";
/// There while the tables of Queuety 0.22 are being converted.
pub const CONVERSION: &str = "takeover";
/// Workers that started before this time are to stop.
pub const RESTART: &str = "restart";

/// Sets a number, unless it is higher already.
pub fn raise(db: &mut Db, tables: &Tables, name: &str, value: i64) -> Result<()> {
    db.send(format!(
        "INSERT INTO {} VALUES ('{name}', {value}) ON DUPLICATE KEY UPDATE value = GREATEST(value, {value})",
        tables.meta
    ))
}
