//! All SQL, one file per table. It decides nothing.

pub mod connection;
pub mod legacy;
pub mod next_due;
mod optimistic_commit;
pub mod overview;
pub mod receipts;
mod records;
pub mod retention;
pub mod schema;
pub mod tables;
mod transaction;
pub mod wake;

pub use self::connection::db::{Db, Ticket};
pub use self::connection::row::Row;
pub use self::connection::server::{Address, Server, Site, Tls};
pub use self::connection::transport::{Reply, Transport, fault_of};
pub use self::optimistic_commit::OptimisticCommit;
pub use self::records::SqlRecords;
pub use self::schema::names::Tables;
