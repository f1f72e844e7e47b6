//! How a stub is paired with the Rust functions behind its methods.

use ext_php_rs::types::Zval;

use super::call::Call;
use crate::php::zend::fail::Res;

pub type Handler = fn(&Call) -> Res<Zval>;
pub type Methods = &'static [(&'static str, Handler)];

/// A stub's source, and the functions behind its methods.
pub struct Class {
    pub stub: &'static str,
    pub methods: &'static [Methods],
}

/// Binds functions to the methods of the same names.
macro_rules! methods {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}

macro_rules! class {
    ($file:literal $(, $methods:expr)* $(,)?) => {
        $crate::php::binding::Class {
            stub: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/php-stubs/", $file, ".php")),
            methods: &[$($methods),*],
        }
    };
}

pub(crate) use {class, methods};
