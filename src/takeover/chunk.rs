use std::fmt::Display;
use std::ops::RangeInclusive;

use super::old_tables::Found;
use super::{Host, Problem};
use crate::model::{Result, limits};
use crate::store::{Db, Row};

/// A run of one old table's rows, on its way through a stage.
pub struct Chunk<'a> {
    pub db: &'a mut Db,
    pub host: &'a mut dyn Host,
    pub old: &'a Found,
    pub table: &'static str,
    pub ids: RangeInclusive<u64>,
    pub problems: Vec<Problem>,
}

impl Chunk<'_> {
    /// The condition that `column` is one of its ids.
    pub fn holds(&self, column: &str) -> String {
        format!("{column} BETWEEN {} AND {}", self.ids.start(), self.ids.end())
    }

    /// What follows `FROM` to select its rows.
    pub fn rows(&self) -> String {
        format!("{} WHERE {} ORDER BY id", self.old[self.table], self.holds("id"))
    }

    pub fn note(&mut self, id: u64, message: impl Display) {
        let message = limits::error_text(message.to_string().as_bytes());
        self.problems.push(Problem { table: self.table.into(), id, message });
    }

    /// Notes a row that could not be converted.
    pub fn unless_broken<T>(&mut self, id: u64, converted: Result<T>) -> Option<T> {
        converted.map_err(|error| self.note(id, format!("Not converted. {error}"))).ok()
    }

    /// Reads the rows of a query that selects the id first, and leaves out those that are broken.
    pub fn load<T>(&mut self, query: String, read: impl Fn(u64, Row, &mut dyn Host) -> Result<T>) -> Result<Vec<T>> {
        let rows = self.db.rows(query, |mut row| {
            let id = row.get();
            (id, read(id, row, self.host))
        })?;
        Ok(rows.into_iter().filter_map(|(id, converted)| self.unless_broken(id, converted)).collect())
    }

    /// Has the server copy its rows. `values` are read from the old table.
    pub fn copy(&mut self, target: &str, columns: &str, values: &str) -> Result<()> {
        self.db.send(format!("INSERT INTO {target} ({columns}) SELECT {values} FROM {}", self.rows()))
    }
}

/// For a time that the server filled in, and so is in its zone.
pub fn utc(column: &str) -> String {
    format!("COALESCE(CONVERT_TZ({column}, @@time_zone, '+00:00'), {column})")
}
