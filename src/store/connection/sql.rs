//! Values as SQL literals. Statements are sent as text, since one round trip then carries many of them.

use std::fmt::{self, Display, Formatter};

use crate::model::{Time, UNNUMBERED};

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
