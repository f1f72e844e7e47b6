//! The wake socket. MySQL has no notifications, so a commit is followed by a datagram to the idle workers on this host.
//! It carries only a queue's name. If it is lost, the next poll finds the work.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::Site;
use crate::model::CALLBACK_QUEUE;

pub const EVERY_QUEUE: &str = "";
/// Every queue but that of the callbacks.
pub const USERS_QUEUES: &str = "__queuety_users";
const SLOTS: u32 = 256;
/// Workers take the lowest free slot, so this many empty ones in a row mark the end.
const EMPTY_RUN: u32 = 3;

pub fn may_be_callbacks(queue: &str) -> bool {
    matches!(queue, EVERY_QUEUE | CALLBACK_QUEUE)
}

fn addresses(site: &Site) -> impl Iterator<Item = SocketAddr> + use<> {
    // The host is not part of the name, since a site's processes may each reach the same server by a different address.
    let site = hex::encode(&Sha256::digest(format!("{}.{}", site.server.database, site.tables.jobs))[..8]);
    (0..SLOTS).filter_map(move |slot| SocketAddr::from_abstract_name(format!("queuety/{site}/{slot}")).ok())
}

pub fn notify<'a>(site: &Site, mut queues: impl ExactSizeIterator<Item = &'a Arc<str>>) {
    let queue = match (queues.next(), queues.len()) {
        (None, _) => return,
        (Some(only), 0) => only,
        _ => EVERY_QUEUE,
    };
    let Ok(socket) = UnixDatagram::unbound().and_then(|socket| socket.set_nonblocking(true).map(|()| socket)) else {
        return;
    };
    let mut empty = 0;
    for address in addresses(site) {
        let refused = socket
            .send_to_addr(queue.as_bytes(), &address)
            .is_err_and(|error| error.kind() != std::io::ErrorKind::WouldBlock);
        empty = if refused { empty + 1 } else { 0 };
        if empty == EMPTY_RUN {
            break;
        }
    }
}

pub struct WakeSocket(UnixDatagram);

impl WakeSocket {
    pub fn bind(site: &Site) -> Option<Self> {
        addresses(site).find_map(|address| UnixDatagram::bind_addr(&address).ok()).map(Self)
    }

    /// Waits up to `timeout` for a wake-up, and returns the queue that it names.
    pub fn listen(&self, timeout: Duration) -> Option<String> {
        let mut name = [0; 256];
        self.0.set_read_timeout(Some(timeout)).ok()?;
        let length = self.0.recv(&mut name).ok()?;
        Some(String::from_utf8_lossy(&name[..length]).into_owned())
    }

    /// Ends a wait in `listen` at once.
    pub fn close(&self) {
        // If this fails, the wait ends with its timeout.
        let _ = self.0.shutdown(std::net::Shutdown::Read);
    }
}
