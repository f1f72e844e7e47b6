//! `Queuety\Internal\Conversion`, the PHP class for converting 0.22's tables, and the conversion's `Host`.

use std::collections::HashMap;

use ext_php_rs::types::Zval;

use super::job_spec::JobSpec;
use super::schedules;
use crate::conversion::{self, Host};
use crate::model::{Job, Policy, Result, Timing};
use crate::php::binding::{self, Call, Methods, methods};
use crate::php::handlers::policies;
use crate::php::request::database;
use crate::php::request::site::{self, Connection};
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, json};
use crate::store::legacy::OldTables;

pub const METHODS: Methods = methods![is_pending, is_larger_than, survey, convert, problems, drop_old, revert, tables];

struct Php<'a> {
    go_on: Option<&'a Zval>,
    /// The policy of each class.
    /// Those that can't be asked are cached too, or every row would run the autoloaders again.
    policies: HashMap<String, Option<Policy>>,
}

impl<'a> Php<'a> {
    fn new(go_on: Option<&'a Zval>) -> Self {
        Self { go_on, policies: HashMap::new() }
    }
}

impl Host for Php<'_> {
    fn policy(&mut self, class: &str) -> Option<Policy> {
        let ask = || policies::of_class(class).map_err(Fail::into_error).ok().flatten();
        self.policies.entry(class.to_owned()).or_insert_with(ask).clone()
    }

    fn describe(&mut self, handler: &str, payload: &str) -> Option<Job> {
        let described = json::decode(payload).and_then(|payload| JobSpec::new(&invoke::value(handler), &payload));
        described.map(|described| described.request.job).map_err(Fail::into_error).ok()
    }

    fn interval(&mut self, expression: &str) -> Result<Timing> {
        schedules::interval(expression).map_err(Fail::into_error)
    }

    fn may_go_on(&mut self) -> Result<bool> {
        let Some(go_on) = self.go_on else { return Ok(true) };
        let answer = invoke::callable(go_on, []);
        answer.map(|answer| answer.bool() != Some(false)).map_err(Fail::into_error)
    }
}

fn old_tables_of(connection: &Zval) -> Res<OldTables> {
    OldTables::new(binding::data_of::<Connection>(connection)?.site, |table| {
        Ok(invoke::method(connection, "table", [invoke::value(format!("queuety_{table}"))])?
            .string()
            .unwrap_or_default())
    })
}

fn old_tables() -> Res<OldTables> {
    old_tables_of(&site::connection()?)
}

fn is_pending(_: &Call) -> Res<Zval> {
    database::with_own_store(|store, _| store.awaits_conversion()).map(invoke::value)
}

fn is_larger_than(call: &Call) -> Res<Zval> {
    Ok(invoke::value(conversion::is_larger_than(&old_tables()?, call.natural("rows"))?))
}

fn survey(_: &Call) -> Res<Zval> {
    json::to_php(&conversion::survey(&old_tables()?, &mut Php::new(None))?)
}

fn convert(call: &Call) -> Res<Zval> {
    invoke::checked(invoke::value(conversion::convert(&old_tables()?, &mut Php::new(Some(call.value("go_on"))))?))
}

fn problems(_: &Call) -> Res<Zval> {
    json::to_php(&conversion::problems(&old_tables()?)?)
}

fn drop_old(_: &Call) -> Res<Zval> {
    Ok(invoke::value(old_tables()?.drop_kept()? as u64))
}

fn revert(_: &Call) -> Res<Zval> {
    // Disconnect, since this request's connection may remember that our tables exist.
    database::disconnect();
    Ok(old_tables()?.revert().map(|()| Zval::null())?)
}

fn tables(call: &Call) -> Res<Zval> {
    Ok(invoke::value(old_tables_of(call.value("connection"))?.names()))
}
