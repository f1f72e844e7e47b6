//! Reads the workflow in an export of Queuety 0.22.

use super::split_state;
use crate::client::history::export::Inner;
use crate::model::{Result, State};

pub fn read_exported(name: &str, stored: &State) -> Result<Inner> {
    let (definition, state) = split_state(name, stored)?;
    Ok(Inner { definition, reserved: state.changes_from(&state.public()), ..Inner::default() })
}
