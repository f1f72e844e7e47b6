//! Values as SQL literals. Statements are sent as text, since one round trip then carries many of them.

use std::fmt::{self, Display, Formatter};

use crate::model::{CALLBACK_QUEUE, Time, UNNUMBERED};

/// A string literal. The connection sets its own `sql_mode` and character set, so this escaping always holds.
pub struct Text<T>(pub T);

impl<T: AsRef<str>> Display for Text<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let text = self.0.as_ref();
        let mut written = 0;
        out.write_str("'")?;
        for at in memchr::memchr2_iter(b'\'', b'\\', text.as_bytes()) {
            out.write_str(&text[written..at])?;
            out.write_str("\\")?;
            written = at;
        }
        out.write_str(&text[written..])?;
        out.write_str("'")
    }
}

/// The session variable that holds the id of a workflow inserted earlier in the same round trip.
pub const NEW_WORKFLOW: &str = "@queuety_workflow";

/// An id as SQL. `UNNUMBERED` is written as the `NEW_WORKFLOW` variable.
pub struct Id(pub u64);

impl Display for Id {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.0 == UNNUMBERED { out.write_str(NEW_WORKFLOW) } else { self.0.fmt(out) }
    }
}

pub struct At(pub Time);

impl Display for At {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "'{}'", self.0.utc().naive_utc())
    }
}

/// A time in whole seconds, for a column without a fraction. MySQL would round the fraction, and MariaDB truncate it.
pub fn second(time: Time) -> At {
    At(time.whole_second())
}

/// An optional value, written as `NULL` if there is none.
pub struct Opt<T>(pub Option<T>);

impl<T: Display> Display for Opt<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(out),
            None => out.write_str("NULL"),
        }
    }
}

pub fn text_or_null<T: AsRef<str>>(text: Option<T>) -> Opt<Text<T>> {
    Opt(text.map(Text))
}

/// What goes inside `IN ( ... )`.
pub fn list<T: Display>(values: impl IntoIterator<Item = T>) -> String {
    itertools::join(values, ",")
}

/// The definition of an `ENUM` column.
pub fn one_of(values: &[&str]) -> String {
    format!("ENUM({})", list(values.iter().map(Text)))
}

/// The condition that a row's `queue` is this one, ignoring letter case and nothing else.
/// The first half finds the range of an index, whose collation also ignores accents and takes all emoji for one.
pub fn in_queue(queue: &str) -> String {
    format!("(queue = {} AND {})", Text(queue), spells_queue(queue))
}

/// As `in_queue`, for a column of any collation. It can't use an index.
pub fn spells_queue(queue: &str) -> String {
    let lowered = |text: &str| format!("CAST(LOWER({text} COLLATE utf8mb4_general_ci) AS BINARY)");
    format!("{} = {}", lowered("queue"), lowered(&format!("CONVERT({} USING utf8mb4)", Text(queue))))
}

/// The condition that a job is in one of the users' queues.
pub fn in_users_queue() -> String {
    format!("CAST(queue AS BINARY) <> '{CALLBACK_QUEUE}'")
}

/// The condition that a row's `handler` is exactly this one. The first half finds the range of an index.
pub fn has_handler(handler: &str) -> String {
    format!("(handler = {0} AND CAST(handler AS BINARY) = CAST({0} AS BINARY))", Text(handler))
}
