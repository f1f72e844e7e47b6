//! Recovery: taking back the jobs of workers that are gone.

use std::collections::HashSet;

use itertools::Itertools;

use super::console;
use crate::engine::Ledger;
use crate::model::{Entry, Report, Result, Settings, WorkerId, Workflow};
use crate::store::connection::server_status;
use crate::store::tables::{jobs, workers, workflows};
use crate::store::{Lock, SqlRecords, Store};

const LEASE_RAN_OUT: &str = "The worker died, or lost its database connection, and its lease ran out.";

struct Recovered {
    jobs: usize,
    failures: Vec<Entry>,
}

impl Recovered {
    fn report(self) -> usize {
        console::report_failures(&self.failures);
        self.jobs
    }
}

/// Recovers the jobs of workers whose lease has run out, and returns how many.
/// The caller must know that those workers could have reached the server to renew it.
pub fn expired_workers(store: &mut Store, settings: &Settings) -> Result<usize> {
    recover(store, settings, workers::lock_expired, LEASE_RAN_OUT).map(Recovered::report)
}

/// Recovers jobs for `wp queuety recover`.
/// It does nothing just after a restart of the server, when live workers have had no chance to renew their leases.
pub fn on_request(store: &mut Store, settings: &Settings) -> Result<usize> {
    if store.retry_idempotent(|store| server_status::uptime(&mut store.db))? < settings.lease {
        return Ok(0);
    }
    Ok(recover(store, settings, workers::lock_expired, LEASE_RAN_OUT)?.jobs)
}

/// Recovers the jobs of a process that its supervisor saw end.
pub fn dead_process(store: &mut Store, settings: &Settings, token: u64, cause: &str) -> Result<usize> {
    recover(store, settings, |store| workers::lock_of_process(store, token), cause).map(Recovered::report)
}

fn recover(
    store: &mut Store,
    settings: &Settings,
    lock: impl Fn(&mut Store) -> Result<Vec<WorkerId>>,
    cause: &str,
) -> Result<Recovered> {
    store.transact_once(|store| {
        let gone = lock(store)?;
        let (reports, flows) = lock_orphans(store, &gone, cause)?;
        gone.iter().try_for_each(|&worker| workers::delete(store, worker))?;
        let mut ledger = super::ledger(store, settings);
        ledger.open(flows);
        reports.iter().for_each(|report| ledger.report(report));
        let failures = super::follow_up::settle(&mut ledger, &mut SqlRecords::new(store, None))?;
        Ok(Recovered { jobs: reports.len(), failures })
    })
}

/// Reads the claims of these workers, and locks their workflows. A worker that is alive after all can move to the next
/// step without locking its own row, though not without its workflow's. So the claims are read again until all of their
/// workflows are locked.
fn lock_orphans(store: &mut Store, gone: &[WorkerId], cause: &str) -> Result<(Vec<Report>, Vec<Workflow>)> {
    let (mut locked, mut flows) = (HashSet::new(), Vec::new());
    loop {
        let claims = gone.iter().map(|&worker| jobs::claimed_by(store, worker)).flatten_ok();
        let reports: Vec<_> = claims.map_ok(|job| Report::orphaned(job, cause)).try_collect()?;
        let unlocked = reports.iter().filter_map(Ledger::needed_for).filter(|&id| locked.insert(id)).collect_vec();
        if unlocked.is_empty() {
            return Ok((reports, flows));
        }
        flows.extend(workflows::load(store, &unlocked, Lock::Update)?);
    }
}

/// Has every worker that is running now, on any host, stop after its job.
pub fn request_restart(store: &mut Store) -> Result<()> {
    store.retry_idempotent(workers::request_restart)
}
