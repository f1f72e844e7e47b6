//! All SQL, one file per table. It decides nothing.

pub mod bell;
pub mod branches;
mod bulk;
mod db;
pub mod definitions;
pub mod dispatch_keys;
pub mod jobs;
mod link;
pub mod logs;
pub mod meta;
pub mod pulse;
pub mod queue_states;
pub mod receipts;
mod records;
mod row;
pub mod schema;
mod server;
pub mod signals;
mod sql;
mod tables;
mod tallies;
mod transaction;
mod undos;
mod watches;
pub mod workers;
pub mod workflows;

pub use db::{Db, Ticket};
pub use link::{Reply, Wire};
pub use records::Session;
pub use row::Row;
pub use server::{Address, Server, Site, Tls};
pub use tables::Tables;
