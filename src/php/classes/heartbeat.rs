//! `Queuety\Heartbeat`: a running job's progress.

use ext_php_rs::types::Zval;

use crate::model::limits;
use crate::php::binding::{Call, Methods};
use crate::php::request::{database, running};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::store::tables::jobs;

pub const METHODS: Methods = &[("beat", beat), ("current_job_id", super::execution_context::job_id)];

fn beat(call: &Call) -> Res<Zval> {
    let progress = call.state("progress")?;
    let Some((job, site)) = running::current() else { return Ok(Zval::null()) };
    let worker = job.claim.map_or(0, |claim| claim.worker);
    let written = database::on_site(&site, |store| {
        store.run_once(|store| {
            limits::state("progress", &progress, store.data_bytes())?;
            jobs::beat(store, job.id, worker, (!progress.is_empty()).then(|| progress.encode()).as_deref())
        })
    });
    // Ignore database errors: the lease does not depend on the heartbeat, so an outage is no reason to fail the job.
    Ok(written.or_else(|error| error.fault().map(drop).ok_or(error)).map(invoke::value)?)
}
