use crate::php::binding::Methods;

pub const METHODS: Methods = &[];
