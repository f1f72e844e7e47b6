//! Turns stubs into native classes.
//!
//! The macros of ext-php-rs can't express a union with a class, PHP's coercion of arguments, or a typed read-only
//! property. So the stubs are the one declaration of each class, and this module gives them to its builders.

mod call;
mod object;
mod register;
mod stub;

pub use self::call::Call;
pub use self::object::{data_of, new_object, value_object, value_objects};
pub use self::register::register;

use ext_php_rs::types::Zval;

use super::zend::fail::Res;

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
