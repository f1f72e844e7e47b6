//! What the running handler has said about its attempt.

use super::slots;
use crate::model::Notes;

/// `None` outside a job, where notes go nowhere.
#[derive(Default)]
struct Open(Option<Notes>);

/// Returns those that were open.
pub fn swap(notes: Option<Notes>) -> Option<Notes> {
    slots::lasting_slot(|open: &mut Open| std::mem::replace(&mut open.0, notes))
}

pub fn add(note: impl FnOnce(&mut Notes)) {
    slots::lasting_slot(|open: &mut Open| open.0.as_mut().map(note));
}
