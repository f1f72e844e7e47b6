//! The tables, and their installation on first use.

use super::sql::{Text, list};
use super::{Db, Tables, jobs, logs, meta, workflows};
use crate::model::{Error, Fault, Result};
use crate::refuse;

/// Raised with each migration.
pub const VERSION: i64 = 1;
/// Tells our tables from others of the same name, such as Queuety 0.22's.
const MARK: &str = "queuety-native";

/// Installs the tables unless they are there. After the first call it costs nothing.
pub fn ensure(db: &mut Db) -> Result<()> {
    // Creating a table would commit the caller's transaction, so our own connection sees to that.
    if db.checked.contains(&db.tables) || db.loan.is_some() {
        return Ok(());
    }
    match installed_version(db)? {
        Some(VERSION) => {}
        Some(other) => refuse!(
            "Queuety's tables have format {other}, and this extension reads format {VERSION}. Update the extension."
        ),
        None => install(db)?,
    }
    db.checked.insert(db.tables.clone());
    Ok(())
}

/// Whether a site has tables of ours, without giving it any.
pub fn exists(db: &mut Db) -> Result<bool> {
    db.reset();
    let found = db.connect().and_then(|()| Ok(db.checked.contains(&db.tables) || installed_version(db)?.is_some()));
    found.inspect_err(|_| db.disconnect())
}

/// Whoever's it is.
pub fn has_table(db: &mut Db, name: &str) -> Result<bool> {
    db.reset();
    let query = format!(
        "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = {}",
        Text(name)
    );
    db.connect().and_then(|()| db.row(query)).map(|row| row.is_some()).inspect_err(|_| db.disconnect())
}

/// Also creates whatever tables are missing from an installed set.
pub fn repair(db: &mut Db) -> Result<()> {
    db.read(install)
}

