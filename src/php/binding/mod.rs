//! Turns stubs into native classes.
//!
//! The macros of ext-php-rs can't express a union with a class, PHP's coercion of arguments, or a typed read-only
//! property. So the stubs are the one declaration of each class, and this module gives them to its builders.

mod call;
mod class;
mod entry;
mod object;
mod register;
mod registry;
mod stub;
mod type_mask;
mod value_object;

pub use self::call::Call;
pub use self::class::{Class, Methods};
pub(crate) use self::class::{class, methods};
pub use self::object::{data_of, new_object};
pub use self::register::register;
pub use self::value_object::{value_object, value_objects};
