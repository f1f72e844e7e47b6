//! The statements that wait for the next round trip, and the replies to those that have been sent.

use std::mem::take;

use super::transport::Reply;

/// Statements are sent once this much has gathered. It is below any `max_allowed_packet` that we accept.
pub const BATCH_BYTES: usize = 512 << 10;

/// A handle for fetching the reply to a statement, which may not have been sent yet.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(usize);

#[derive(Default)]
pub struct Pipeline {
    unsent: Vec<String>,
    unsent_bytes: usize,
    replies: Vec<Reply>,
}

impl Pipeline {
    pub fn has_room_for(&self, statement: &str) -> bool {
        self.unsent_bytes + statement.len() <= BATCH_BYTES
    }

    pub fn push(&mut self, statement: String) -> Ticket {
        self.unsent_bytes += statement.len() + 1;
        self.unsent.push(statement);
        Ticket(self.replies.len() + self.unsent.len() - 1)
    }

    pub fn take_unsent(&mut self) -> Vec<String> {
        self.unsent_bytes = 0;
        take(&mut self.unsent)
    }

    pub fn add_replies(&mut self, replies: Vec<Reply>) {
        self.replies.extend(replies);
    }

    /// Takes a statement's reply, or returns `None` if the statement has not been sent.
    pub fn take_reply(&mut self, ticket: Ticket) -> Option<Reply> {
        self.replies.get_mut(ticket.0).map(take)
    }
}
