//! Taking, describing and rethrowing PHP exceptions, and reading why PHP died.

use std::fmt::Write;

use ext_php_rs::ffi::E_FATAL_ERRORS;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::{ExecutorGlobals, ProcessGlobals};

use super::exception::{clear, pending_is_exit};
use super::fail::Fail;
use super::invoke;
use crate::model::{Error, Failure, limits};

/// Takes the pending exception, so that PHP code can run again. It is `null` if there is none.
pub fn take_object() -> Zval {
    invoke::value(ExecutorGlobals::take_exception())
}

pub fn throw(exception: Zval) -> Fail {
    // It fails only for what is not an object.
    let _ = ext_php_rs::exception::throw_object(exception);
    Fail::Pending
}

/// Runs `work` with the pending exception, if there is one, set aside.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    let exception = take_object();
    let result = work();
    if exception.is_object() {
        throw(exception);
    }
    result
}

pub fn take() -> Failure {
    let exception = take_object();
    let failure = describe(&exception);
    drop(exception);
    // Its destructor, or that of something in its trace, may have thrown in turn.
    clear();
    failure
}

fn text(value: Option<&Zval>) -> String {
    let Some(value) = value else { return String::new() };
    match value.zend_str() {
        Some(text) => limits::error_text(text.as_bytes()),
        None => value.coerce_to_string().unwrap_or_default(),
    }
}

/// Describes the pending exception, and leaves it pending.
pub fn pending() -> Option<Failure> {
    let exception = (!pending_is_exit()).then(take_object).filter(Zval::is_object)?;
    let failure = describe(&exception);
    throw(exception);
    Some(failure)
}

/// An exception's message, class and trace. The trace leaves out arguments, which may be passwords.
pub fn describe(exception: &Zval) -> Failure {
    let ask = |method: &str| invoke::method(exception, method, []).inspect_err(|_| clear()).ok();
    let mut trace = format!("{}({})\n", text(ask("getFile").as_ref()), text(ask("getLine").as_ref()));
    let frames = ask("getTrace").unwrap_or_default();
    for (depth, frame) in invoke::values(&frames).filter_map(Zval::array).enumerate().take(100) {
        let part = |key: &str| text(frame.get(key));
        let _ = writeln!(
            trace,
            "#{depth} {}({}): {}{}{}()",
            part("file"),
            part("line"),
            part("class"),
            part("type"),
            part("function")
        );
    }
    // An anonymous class's name goes on after a NUL.
    let class: String = text(invoke::function("get_class", [exception.shallow_clone()]).ok().as_ref())
        .chars()
        .take_while(|&letter| letter != '\0')
        .take(limits::NAME_CHARS)
        .collect();
    let message =
        Some(text(ask("getMessage").as_ref())).filter(|message| !message.is_empty()).unwrap_or_else(|| class.clone());
    Failure { message, class: Some(class), trace: Some(limits::error_text(trace.as_bytes())) }
}

pub fn has_had_fatal_error() -> bool {
    ExecutorGlobals::get().exit_status == 255
}

/// Why the process is ending: its fatal error, or else an `exit()`.
pub fn cause_of_death() -> Failure {
    let globals = ProcessGlobals::get();
    // SAFETY: each pointer is null or to a string that PHP keeps until the request ends.
    let (message, file) = unsafe { (globals.last_error_message.as_ref(), globals.last_error_file.as_ref()) };
    match message.zip(file).filter(|_| globals.last_error_type as u32 & E_FATAL_ERRORS != 0) {
        Some((message, file)) => {
            let (message, file) = (limits::error_text(message.as_bytes()), limits::error_text(file.as_bytes()));
            Failure::new(format!("Fatal error: {message} in {file} on line {}", globals.last_error_lineno))
        }
        None => Failure::new("The handler ended its process with exit()."),
    }
}

impl Fail {
    /// Converts the failure for Rust code that knows nothing of PHP. A pending exception is taken and cleared.
    pub fn into_error(self) -> Error {
        match self {
            Self::Error(error) => error,
            Self::Throw(_, message) => Error::Refused(message),
            Self::Faked => Error::Refused(super::fail::FAKED.into()),
            Self::Pending | Self::Fatal if pending_is_exit() => Error::Refused(cause_of_death().message),
            Self::Pending | Self::Fatal => Error::Refused(take().message),
        }
    }
}
