//! Trying the statements that a worker needs, so that a server or a proxy that refuses them is found out.

use super::layout::Layout;
use crate::model::Result;
use crate::store::Store;
use crate::store::schema::definitions::definitions;
use crate::store::tables::jobs;

/// Claims from an empty lane, and writes to every table. No statement matches a row, so it holds up no worker and
/// uses up no id. The server checks privileges, read-only mode and the binary log's format all the same.
pub fn run(store: &mut Store) -> Result<()> {
    // An error closes the connection, which rolls back too.
    store.run_unchecked(|store| {
        store.db.send("BEGIN".into())?;
        jobs::lock_nothing(store)?;
        for (table, definition) in definitions(&store.tables.clone()) {
            let Some(column) = Layout::parse(&definition).columns.pop().map(|column| column.name) else { continue };
            store.db.send(format!("INSERT INTO {table} SELECT * FROM {table} WHERE FALSE"))?;
            store.db.send(format!("UPDATE {table} SET {column} = {column} WHERE FALSE"))?;
            store.db.send(format!("DELETE FROM {table} WHERE FALSE"))?;
        }
        store.db.send("ROLLBACK".into())
    })
}
