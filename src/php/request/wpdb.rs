//! WordPress's own connection as a transport for our statements, which `Queuety::with_wpdb()` borrows.

use ext_php_rs::types::Zval;

use super::slots;
use crate::model::{Error, Fault, Result};
use crate::php::zend::exception;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::store::{Reply, Row, Store, Transport, fault_of};

/// Runs statements on `$wpdb`'s mysqli link.
/// It bypasses `$wpdb->query()`, which would reconnect by itself, and so lose the transaction unnoticed.
pub struct WpdbTransport(pub Kept);

// SAFETY: it lives in a slot of this thread's request, and only a worker's own connections change threads.
unsafe impl Send for WpdbTransport {}

impl WpdbTransport {
    fn query(&self, statement: &str) -> Res<Reply> {
        let link = invoke::property(&self.0.0, "dbh")?;
        if !invoke::is_a(&link, "mysqli") {
            return Err(Error::Database(Fault::Unavailable, "$wpdb has no mysqli connection.".into()).into());
        }
        let number =
            |name: &str| Ok::<_, Fail>(invoke::property(&link, name)?.coerce_to_long().unwrap_or(0).max(0) as u64);
        let result = match invoke::silently(|| invoke::method(&link, "query", [invoke::value(statement)])) {
            Err(Fail::Pending) if exception::pending_is("mysqli_sql_exception") => {
                exception::clear();
                invoke::value(false)
            }
            other => other?,
        };
        if result.is_false() {
            let (code, message) = (number("errno")?, invoke::property(&link, "error")?.string().unwrap_or_default());
            return Err(Error::Database(fault_of(code as u16), format!("{message} ({code})")).into());
        }
        if !result.is_object() {
            return Ok(Reply { rows: Vec::new(), insert_id: number("insert_id")?, changed: number("affected_rows")? });
        }
        let cell = |cell: &Zval| {
            cell.zend_str().map(|text| text.as_bytes().to_vec()).or(cell.long().map(|number| number.to_string().into()))
        };
        let rows = invoke::values(&invoke::method(&result, "fetch_all", [])?)
            .map(|row| Row::new(invoke::values(row).map(cell).collect()))
            .collect();
        Ok(Reply { rows, ..Reply::default() })
    }
}

impl Transport for WpdbTransport {
    fn run(&mut self, statements: &[String]) -> Result<Vec<Reply>> {
        statements.iter().map(|statement| self.query(statement)).collect::<Res<_>>().map_err(Fail::into_error)
    }
}

/// The borrowed connection, while `with_wpdb()` runs and nothing is using it.
#[derive(Default)]
struct Borrowed(Option<Store>);

pub fn is_borrowed() -> bool {
    slots::lasting_slot(|borrowed: &mut Borrowed| borrowed.0.is_some())
}

pub fn replace(store: Option<Store>) -> Option<Store> {
    slots::lasting_slot(|borrowed: &mut Borrowed| std::mem::replace(&mut borrowed.0, store))
}

/// Runs `work` on the borrowed connection, or gives `work` back if there is none.
pub fn on_borrowed<T, F: FnOnce(&mut Store) -> T>(work: F) -> Result<T, F> {
    let Some(mut store) = replace(None) else { return Err(work) };
    let result = work(&mut store);
    replace(Some(store));
    Ok(result)
}

/// Runs `work` as if outside `with_wpdb()`, as the jobs of a worker must.
pub fn without_borrowed<T>(work: impl FnOnce() -> T) -> T {
    let borrowed = replace(None);
    let result = work();
    replace(borrowed);
    result
}
