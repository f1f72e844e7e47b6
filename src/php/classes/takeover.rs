use ext_php_rs::types::Zval;

use crate::php::binding::{Call, Methods, methods};
use crate::php::fail::Res;
use crate::php::{invoke, runtime};
use crate::store::schema;

pub const METHODS: Methods = methods![is_pending];

fn is_pending(_: &Call) -> Res<Zval> {
    runtime::with_own_db(|db, _| schema::awaits_takeover(db)).map(invoke::value)
}
