//! Reading typed values from a result row.

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

use crate::model::Time;

/// Where rows note a value that they could not read. The connection then fails the piece of work before it sends
/// anything more, so the default that stood in for the value is never stored or returned.
pub(super) type Damage = Arc<OnceLock<String>>;

/// A result row, read from left to right.
#[derive(Debug, Default)]
pub struct Row {
    cells: std::vec::IntoIter<Option<Vec<u8>>>,
    pub(super) damage: Option<Damage>,
}

impl Row {
    pub fn new(cells: Vec<Option<Vec<u8>>>) -> Self {
        Self { cells: cells.into_iter(), damage: None }
    }

    fn checked<T>(&self, value: Option<T>, problem: impl FnOnce() -> String) -> Option<T> {
        if let (None, Some(damage)) = (&value, &self.damage) {
            damage.get_or_init(problem);
        }
        value
    }

    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        self.cells.next().flatten()
    }

    pub fn string(&mut self) -> Option<String> {
        let text = String::from_utf8(self.bytes()?);
        self.checked(text.ok(), || "a text is not UTF-8".into())
    }

    pub fn name(&mut self) -> Arc<str> {
        self.string().unwrap_or_default().into()
    }

    pub fn maybe<T: FromStr>(&mut self) -> Option<T> {
        let text = self.string()?;
        let kind = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        self.checked(text.parse().ok(), || format!("'{text:.40}' is not a {}", kind()))
    }

    /// Parses the next column. `NULL` gives the default.
    pub fn get<T: FromStr + Default>(&mut self) -> T {
        self.maybe().unwrap_or_default()
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.try_json().unwrap_or_else(|error| self.checked(None, || format!("a JSON column can't be read ({error})")))
    }

    /// As `json`, for a caller that confines the damage to this row.
    pub fn try_json<T: DeserializeOwned>(&mut self) -> serde_json::Result<Option<T>> {
        self.bytes().map(|bytes| serde_json::from_slice(&bytes)).transpose()
    }

    pub fn flag(&mut self) -> bool {
        self.get::<i64>() != 0
    }

    pub fn time(&mut self) -> Option<Time> {
        let text = self.string()?;
        self.checked(Time::parse(&text), || format!("'{text:.40}' is not a time"))
    }
}
