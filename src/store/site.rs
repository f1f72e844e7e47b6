//! A site as the store knows it.

use std::sync::Arc;

use super::{Origin, Server, Tables};

/// One set of Queuety's tables, and the server that holds it.
#[derive(Clone)]
pub struct Site {
    pub server: Arc<Server>,
    pub tables: Arc<Tables>,
    /// `None` if they are not those of a WordPress site that this process has loaded.
    pub origin: Option<Origin>,
}
