//! The connection to the database server, and the building of statements. It knows none of our tables.

pub mod bulk;
mod caller_transaction;
pub mod db;
mod handshake;
mod pipeline;
pub mod row;
pub mod select;
pub mod server;
pub mod server_status;
pub mod sql;
pub mod transport;
