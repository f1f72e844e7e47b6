//! Which site the request is on.

use std::sync::Arc;

use ext_php_rs::types::Zval;

use super::{constants, host, slots};
use crate::php::binding;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke::{self, Kept};
use crate::refuse;
use crate::store::Site;

/// What a `Queuety\Connection` holds.
#[derive(Clone)]
pub struct Connection {
    pub site: Site,
    pub names: Arc<Names>,
}

pub struct Names {
    pub prefix: String,
    pub table_prefix: String,
}

impl Names {
    pub fn full(&self, table: &str) -> String {
        let own = constants::text(&format!("QUEUETY_TABLE_{}", table.to_uppercase())).filter(|name| !name.is_empty());
        format!("{}{}", self.prefix, own.unwrap_or_else(|| format!("{}{table}", self.table_prefix)))
    }
}

/// The connection given to `Queuety::init()`, which overrides the host's.
#[derive(Default)]
pub struct Initialized(pub Option<Kept>);

/// The `Queuety\Connection` in force. The host is asked each time, since `switch_to_blog()` changes its answer.
pub fn connection() -> Res<Zval> {
    match (slots::slot(|initialized: &mut Initialized| initialized.0.clone()), host::get()) {
        (Some(connection), _) => Ok(connection.0),
        (None, Some(host)) => invoke::method(&host.0, "connection", []),
        (None, None) => {
            refuse!(
                "Queuety has no database yet. Activate its WordPress plugin, or pass a Connection to Queuety::init()."
            )
        }
    }
}

pub fn current() -> Res<Site> {
    refuse_if_faked()?;
    Ok(binding::data_of::<Connection>(&connection()?)?.site)
}

/// The object that records calls after `Queuety::fake()`.
#[derive(Default)]
pub struct Fake(pub Option<Kept>);

pub fn fake() -> Option<Kept> {
    slots::slot(|fake: &mut Fake| fake.0.clone())
}

/// Every way to the database begins with a site, so this keeps all calls from it.
pub fn refuse_if_faked() -> Res<()> {
    fake().map_or(Ok(()), |_| Err(Fail::Faked))
}
