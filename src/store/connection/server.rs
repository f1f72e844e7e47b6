//! Which server a site is on, and how to reach it.

use std::path::PathBuf;

use crate::invalid;
use crate::model::Result;

/// A database's address and credentials. It has no `Debug`, so that the password can't reach a log.
#[derive(PartialEq, Eq, Hash)]
pub struct Server {
    pub address: Address,
    pub database: String,
    pub user: String,
    pub password: String,
    pub tls: Tls,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Socket(String),
    Tcp(String, u16),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tls {
    Off,
    /// Encrypted without checking the certificate, as mysqli does for `MYSQLI_CLIENT_SSL` alone.
    Unverified,
    /// The certificate is checked against the public roots, and against those in this file if one is given.
    Verified(Option<PathBuf>),
}

impl Address {
    /// Reads `DB_HOST` as `wpdb::parse_db_host()` and mysqli do: `localhost` or no host means the socket,
    /// and any other host means TCP, whatever else is given.
    pub fn parse(db_host: &str, default_socket: &str, default_port: u16) -> Result<Self> {
        let text = db_host.trim();
        let (text, socket) = text.find(":/").map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
        // mysqli's mark for a persistent connection.
        let text = text.strip_prefix("p:").filter(|rest| rest.parse::<u16>().is_err()).unwrap_or(text);
        let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((host, rest)) => (host, rest.trim_start_matches(':')),
            None if text.matches(':').count() > 1 => (text, ""),
            None if text.starts_with('/') => return Ok(Self::Socket(text.to_owned())),
            None => text.split_once(':').unwrap_or((text, "")),
        };
        if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
            return Ok(Self::Socket(socket.unwrap_or(default_socket).to_owned()));
        }
        match port.parse() {
            Ok(0) => Ok(Self::Tcp(host.to_owned(), default_port)),
            Ok(port) => Ok(Self::Tcp(host.to_owned(), port)),
            Err(_) if port.is_empty() => Ok(Self::Tcp(host.to_owned(), default_port)),
            Err(_) => invalid!("The database host '{db_host}' does not end in a valid port."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Address::{self, Socket, Tcp};

    #[test]
    fn reads_every_form_of_db_host() {
        for (text, expected) in [
            ("localhost", Socket("/default.sock".into())),
            ("", Socket("/default.sock".into())),
            ("localhost:3307", Socket("/default.sock".into())),
            ("localhost:/run/db.sock", Socket("/run/db.sock".into())),
            (":/run/db.sock", Socket("/run/db.sock".into())),
            ("localhost:3307:/run/db.sock", Socket("/run/db.sock".into())),
            ("127.0.0.1:3307:/run/db.sock", Tcp("127.0.0.1".into(), 3307)),
            ("db.example", Tcp("db.example".into(), 3306)),
            ("db.example:3307", Tcp("db.example".into(), 3307)),
            ("p:db.example", Tcp("db.example".into(), 3306)),
            ("::1", Tcp("::1".into(), 3306)),
            ("[::1]", Tcp("::1".into(), 3306)),
            ("[::1]:3307", Tcp("::1".into(), 3307)),
        ] {
            assert_eq!(Address::parse(text, "/default.sock", 3306), Ok(expected), "{text}");
        }
        assert!(Address::parse("db.example:99999", "", 3306).is_err());
    }
}
