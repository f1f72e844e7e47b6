//! `Queuety::with_wpdb()`: running a callback whose dispatches join WordPress's open transaction.

use ext_php_rs::types::Zval;

use super::wpdb::{self, WpdbTransport};
use super::{database, site, unsent};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::php::zend::{exception, throwable};
use crate::refuse;

pub fn run(callback: &Zval) -> Res<Zval> {
    if wpdb::is_borrowed() || site::fake().is_some() {
        return invoke::callable(callback, []);
    }
    let global = invoke::evaluate(c"$GLOBALS['wpdb'] ?? null")?;
    if !global.is_object() {
        refuse!("Queuety::with_wpdb() needs WordPress's $wpdb.");
    }
    let mut store = database::with_own_store(|store, _| {
        store.retry_idempotent(|store| Ok(store.borrowing(WpdbTransport(Kept::of(&global)))))
    })?;
    store.db.is_in_callers_transaction()?;
    wpdb::replace(Some(store));
    let outer = unsent::begin_scope();
    let returned = invoke::callable(callback, []);
    // Send the pending dispatches even after a throw.
    // Sent later, they would be outside the transaction that the caller is about to roll back.
    let sent = if exception::pending_is_exit() { Ok(()) } else { throwable::aside(|| unsent::end_scope(outer)) };
    let intact = wpdb::replace(None)
        .filter(|_| returned.is_ok())
        .map(|mut store| store.db.is_in_callers_transaction())
        .transpose();
    match sent.and(intact.map_err(Fail::from)) {
        Ok(_) => returned,
        // The callback's own exception takes precedence over ours.
        Err(fail) => invoke::checked(()).and(Err(fail)),
    }
}
