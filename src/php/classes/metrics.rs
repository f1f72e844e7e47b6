use ext_php_rs::types::Zval;

use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::fail::Res;

pub const FACADE: Methods = methods![metrics];
pub const METHODS: Methods = &[];

fn metrics(_: &Call) -> Res<Zval> {
    new_object("Queuety\\Metrics", ())
}
