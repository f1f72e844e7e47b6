//! All SQL. It reads and writes rows, and leaves every decision to the engine.

pub mod connection;
pub mod inherited;
mod key;
pub mod legacy;
mod migrator;
pub mod next_due;
mod optimistic_commit;
pub mod overview;
pub mod receipts;
mod records;
pub mod retention;
mod schema;
mod site;
mod site_store;
pub mod tables;
mod transaction;
pub mod wake;

pub use self::connection::db::{Db, Ticket};
pub use self::connection::row::Row;
pub use self::connection::select::Lock;
pub use self::connection::server::{Address, Server, Tls};
pub use self::connection::transport::{Reply, Timeouts, Transport, fault_of};
pub use self::key::{Key, Keyed};
pub use self::migrator::Migrator;
pub use self::optimistic_commit::OptimisticCommit;
pub use self::records::SqlRecords;
pub use self::schema::migrations::Advance;
pub use self::schema::names::Tables;
pub use self::schema::origin::{Inherited, Origin};
pub use self::site::Site;
pub use self::site_store::Store;
pub use self::transaction::NewId;
