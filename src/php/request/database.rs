//! The request's connections, and running a use case on one of them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::{constants, host, running, site, wpdb};
use crate::model::{Result, Settings};
use crate::php::zend::fail::Res;
use crate::store::{Server, Site, Store};

#[derive(Default)]
struct Connections {
    /// The process that opened them.
    pid: u32,
    stores: HashMap<Arc<Server>, Store>,
}

thread_local! {
    static CONNECTIONS: RefCell<Connections> = RefCell::default();
}

/// Runs a use case on the current site.
pub fn with_store<T>(work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    with_store_of(&site::current()?, work)
}

/// Runs a use case on `site`. Inside `with_wpdb()` it runs on WordPress's connection.
pub fn with_store_of<T>(site: &Site, work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    host::check_version()?;
    let settings = constants::caller_settings()?;
    running::await_commits();
    if wpdb::is_borrowed() {
        on_site(site, |store| store.retry_idempotent(|_| Ok(())))?;
    }
    let work = |store: &mut Store| {
        store.use_site(site);
        work(store, &settings)
    };
    Ok(wpdb::on_borrowed(work).unwrap_or_else(|work| on_site(site, work))?)
}

/// Runs a use case on our own connection, for work that must not become part of a caller's transaction.
pub fn with_own_store<T>(work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    wpdb::without_borrowed(|| with_store(work))
}

/// Runs `work` on our own connection to the site's server. Sites on one server share a connection.
pub fn on_site<T>(site: &Site, work: impl FnOnce(&mut Store) -> T) -> T {
    let kept = CONNECTIONS.with_borrow_mut(|connections| connections.own().remove(&site.server));
    let mut store = kept.unwrap_or_else(|| Store::new(site));
    store.use_site(site);
    let result = work(&mut store);
    CONNECTIONS.with_borrow_mut(|connections| connections.stores.insert(site.server.clone(), store));
    result
}

impl Connections {
    fn own(&mut self) -> &mut HashMap<Arc<Server>, Store> {
        // After a fork the connections are the parent's, and dropping one would close it for the parent too.
        let pid = std::process::id();
        if self.pid != pid {
            self.pid = pid;
            std::mem::forget(std::mem::take(&mut self.stores));
        }
        &mut self.stores
    }
}

/// Closes this process's connections, since idle ones count against `max_connections`.
pub fn disconnect() {
    CONNECTIONS.with_borrow_mut(|connections| connections.own().clear());
}