fn installed_version(db: &mut Db) -> Result<Option<i64>> {
    let Tables { meta, jobs, workflows, logs, .. } = &*db.tables;
    // The other three can be renamed by constants, or replaced by going back to Queuety 0.22.
    let probe = format!(
        "SELECT value, (SELECT visit FROM {jobs} LIMIT 0), (SELECT visit FROM {workflows} LIMIT 0), (SELECT merged FROM {logs} LIMIT 0) \
         FROM {meta} WHERE name = '{}'",
        meta::SCHEMA
    );
    match db.row(probe) {
        Ok(row) => Ok(row.map(|mut row| row.get())),
        Err(error) if matches!(error.fault(), Some(Fault::MissingTable | Fault::MissingColumn)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Needs no lock: each statement can be run twice, and the version is written last.
fn install(db: &mut Db) -> Result<()> {
    let tables = db.tables.clone();
    let foreign = db.row(format!(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN ({}) AND table_comment <> '{MARK}' LIMIT 1",
        list(tables.names().iter().map(Text))
    ))?;
    if let Some(mut row) = foreign {
        return Err(Error::Foreign(format!(
            "The table {} is in the format of the PHP plugin Queuety 0.22, which this extension does not write to. \
             Define QUEUETY_TABLE_PREFIX to give the extension tables of its own.",
            row.name()
        )));
    }
    for (table, columns) in definitions(&tables) {
        db.execute(format!(
            "CREATE TABLE IF NOT EXISTS {table} ({columns}) \
             ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci COMMENT='{MARK}'"
        ))?;
    }
    meta::raise(db, meta::SCHEMA, VERSION)?;
    db.flush()
}

fn definitions(tables: &Tables) -> Vec<(&str, String)> {
    let plain = [
        (
            &tables.definitions,
            "hash CHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY,
            definition LONGTEXT NOT NULL",
        ),
        (
            &tables.branches,
            "workflow_id BIGINT UNSIGNED NOT NULL,
            visit BIGINT UNSIGNED NOT NULL,
            branch INT UNSIGNED NOT NULL,
            job_id BIGINT UNSIGNED NOT NULL,
            ended_at BIGINT NOT NULL,
            succeeded BOOL NOT NULL,
            result LONGTEXT NOT NULL,
            PRIMARY KEY (workflow_id, visit, branch)",
        ),
        (
            &tables.queue_states,
            "queue VARCHAR(64) COLLATE utf8mb4_general_ci NOT NULL PRIMARY KEY,
            paused_at DATETIME NOT NULL",
        ),
        (
            &tables.receipts,
            "issued_at BIGINT NOT NULL,
            nonce INT UNSIGNED NOT NULL,
            inserted_id BIGINT UNSIGNED,
            PRIMARY KEY (issued_at, nonce)",
        ),
        (
            &tables.signals,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            workflow_id BIGINT UNSIGNED NOT NULL,
            signal_name VARCHAR(255) NOT NULL,
            payload LONGTEXT NOT NULL,
            used_in_visit BIGINT UNSIGNED,
            received_at DATETIME(6) NOT NULL,
            INDEX unused (workflow_id, used_in_visit)",
        ),
        (
            &tables.tallies,
            "workflow_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
            visit BIGINT UNSIGNED NOT NULL,
            successes BIGINT NOT NULL,
            failures BIGINT NOT NULL",
        ),
        (
            &tables.undos,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            workflow_id BIGINT UNSIGNED NOT NULL,
            step_index INT UNSIGNED NOT NULL,
            handler VARCHAR(255) NOT NULL,
            state LONGTEXT NOT NULL,
            INDEX of_workflow (workflow_id)",
        ),
        (
            &tables.workers,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            token BIGINT UNSIGNED NOT NULL,
            host VARCHAR(255) NOT NULL,
            pid INT UNSIGNED NOT NULL,
            queues TEXT NOT NULL,
            started_at DATETIME NOT NULL,
            expires_at DATETIME(6) NOT NULL",
        ),
        (
            &tables.workflow_dependencies,
            "dependency_id BIGINT UNSIGNED NOT NULL,
            workflow_id BIGINT UNSIGNED NOT NULL,
            visit BIGINT UNSIGNED NOT NULL,
            required BOOL NOT NULL,
            PRIMARY KEY (dependency_id, workflow_id),
            INDEX of_workflow (workflow_id)",
        ),
        (
            &tables.workflow_dispatch_keys,
            "key_hash BINARY(32) NOT NULL PRIMARY KEY,
            owner_id BIGINT UNSIGNED NOT NULL",
        ),
        (
            &tables.batches,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            name VARCHAR(255),
            total_jobs BIGINT UNSIGNED NOT NULL,
            pending_jobs BIGINT UNSIGNED NOT NULL,
            failed_jobs BIGINT UNSIGNED NOT NULL,
            options TEXT NOT NULL,
            caught BOOL NOT NULL,
            cancelled_at DATETIME,
            created_at DATETIME NOT NULL,
            finished_at DATETIME,
            INDEX by_end (finished_at)",
        ),
        (
            &tables.followers,
            "job_id BIGINT UNSIGNED NOT NULL,
            follower_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
            INDEX of_job (job_id)",
        ),
        (
            &tables.gates,
            "gate BINARY(32) NOT NULL PRIMARY KEY,
            places INT UNSIGNED NOT NULL,
            check_at DATETIME(6),
            INDEX by_check (check_at)",
        ),
        (
            &tables.gate_places,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            gate BINARY(32) NOT NULL,
            job_id BIGINT UNSIGNED,
            weight INT UNSIGNED NOT NULL,
            until DATETIME(6),
            INDEX of_gate (gate, until, weight),
            INDEX of_job (job_id)",
        ),
        (
            &tables.gate_lines,
            "gate BINARY(32) NOT NULL,
            lane TINYINT UNSIGNED NOT NULL,
            job_id BIGINT UNSIGNED NOT NULL,
            PRIMARY KEY (gate, lane, job_id)",
        ),
        (
            &tables.schedules,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            handler VARCHAR(255) COLLATE utf8mb4_bin NOT NULL UNIQUE,
            terms LONGTEXT NOT NULL,
            last_run DATETIME,
            next_run DATETIME(6) NOT NULL,
            enabled BOOL NOT NULL,
            created_at DATETIME NOT NULL,
            INDEX by_next_run (enabled, next_run)",
        ),
        (
            &tables.meta,
            "name VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY,
            value BIGINT NOT NULL",
        ),
    ];
    let own =
        [(&tables.jobs, jobs::columns()), (&tables.workflows, workflows::columns()), (&tables.logs, logs::columns())];
    let plain = plain.into_iter().map(|(table, columns)| (table, columns.to_owned()));
    own.into_iter().chain(plain).map(|(table, columns)| (table.as_str(), columns)).collect()
}
