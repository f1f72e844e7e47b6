//! Reading typed values from a result row.

use std::str::FromStr;
use std::sync::Arc;

use crate::model::Time;

/// A result row, read from left to right.
#[derive(Debug, Default)]
pub struct Row(std::vec::IntoIter<Option<Vec<u8>>>);

impl Row {
    pub fn new(cells: Vec<Option<Vec<u8>>>) -> Self {
        Self(cells.into_iter())
    }

    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        self.0.next().flatten()
    }

    pub fn string(&mut self) -> Option<String> {
        self.bytes().and_then(|bytes| String::from_utf8(bytes).ok())
    }

    pub fn name(&mut self) -> Arc<str> {
        self.string().unwrap_or_default().into()
    }

    pub fn maybe<T: FromStr>(&mut self) -> Option<T> {
        self.string()?.parse().ok()
    }

    /// Parses the next column, which is expected never to be `NULL`.
    pub fn get<T: FromStr + Default>(&mut self) -> T {
        self.maybe().unwrap_or_default()
    }

    pub fn json<T: serde::de::DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&self.bytes()?).ok()
    }

    pub fn flag(&mut self) -> bool {
        self.get::<i64>() != 0
    }

    pub fn time(&mut self) -> Option<Time> {
        Time::parse(&self.string()?)
    }
}
