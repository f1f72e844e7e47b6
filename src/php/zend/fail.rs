//! How a native method fails, and which exception PHP then sees.

use std::cell::Cell;

use ext_php_rs::zend::{ClassEntry, ExecutorGlobals};

use super::exception;
use crate::model::Error;

pub(super) const FAKED: &str = "This call needs the database, which Queuety::fake() keeps out of reach.";

thread_local! {
    static OUTAGE: Cell<Option<String>> = const { Cell::new(None) };
}

/// The message of the last exception that we threw, if it was because our database was away or busy.
pub fn take_outage() -> Option<String> {
    OUTAGE.take()
}

pub type Res<T> = Result<T, Fail>;

/// Why a native method does not return.
#[derive(Debug)]
pub enum Fail {
    Error(Error),
    /// An exception of this class is to be thrown.
    Throw(&'static str, String),
    /// PHP already has an exception or an `exit()` pending.
    Pending,
    /// A fatal error was caught for our own clean-up, and must be raised again.
    Fatal,
    /// The call needs the database, and `Queuety::fake()` is on. The method returns as if it had found nothing.
    Faked,
}

impl From<Error> for Fail {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<ext_php_rs::error::Error> for Fail {
    fn from(error: ext_php_rs::error::Error) -> Self {
        if ExecutorGlobals::has_exception() { Self::Pending } else { Self::Throw("Error", error.to_string()) }
    }
}

impl Fail {
    pub fn raise(self) {
        let (class, message) = match self {
            Self::Error(_) | Self::Throw(..) if exception::pending_is_exit() => return,
            Self::Error(error @ Error::Invalid(_)) => ("InvalidArgumentException", error.to_string()),
            Self::Error(error) => {
                OUTAGE.set(error.is_temporary().then(|| error.to_string()));
                ("RuntimeException", error.to_string())
            }
            Self::Faked => ("RuntimeException", FAKED.into()),
            Self::Throw(class, message) => (class, message),
            Self::Pending => return,
            // SAFETY: PHP called us, so it has a place to jump back to, and nothing here needs dropping.
            Self::Fatal => unsafe { ext_php_rs::zend::bailout() },
        };
        if let Some(class) = ClassEntry::try_find(class) {
            // It fails only for a NUL byte or an abstract class.
            let _ = ext_php_rs::exception::throw(class, &message.replace('\0', "\\0"));
        }
    }
}
