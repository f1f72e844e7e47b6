//! A query, and the lock that it takes on the rows that it reads.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lock {
    None,
    Share,
    Update,
    /// As `Update`, but it leaves out rows that others have locked instead of waiting for them.
    SkipLocked,
}

/// A `SELECT`. The connection adds the locking clause, since that also depends on whose transaction is open.
pub struct Select {
    sql: String,
    lock: Lock,
}

impl Lock {
    pub(in crate::store) fn on(self, sql: String) -> Select {
        Select { sql, lock: self }
    }
}

impl From<String> for Select {
    fn from(sql: String) -> Self {
        Lock::None.on(sql)
    }
}

impl Select {
    /// The SQL with its locking clause.
    /// With `must_be_current`, even a plain read locks, since only a locking read is sure to see the latest rows.
    pub(super) fn into_sql(self, must_be_current: bool) -> String {
        self.sql
            + match self.lock {
                Lock::None if !must_be_current => "",
                Lock::None | Lock::Share => " LOCK IN SHARE MODE",
                Lock::Update => " FOR UPDATE",
                Lock::SkipLocked => " FOR UPDATE SKIP LOCKED",
            }
    }
}
