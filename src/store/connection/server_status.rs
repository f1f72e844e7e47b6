//! What the server says about itself.

use std::time::Duration;

use crate::model::Result;
use crate::store::Db;

fn counter(db: &mut Db, name: &str) -> Result<u64> {
    let mut row = db.row(format!("SHOW GLOBAL STATUS LIKE '{name}'"))?.unwrap_or_default();
    row.bytes();
    Ok(row.get())
}

pub fn uptime(db: &mut Db) -> Result<Duration> {
    counter(db, "Uptime").map(Duration::from_secs)
}

/// Whether we can open one more connection without depriving a handler or a page of one.
/// An account with its own connection limit, as on shared hosting, has none to spare.
pub fn has_connections_to_spare(db: &mut Db) -> Result<bool> {
    let limits = db.select("SELECT @@max_user_connections, @@max_connections".to_owned())?;
    let open = counter(db, "Threads_connected")?;
    let mut limits = db.reply(limits)?.rows.pop().unwrap_or_default();
    Ok(limits.get::<i64>() == 0 && open < limits.get::<u64>() / 2)
}
