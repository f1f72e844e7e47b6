//! A site as the store knows it.

use std::sync::Arc;

use super::{Server, Tables};

/// One set of Queuety's tables, and the server that holds it.
#[derive(Clone)]
pub struct Site {
    pub server: Arc<Server>,
    pub tables: Arc<Tables>,
}
