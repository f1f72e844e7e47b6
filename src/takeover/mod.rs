//! Converts the tables of Queuety 0.22, once.

mod definition;

pub use definition::split_state;
mod exported;
pub use exported::read_exported;
