//! What one request knows: which site it is on, and its open connections. All of it ends with the request.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::{constants, wpdb};
use crate::model::{Result, Settings};
use crate::php::binding;
use crate::php::classes::connection::Connection;
use crate::php::execute::worker;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::refuse;
use crate::store::{Server, Site, Store};

#[derive(Default)]
struct Request {
    /// The plugin's `Queuety\Internal\Host`.
    host: Option<Kept>,
    /// The process that opened `connections`.
    pid: u32,
    connections: HashMap<Arc<Server>, Store>,
    /// What `Queuety::reset()` forgets.
    slots: Slots,
    lasting: Slots,
}

type Slots = HashMap<TypeId, Box<dyn Any>>;

thread_local! {
    /// Never borrowed while PHP code runs.
    static REQUEST: RefCell<Request> = RefCell::default();
}

/// The connection given to `Queuety::init()`, which goes before the host's.
#[derive(Default)]
pub struct Initialized(pub Option<Kept>);

/// Works on this request's one value of a type. `work` must not call PHP, nor drop a PHP value.
pub fn slot<T: Default + 'static, R>(work: impl FnOnce(&mut T) -> R) -> R {
    REQUEST.with_borrow_mut(|request| in_slot(&mut request.slots, work))
}

/// The same for a value that outlasts `Queuety::reset()`.
pub fn lasting_slot<T: Default + 'static, R>(work: impl FnOnce(&mut T) -> R) -> R {
    REQUEST.with_borrow_mut(|request| in_slot(&mut request.lasting, work))
}

fn in_slot<T: Default + 'static, R>(slots: &mut Slots, work: impl FnOnce(&mut T) -> R) -> R {
    match slots.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default()).downcast_mut() {
        Some(value) => work(value),
        None => work(&mut T::default()),
    }
}

pub fn attach_host(host: &Zval) {
    drop(REQUEST.with_borrow_mut(|request| request.host.replace(Kept::of(host))));
}

pub fn host() -> Option<Kept> {
    REQUEST.with_borrow(|request| request.host.clone())
}

/// Calls one of the host's methods, if there is a host.
pub fn tell_host(method: &str) -> Res<()> {
    host().map_or(Ok(()), |host| invoke::method(&host.0, method, []).map(drop))
}

/// The `Queuety\Connection` in force. The host is asked each time, since `switch_to_blog()` changes its answer.
pub fn connection() -> Res<Zval> {
    match (slot(|initialized: &mut Initialized| initialized.0.clone()), host()) {
        (Some(connection), _) => Ok(connection.0),
        (None, Some(host)) => invoke::method(&host.0, "connection", []),
        (None, None) => {
            refuse!(
                "Queuety has no database yet. Activate its WordPress plugin, or pass a Connection to Queuety::init()."
            )
        }
    }
}

pub fn site() -> Res<Site> {
    Ok(binding::data_of::<Connection>(&connection()?)?.site)
}

/// Runs a use case on the current site.
pub fn with_store<T>(work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    with_store_of(&site()?, work)
}

/// Inside `with_wpdb()` it runs on WordPress's connection.
pub fn with_store_of<T>(site: &Site, work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    let settings = constants::caller_settings()?;
    worker::await_commits();
    if wpdb::is_lent() {
        on_site(site, |store| store.retry_idempotent(|_| Ok(())))?;
    }
    let work = |store: &mut Store| {
        store.use_tables(&site.tables);
        work(store, &settings)
    };
    Ok(wpdb::on_loan(work).unwrap_or_else(|work| on_site(site, work))?)
}

/// For what must not become part of a caller's transaction.
pub fn with_own_store<T>(work: impl FnOnce(&mut Store, &Settings) -> Result<T>) -> Res<T> {
    wpdb::without_loan(|| with_store(work))
}

/// Sites on one server share a connection.
pub fn on_site<T>(site: &Site, work: impl FnOnce(&mut Store) -> T) -> T {
    let kept = REQUEST.with_borrow_mut(|request| request.own_connections().remove(&site.server));
    let mut store = kept.unwrap_or_else(|| Store::new(site));
    store.use_tables(&site.tables);
    let result = work(&mut store);
    REQUEST.with_borrow_mut(|request| request.connections.insert(site.server.clone(), store));
    result
}

impl Request {
    fn own_connections(&mut self) -> &mut HashMap<Arc<Server>, Store> {
        // After a fork they are the parent's, and dropping one would close it for the parent too.
        let pid = std::process::id();
        if self.pid != pid {
            self.pid = pid;
            std::mem::forget(std::mem::take(&mut self.connections));
        }
        &mut self.connections
    }
}

/// Idle connections count against `max_connections`.
pub fn disconnect() {
    REQUEST.with_borrow_mut(|request| request.own_connections().clear());
}

pub fn reset() {
    disconnect();
    drop(REQUEST.with_borrow_mut(|request| std::mem::take(&mut request.slots)));
}

pub fn end_request() {
    let request = REQUEST.with(|request| request.try_borrow_mut().map(|mut request| std::mem::take(&mut *request)));
    if let Ok(mut request) = request {
        // So that those of a parent process are not dropped with the rest.
        request.own_connections();
    }
}
