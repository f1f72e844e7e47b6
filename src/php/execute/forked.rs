//! Ends a process that a handler has forked, when that handler ends. The fork has none of the worker's threads, and a
//! normal shutdown would close the connections that it shares with the worker.

use ext_php_rs::zend::{ExecutorGlobals, try_catch};

use crate::php::request::{running, unsent};
use crate::php::zend::{exception, throwable};
use crate::worker::{process, say};

const FAILED: i32 = 255;

/// Exits if this process is a handler's fork, after sending its pending dispatches.
/// In the worker's own process it returns.
pub fn end_with_handler() {
    if !running::is_forked() {
        return;
    }
    let mut status = 0;
    if exception::pending_is_exit() {
        status = ExecutorGlobals::get().exit_status;
        exception::clear();
    } else if ExecutorGlobals::has_exception() {
        status = FAILED;
        say(throwable::take().message);
    }
    if let Err(fail) = unsent::send_those_of_fork() {
        status = FAILED;
        say(fail.into_error());
    }
    end(status);
}

/// Exits after a fatal error if this process is a handler's fork. In the worker's own process it returns.
pub fn end_after_fatal() {
    if running::is_forked() {
        end(FAILED);
    }
}

fn end(status: i32) -> ! {
    // SAFETY: it flushes this request's output buffers.
    let _ = try_catch(|| unsafe { ext_php_rs::ffi::php_output_end_all() });
    process::exit_now(status)
}
