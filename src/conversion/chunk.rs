//! The chunk of rows that a stage converts, and the problems noted on the way.

use std::fmt::Display;

use super::Host;
use crate::model::{Error, Result, State, limits};
use crate::store::Store;
use crate::store::legacy::Slice;
use crate::store::legacy::problems::Problem;

/// A range of one old table's rows, with what a stage needs to convert them.
pub struct Chunk<'a> {
    pub store: &'a mut Store,
    pub host: &'a mut dyn Host,
    pub slice: Slice<'a>,
    problems: Vec<Problem>,
}

impl<'a> Chunk<'a> {
    /// Runs `work` on a slice, and returns the problems that it has noted.
    pub fn work_on(
        store: &'a mut Store,
        host: &'a mut dyn Host,
        slice: Slice<'a>,
        work: &dyn Fn(&mut Chunk) -> Result<()>,
    ) -> Result<Vec<Problem>> {
        let mut chunk = Self { store, host, slice, problems: Vec::new() };
        work(&mut chunk).map(|()| chunk.problems)
    }

    pub fn note(&mut self, id: u64, message: impl Display) {
        let message = limits::error_text(message.to_string().as_bytes());
        self.problems.push(Problem { table: self.slice.table.into(), id, message });
    }

    pub fn note_broken(&mut self, id: u64, error: &Error) {
        self.note(id, format!("Not converted. {error}"));
    }

    /// Converts each row. One that can't be converted is noted as a problem and left out.
    pub fn convert_each<R, T>(
        &mut self,
        rows: Vec<R>,
        id_of: fn(&R) -> u64,
        mut convert: impl FnMut(&mut Self, R) -> Result<T>,
    ) -> Vec<T> {
        let converted = rows.into_iter().filter_map(|row| {
            let id = id_of(&row);
            convert(self, row).inspect_err(|error| self.note_broken(id, error)).ok()
        });
        converted.collect()
    }
}

/// Parses a row's state or payload. `what` names it in the error.
pub fn parse(what: &str, json: &str) -> Result<State> {
    State::parse(json).map_err(|error| Error::Invalid(format!("Its {what} is damaged. {error}")))
}
