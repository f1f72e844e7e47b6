//! The classes that PHP sees, and the calling of handlers. It holds no rules and no SQL.
//!
//! Each class is declared by its file in `php-stubs/`, and implemented by a file in `classes/`.

#![allow(unsafe_code)]

mod binding;
mod classes;
mod execute;
mod handlers;
mod request;
mod zend;

use ext_php_rs::prelude::*;

extern "C" fn start_module(_kind: i32, _number: i32) -> i32 {
    execute::launch::note_start();
    execute::interrupt::install();
    match binding::register(classes::ALL) {
        Ok(()) => 0,
        Err(error) => {
            crate::worker::say(format_args!("{error:#}"));
            -1
        }
    }
}

extern "C" fn end_request(_kind: i32, _number: i32) -> i32 {
    // Under FPM the process outlives a fatal error, and must be left with no thread and no claim.
    request::running::abandon_all();
    request::unsent::abandon_scope();
    request::slots::end_request();
    request::database::disconnect();
    0
}

#[php_module]
pub fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    module.startup_function(start_module).request_shutdown_function(end_request)
}
