//! The columns and indexes of each table.

use strum::VariantNames;

use crate::model::{JobStatus, Kind, Logged, MachineStatus, Status};
use crate::store::Tables;
use crate::store::connection::sql::one_of;

pub const META: &str = "name VARCHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY, value BIGINT NOT NULL";

/// Each table with its definition, in the current format. A change here needs a step in `migrations`.
pub fn definitions(tables: &Tables) -> Vec<(&str, String)> {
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
            "queue VARCHAR(64) COLLATE utf8mb4_bin NOT NULL PRIMARY KEY,
            paused_at DATETIME NOT NULL",
        ),
        (
            &tables.commit_receipts,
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
            lease_ends_at DATETIME(6) NOT NULL",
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
            "gate BINARY(32) NOT NULL,
            until DATETIME(6) NOT NULL,
            job_id BIGINT UNSIGNED NOT NULL,
            weight INT UNSIGNED NOT NULL,
            PRIMARY KEY (gate, until, job_id),
            INDEX of_job (job_id)",
        ),
        (
            &tables.gate_lines,
            "gate BINARY(32) NOT NULL,
            queue VARCHAR(64) COLLATE utf8mb4_general_ci NOT NULL,
            lane TINYINT UNSIGNED NOT NULL,
            job_id BIGINT UNSIGNED NOT NULL,
            weight INT UNSIGNED NOT NULL,
            PRIMARY KEY (gate, queue, lane, job_id)",
        ),
        (
            &tables.schedules,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            handler VARCHAR(255) COLLATE utf8mb4_bin NOT NULL,
            terms LONGTEXT NOT NULL,
            last_run DATETIME,
            next_run DATETIME(6) NOT NULL,
            held_since DATETIME(6),
            enabled BOOL NOT NULL,
            created_at DATETIME NOT NULL,
            name VARCHAR(191) COLLATE utf8mb4_bin NOT NULL DEFAULT '',
            day_of_month TINYINT UNSIGNED,
            UNIQUE of_handler (handler, name),
            INDEX by_next_run (enabled, next_run)",
        ),
        (
            &tables.artifacts,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            workflow_id BIGINT UNSIGNED NOT NULL,
            artifact_key VARCHAR(191) COLLATE utf8mb4_bin NOT NULL,
            kind VARCHAR(32) NOT NULL,
            content LONGTEXT NOT NULL,
            metadata LONGTEXT NOT NULL,
            step_index INT UNSIGNED,
            created_at DATETIME NOT NULL,
            updated_at DATETIME NOT NULL,
            UNIQUE of_workflow (workflow_id, artifact_key)",
        ),
        (
            &tables.chunks,
            "job_id BIGINT UNSIGNED NOT NULL,
            chunk_index INT UNSIGNED NOT NULL,
            workflow_id BIGINT UNSIGNED,
            visit BIGINT UNSIGNED,
            branch INT UNSIGNED,
            created_at DATETIME,
            content LONGBLOB NOT NULL,
            PRIMARY KEY (job_id, chunk_index),
            INDEX of_workflow (workflow_id)",
        ),
        (
            &tables.webhooks,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            event VARCHAR(64) NOT NULL,
            url TEXT NOT NULL,
            created_at DATETIME NOT NULL,
            secret VARCHAR(128) CHARACTER SET ascii NOT NULL DEFAULT ''",
        ),
        (
            &tables.pending_actions,
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            topic VARCHAR(64) NOT NULL,
            arguments MEDIUMTEXT NOT NULL,
            created_at DATETIME NOT NULL",
        ),
        (&tables.meta, META),
    ];
    let own = [
        (&tables.jobs, jobs()),
        (&tables.workflows, workflows()),
        (&tables.logs, logs()),
        (&tables.state_machines, machines()),
    ];
    let plain = plain.into_iter().map(|(table, columns)| (table, columns.to_owned()));
    own.into_iter().chain(plain).map(|(table, columns)| (table.as_str(), columns)).collect()
}

