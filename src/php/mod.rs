//! The classes that PHP sees, and the calling of handlers. It holds no rules and no SQL.
//!
//! Each class is declared by its file in `php-stubs/`, and implemented by a file in `classes/`.

#![allow(unsafe_code)]

mod binding;
mod classes;
mod constants;
mod contracts;
mod decoded;
mod fail;
mod files;
mod forked;
mod handlers;
mod interrupt;
mod invoke;
mod job_class;
mod json;
mod launch;
mod machine_hooks;
mod notes;
mod outcomes;
mod passage;
mod policies;
mod registry;
mod runtime;
mod shift;
mod streaming;
mod throwable;
mod wpdb;

use ext_php_rs::prelude::*;

extern "C" fn start_module(_kind: i32, _number: i32) -> i32 {
    launch::note_start();
    interrupt::install();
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
    shift::abandon_all();
    runtime::end_request();
    0
}

#[php_module]
pub fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    module.startup_function(start_module).request_shutdown_function(end_request)
}
