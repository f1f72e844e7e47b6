//! Taking back the jobs of workers that are gone.

use itertools::Itertools;

use crate::engine::Ledger;
use crate::model::{Report, Result, Settings, WorkerId};
use crate::store::workflows::{self, Lock};
use crate::store::{Db, Session, jobs, meta, workers};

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
    if db.read(workers::server_uptime)? < settings.lease {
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
        let mut reports = Vec::new();
        for worker in lock(db)? {
            reports.extend(jobs::claimed_by(db, worker)?.into_iter().map(|job| Report::orphaned(job, cause)));
            workers::delete(db, worker)?;
        }
        let flows = workflows::load(db, &reports.iter().filter_map(Ledger::needed_for).collect_vec(), Lock::Wait)?;
        let mut ledger = super::ledger(db, settings);
        ledger.open(flows);
        reports.iter().for_each(|report| ledger.report(report));
        super::aftermath::settle(&mut ledger, &mut Session::new(db, None))?;
        db.commit()?;
        Ok(reports.len())
    })
}

/// Has every worker that is running now, on any host, stop after its job.
pub fn request_restart(db: &mut Db) -> Result<()> {
    db.read(|db| meta::raise(db, meta::RESTART, db.now().0))
}
