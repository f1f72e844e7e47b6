//! The one error type. Its kind decides which exception PHP sees, and whether work is tried again.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The caller's input is wrong whatever the database holds.
    #[error("{0}")]
    Invalid(String),
    /// The request does not fit what is stored, such as an unknown id or a wrong status.
    #[error("{0}")]
    Refused(String),
    /// The site's tables, or its plugin, are of a version that this extension can't work with.
    #[error("{0}")]
    Incompatible(String),
    #[error("Queuety database error: {1}")]
    Database(Fault, String),
}

/// What a database error means for the transaction that met it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// A deadlock or a lock timeout: the same work may succeed if repeated.
    Contention,
    /// The connection is lost, so it is unknown what the server did.
    Unavailable,
    ReadOnly,
    MissingTable,
    MissingColumn,
    /// A column or an index that was to be added is there already, or one that was to be dropped is gone.
    AlreadyAltered,
    DuplicateKey,
    OutOfRange,
    Other,
}

impl Error {
    pub fn fault(&self) -> Option<Fault> {
        match self {
            Self::Database(fault, _) => Some(*fault),
            _ => None,
        }
    }

    /// Whether the database is away or busy, so that the same work may well succeed later.
    pub fn is_temporary(&self) -> bool {
        matches!(self.fault(), Some(Fault::Contention | Fault::Unavailable | Fault::ReadOnly))
    }

    pub fn unknown_job(id: u64) -> Self {
        Self::Refused(format!("No job has the id {id}. Check the id, and the site."))
    }

    pub fn unknown_workflow(id: impl std::fmt::Display) -> Self {
        Self::Refused(format!("No workflow has the id {id}. Check the id, and the site."))
    }
}

/// Returns early with [`Error::Invalid`].
#[macro_export]
macro_rules! invalid {
    ($($message:tt)*) => { return Err($crate::model::Error::Invalid(format!($($message)*)).into()) };
}

/// Returns early with [`Error::Refused`].
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::model::Error::Refused(format!($($message)*)).into()) };
}
