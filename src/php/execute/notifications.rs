//! Runs the notification jobs: webhook deliveries and WordPress actions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ext_php_rs::types::Zval;

use crate::client::webhooks;
use crate::model::{Backoff, Job, Policy};
use crate::php::request::{database, host};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{exception, invoke, json, throwable};
use crate::refuse;

/// A delivery that fails after this long has met an endpoint that hangs.
const HUNG: Duration = Duration::from_secs(2);

pub fn delivery_policy() -> Arc<Policy> {
    Arc::new(Policy { backoff: Some(Backoff::Seconds(webhooks::BACKOFF.into())), ..Policy::default() })
}

pub fn deliver(job: &Job) -> Res<()> {
    let Some(host) = host::get() else { refuse!("Webhooks need WordPress.") };
    let Some((webhook, headers)) = database::with_own_store(|store, _| webhooks::target(store, job))? else {
        return Ok(());
    };
    let (started, body) = (Instant::now(), job.payload.as_deref().unwrap_or_default());
    let arguments = [
        invoke::value(webhook.url),
        invoke::value(webhook.event),
        invoke::value(job.id),
        invoke::value(body),
        json::to_php(&headers)?,
    ];
    let Some(problem) = invoke::method(&host.0, "deliver", arguments)?.string() else { return Ok(()) };
    if started.elapsed() >= HUNG {
        // Ignore an error here: postponing only saves time, and the endpoint's failure is the one to record.
        let _ = database::with_own_store(|store, _| webhooks::rest(store, job));
    }
    refuse!("{problem}")
}

/// Fires the WordPress actions that a job carries.
/// If a listener throws, the remaining actions still fire, and the first exception goes to the log.
pub fn fire_actions(job: &Job) -> Res<()> {
    if host::get().is_none() {
        refuse!("This worker has no WordPress, so it could not fire the actions.");
    }
    let mut first = None;
    for call in invoke::values(&json::payload(job)?) {
        match invoke::function("do_action", invoke::values(call).map(Zval::shallow_clone).collect::<Vec<_>>()) {
            Err(Fail::Pending) if !exception::pending_is_exit() => _ = first.get_or_insert(throwable::take_object()),
            result => _ = result?,
        }
    }
    first.map_or(Ok(()), |exception| Err(throwable::throw(exception)))
}
