//! The webhooks table.