/// `lane` is 3 minus the priority, so that one ascending index gives the order of claims. A job that must not be
/// claimed sits in a higher lane, which no claim reads.
fn jobs() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        queue VARCHAR(64) COLLATE utf8mb4_general_ci NOT NULL,
        handler VARCHAR(255) NOT NULL,
        kind {} NOT NULL,
        status {} NOT NULL,
        priority TINYINT UNSIGNED NOT NULL,
        lane TINYINT UNSIGNED NOT NULL,
        attempts SMALLINT UNSIGNED NOT NULL,
        max_attempts SMALLINT UNSIGNED NOT NULL,
        alone BOOL NOT NULL DEFAULT 0,
        worker_id BIGINT UNSIGNED,
        grouped BOOL NOT NULL,
        workflow_id BIGINT UNSIGNED,
        step_index INT UNSIGNED,
        visit BIGINT UNSIGNED NOT NULL,
        branch INT UNSIGNED NOT NULL DEFAULT 0,
        batch_id BIGINT UNSIGNED,
        available_at DATETIME(6) NOT NULL,
        created_at DATETIME NOT NULL,
        reserved_at DATETIME NOT NULL,
        completed_at DATETIME,
        failed_at DATETIME,
        error_message TEXT,
        heartbeat_data LONGTEXT,
        extras MEDIUMTEXT,
        payload LONGTEXT,
        INDEX by_turn (status, queue, lane, available_at),
        INDEX by_owner (workflow_id, visit, batch_id)",
        one_of(Kind::VARIANTS),
        one_of(JobStatus::VARIANTS)
    )
}

/// `deadline_at` reads as in Queuety 0.22, in whole seconds, and `deadline_us` holds the rest.
/// The state is `state` with the keys of `patch` laid over it.
fn workflows() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        name VARCHAR(255) NOT NULL,
        status {} NOT NULL,
        current_step INT UNSIGNED NOT NULL,
        total_steps INT UNSIGNED NOT NULL,
        visit BIGINT UNSIGNED NOT NULL,
        definition_hash CHAR(64) CHARACTER SET ascii NOT NULL,
        parent_workflow_id BIGINT UNSIGNED,
        parent_step_index INT UNSIGNED,
        idempotency_key VARCHAR(255),
        started_at DATETIME NOT NULL,
        completed_at DATETIME,
        failed_at DATETIME,
        deadline_at DATETIME,
        deadline_us INT UNSIGNED NOT NULL DEFAULT 0,
        alarm_at DATETIME(6),
        error_message TEXT,
        progress LONGTEXT,
        state_version BIGINT UNSIGNED NOT NULL,
        patch LONGTEXT,
        state LONGTEXT NOT NULL,
        INDEX by_deadline (status, deadline_at, deadline_us),
        INDEX by_alarm (alarm_at),
        INDEX by_definition (definition_hash(8))",
        one_of(Status::VARIANTS)
    )
}

/// `shown` is how many timeline events a row stands for, and `effect` is whether it changes the state. Both are in
/// the index `of_subject`, so that a page of history is found from the index alone.
fn logs() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        event {} NOT NULL,
        workflow_id BIGINT UNSIGNED,
        machine_id BIGINT UNSIGNED NOT NULL DEFAULT 0,
        step_index INT UNSIGNED,
        branch INT UNSIGNED,
        job_id BIGINT UNSIGNED,
        kind {},
        handler VARCHAR(255) NOT NULL,
        queue VARCHAR(64) NOT NULL,
        attempt SMALLINT UNSIGNED,
        duration_ms INT UNSIGNED,
        memory_peak_kb INT UNSIGNED,
        created_at DATETIME(6) NOT NULL,
        error_message TEXT,
        error_class VARCHAR(255),
        error_trace TEXT,
        context LONGTEXT,
        shown TINYINT UNSIGNED NOT NULL DEFAULT 0,
        effect TINYINT UNSIGNED NOT NULL DEFAULT 0,
        merged BOOL NOT NULL DEFAULT 0,
        pruned LONGTEXT,
        output LONGTEXT,
        snapshot LONGTEXT,
        notes LONGTEXT,
        INDEX of_subject (workflow_id, machine_id, id, shown, effect),
        INDEX of_job (job_id),
        INDEX of_handler (handler),
        INDEX by_event (event),
        INDEX by_time (created_at)",
        one_of(Logged::VARIANTS),
        one_of(Kind::VARIANTS)
    )
}

fn machines() -> String {
    format!(
        "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        name VARCHAR(255) NOT NULL,
        status {} NOT NULL,
        current_state VARCHAR(255) NOT NULL,
        visit BIGINT UNSIGNED NOT NULL,
        definition_hash CHAR(64) CHARACTER SET ascii NOT NULL,
        idempotency_key VARCHAR(255),
        started_at DATETIME NOT NULL,
        updated_at DATETIME NOT NULL,
        ended_at DATETIME,
        error_message TEXT,
        state LONGTEXT NOT NULL,
        INDEX by_status (status),
        INDEX by_definition (definition_hash(8))",
        one_of(MachineStatus::VARIANTS)
    )
}
