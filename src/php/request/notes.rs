//! The trace notes that the running handler has added to its attempt.

use super::running;
use crate::model::Notes;

/// The current attempt's notes. `None` outside a job, where notes are discarded.
#[derive(Default)]
struct Open(Option<Notes>);

/// Sets the current notes, and returns the previous ones.
pub fn swap(notes: Option<Notes>) -> Option<Notes> {
    running::slot(|open: &mut Open| std::mem::replace(&mut open.0, notes))
}

pub fn add(note: impl FnOnce(&mut Notes)) {
    running::slot(|open: &mut Open| open.0.as_mut().map(note));
}
