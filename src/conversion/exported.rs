//! Reads the workflow in an export of Queuety 0.22.

use super::definition::split_state;
use super::position;
use crate::client::history::export::Inner;
use crate::model::{Plan, Result, State};

pub fn read_exported(name: &str, stored: &State) -> Result<Inner> {
    let (definition, state) = split_state(name, stored)?;
    let progress = position::progress(&Plan::new(definition.clone()), None, stored);
    let reserved = state.changes_from(&state.public());
    Ok(Inner { definition, reserved, progress, deadline: None, undos: position::undos(stored) })
}
