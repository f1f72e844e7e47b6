//! From format 1, which version 0.1.0 wrote, to format 2.
//!
//! Version 0.1.0 checks the format only when it connects. So this replaces the one table that each of its callers'
//! transactions writes, and the one column that its workers and supervisors poll. When the old ones are dropped, a
//! process that is still connected fails, connects again, and is refused.

use std::fmt::Write;

use super::step::{Advance, Migration, Step, unless_done};
use crate::model::{Fault, Result};
use crate::store::connection::sql::list;
use crate::store::schema::create::create_table;
use crate::store::{Db, Key, Keyed, Tables};

/// How many rows one transaction works on, so that it holds no lock for long.
const ROWS: usize = 1000;

pub const MIGRATION: Migration = Migration {
    format: 2,
    prepare,
    probe: |tables| format!("SELECT lease_ends_at FROM {} LIMIT 0", tables.workers),
    steps: &[
        Step { name: "waiting for the old workers to finish their jobs", run: await_old_workers },
        Step { name: "shutting out processes of the old version", run: shut_out_old_processes },
        Step {
            name: "rehashing the idempotency keys of workflows",
            run: |db, tables, after| rehash_keys(db, tables, Keyed::Workflow, after),
        },
        Step {
            name: "rehashing the idempotency keys of machines",
            run: |db, tables, after| rehash_keys(db, tables, Keyed::Machine, after),
        },
        Step { name: "indexing workflows and machines by definition", run: index_by_definition },
    ],
};

fn prepare(db: &mut Db, tables: &Tables) -> Result<()> {
    let Tables { commit_receipts, pending_actions, queue_states, schedules, webhooks, workers, .. } = tables;
    let columns = "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, topic VARCHAR(64) NOT NULL, \
        arguments MEDIUMTEXT NOT NULL, created_at DATETIME NOT NULL";
    create_table(db, pending_actions, columns)?;
    db.send(format!("ALTER TABLE {queue_states} MODIFY queue VARCHAR(64) COLLATE utf8mb4_bin NOT NULL"))?;
    let add = "ADD name VARCHAR(191) COLLATE utf8mb4_bin NOT NULL DEFAULT '', ADD day_of_month TINYINT UNSIGNED, \
        DROP INDEX handler, ADD UNIQUE of_handler (handler, name)";
    unless_done(db, format!("ALTER TABLE {schedules} {add}"))?;
    unless_done(db, format!("ALTER TABLE {webhooks} ADD secret VARCHAR(128) CHARACTER SET ascii NOT NULL DEFAULT ''"))?;

    let columns = "issued_at BIGINT NOT NULL, nonce INT UNSIGNED NOT NULL, inserted_id BIGINT UNSIGNED, \
        PRIMARY KEY (issued_at, nonce)";
    create_table(db, commit_receipts, columns)?;
    // Old workers don't renew the new column, so theirs must not run out while they finish.
    let add = "ADD lease_ends_at DATETIME(6) NOT NULL DEFAULT '9999-01-01', MODIFY expires_at DATETIME(6)";
    unless_done(db, format!("ALTER TABLE {workers} {add}"))?;
    // Without a default, no further old worker can register.
    db.send(format!("ALTER TABLE {workers} MODIFY lease_ends_at DATETIME(6) NOT NULL"))
}

/// They have been asked to restart. Shutting them out sooner would lose the results of the jobs that they are running.
fn await_old_workers(db: &mut Db, Tables { workers, .. }: &Tables, _: i64) -> Result<Advance> {
    match db.row(format!("SELECT 1 FROM {workers} WHERE expires_at > UTC_TIMESTAMP(6) LIMIT 1")) {
        Ok(Some(_)) => Ok(Advance::Waiting),
        Err(error) if error.fault() != Some(Fault::MissingColumn) => Err(error),
        _ => Ok(Advance::Done),
    }
}

fn shut_out_old_processes(db: &mut Db, Tables { workers, receipts, .. }: &Tables, _: i64) -> Result<Advance> {
    // The old workers that are left have died, and their jobs are then recovered as usual.
    unless_done(db, format!("UPDATE {workers} SET lease_ends_at = expires_at WHERE expires_at IS NOT NULL"))?;
    unless_done(db, format!("ALTER TABLE {workers} DROP expires_at"))?;
    db.execute(format!("DROP TABLE IF EXISTS {receipts}")).map(|_| Advance::Done)
}

/// Keys now compare exactly, so each is stored under the hash of its own spelling.
fn rehash_keys(db: &mut Db, tables: &Tables, kind: Keyed, after: i64) -> Result<Advance> {
    let (owners, keys) = (tables.of(kind), &tables.workflow_dispatch_keys);
    let query = format!("SELECT id, idempotency_key FROM {owners} WHERE id > {after} ORDER BY id LIMIT {ROWS}");
    let rows = db.rows(query, |mut row| (row.get::<i64>(), row.string()))?;
    let Some(&(cursor, _)) = rows.last() else { return Ok(Advance::Done) };
    let keyed: Vec<_> = rows.into_iter().filter_map(|(id, key)| Some((id, key?))).collect();
    if !keyed.is_empty() {
        // New hashes first, which is the order in which a dispatch locks the two.
        db.insert(
            &format!("INSERT INTO {keys}"),
            "ON DUPLICATE KEY UPDATE owner_id = owner_id",
            &keyed,
            |out, (id, key)| write!(out, "{},{id}", Key::idempotent(kind, key).literal()),
        )?;
        let old = keyed.iter().map(|(_, key)| Key::idempotent_in_format_1(kind, key).literal());
        db.send(format!("DELETE k FROM {keys} k FORCE INDEX (PRIMARY) WHERE key_hash IN ({})", list(old)))?;
    }
    let end = db.row(format!("SELECT MAX(id) FROM {owners}"))?.and_then(|mut row| row.maybe());
    Ok(Advance::Partly { cursor, end: end.unwrap_or(cursor) })
}

fn index_by_definition(db: &mut Db, Tables { workflows, state_machines, .. }: &Tables, _: i64) -> Result<Advance> {
    for table in [workflows, state_machines] {
        // Dispatches go on while the index is built.
        let add = "ADD INDEX by_definition (definition_hash(8)), ALGORITHM = INPLACE, LOCK = NONE";
        unless_done(db, format!("ALTER TABLE {table} {add}"))?;
    }
    Ok(Advance::Done)
}
