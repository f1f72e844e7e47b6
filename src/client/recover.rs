//! Taking back the jobs of workers that are gone.

use std::collections::HashSet;

use itertools::Itertools;

use crate::engine::Ledger;
use crate::model::{Report, Result, Settings, WorkerId, Workflow};
use crate::store::connection::server_status;
use crate::store::schema::meta;
use crate::store::tables::workflows::{self, Lock};
use crate::store::tables::{jobs, workers};
use crate::store::{Db, SqlRecords};

/// Returns how many jobs were taken back. The caller must know that those workers could have reached the server.
pub fn expired_workers(db: &mut Db, settings: &Settings) -> Result<usize> {
    take_over(
        db,
        settings,
        workers::lock_expired,
        "The worker died, or lost its database connection, and its lease ran out.",
    )
}

/// For `wp queuety recover`. Just after a restart of the server, live workers have had no chance to renew.
pub fn on_request(db: &mut Db, settings: &Settings) -> Result<usize> {
    if db.read(server_status::uptime)? < settings.lease {
        return Ok(0);
    }
    expired_workers(db, settings)
}

/// For a supervisor that saw one of its processes end.
pub fn dead_process(db: &mut Db, settings: &Settings, token: u64, cause: &str) -> Result<usize> {
    take_over(db, settings, |db| workers::lock_of_process(db, token), cause)
}

fn take_over(
    db: &mut Db,
    settings: &Settings,
    lock: impl Fn(&mut Db) -> Result<Vec<WorkerId>>,
    cause: &str,
) -> Result<usize> {
    db.attempt(|db| {
        db.begin()?;
        let gone = lock(db)?;
        let (reports, flows) = lock_orphans(db, &gone, cause)?;
        gone.iter().try_for_each(|&worker| workers::delete(db, worker))?;
        let mut ledger = super::ledger(db, settings);
        ledger.open(flows);
        reports.iter().for_each(|report| ledger.report(report));
        super::follow_up::settle(&mut ledger, &mut SqlRecords::new(db, None))?;
        db.commit()?;
        Ok(reports.len())
    })
}

/// A worker that is alive after all can pass from one step to the next without its own row, though not without its
/// workflow's. So its claims are read until all of their workflows are locked.
fn lock_orphans(db: &mut Db, gone: &[WorkerId], cause: &str) -> Result<(Vec<Report>, Vec<Workflow>)> {
    let (mut locked, mut flows) = (HashSet::new(), Vec::new());
    loop {
        let claims = gone.iter().map(|&worker| jobs::claimed_by(db, worker)).flatten_ok();
        let reports: Vec<_> = claims.map_ok(|job| Report::orphaned(job, cause)).try_collect()?;
        let unlocked = reports.iter().filter_map(Ledger::needed_for).filter(|&id| locked.insert(id)).collect_vec();
        if unlocked.is_empty() {
            return Ok((reports, flows));
        }
        flows.extend(workflows::load(db, &unlocked, Lock::Wait)?);
    }
}

/// Has every worker that is running now, on any host, stop after its job.
pub fn request_restart(db: &mut Db) -> Result<()> {
    db.read(|db| meta::raise(db, meta::RESTART, db.now().0))
}
