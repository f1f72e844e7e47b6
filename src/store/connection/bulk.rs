//! Inserts, updates and lookups of many rows in few statements, none of which outgrows a packet.

use std::fmt::Write;

use indexmap::IndexMap;
use itertools::Itertools;

use super::db::BATCH_BYTES;
use super::select::Select;
use super::sql::list;
use crate::model::Result;
use crate::store::{Db, Row, Ticket};

/// The most ids in one `IN` list. With longer lists the optimizer estimates instead of looking, and sometimes scans.
pub const IDS_PER_STATEMENT: usize = 1000;
const LONG_RUN: usize = 48;
/// The most rows in one `UPDATE`, since the server compares each row with each `WHEN`.
const ROWS_PER_UPDATE: usize = 256;

/// A row's id, and the literals to assign to its columns.
pub type Assignments = (u64, Vec<(&'static str, String)>);

/// A multi-row insert whose ids can be read once it has been sent.
pub struct Inserted {
    insert: Ticket,
    increment: Option<Ticket>,
    rows: u64,
}

impl Db {
    /// Queues multi-row inserts.
    /// `head` ends with the column list, and `write` appends one row's values, without the parentheses.
    pub(in crate::store) fn insert<T>(
        &mut self,
        head: &str,
        tail: &str,
        rows: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut String, T) -> std::fmt::Result,
    ) -> Result<()> {
        self.insert_chunks(head, tail, false, rows, write).map(drop)
    }

    pub(in crate::store) fn insert_for_ids<T>(
        &mut self,
        head: &str,
        rows: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut String, T) -> std::fmt::Result,
    ) -> Result<Vec<Inserted>> {
        self.insert_chunks(head, "", true, rows, write)
    }

    pub(in crate::store) fn insert_chunks<T>(
        &mut self,
        head: &str,
        tail: &str,
        wants_ids: bool,
        rows: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut String, T) -> std::fmt::Result,
    ) -> Result<Vec<Inserted>> {
        let mut chunks = Vec::new();
        let mut send = |db: &mut Self, values: &str, rows: u64| {
            let insert = db.queue(format!("{head} VALUES {} {tail}", &values[1..]))?;
            let increment =
                (wants_ids && rows > 1).then(|| db.queue("SELECT @@auto_increment_increment".into())).transpose()?;
            chunks.push(Inserted { insert, increment, rows });
            Ok(())
        };
        let (mut values, mut count) = (String::new(), 0);
        for row in rows {
            let start = values.len();
            values.push_str(",(");
            // Writing to a string can't fail.
            let _ = write(&mut values, row);
            values.push(')');
            if values.len() > BATCH_BYTES / 2 && count > 0 {
                send(self, &values[..start], count)?;
                values.drain(..start);
                count = 0;
            }
            count += 1;
        }
        if count > 0 {
            send(self, &values, count)?;
        }
        Ok(chunks)
    }

    /// The ids of the inserted rows.
    /// InnoDB gives a plain multi-row insert one run of ids, `auto_increment_increment` apart, in every lock mode.
    pub(in crate::store) fn inserted_ids(&mut self, chunks: &[Inserted]) -> Result<Vec<u64>> {
        let mut ids = Vec::new();
        for chunk in chunks {
            let first = self.reply(chunk.insert)?.insert_id;
            let increment = match chunk.increment {
                Some(ticket) => self.reply(ticket)?.rows.pop().unwrap_or_default().get(),
                None => 1,
            };
            ids.extend((0..chunk.rows).map(|index| first + index * increment));
        }
        Ok(ids)
    }

    /// Gives each row its own values. Rows that change the same columns share a statement.
    pub(in crate::store) fn update_rows(
        &mut self,
        table: &str,
        rows: impl IntoIterator<Item = Assignments>,
    ) -> Result<()> {
        let mut groups: IndexMap<Vec<&str>, (Vec<Assignments>, usize)> = IndexMap::new();
        for (id, mut columns) in rows {
            // Two large values may not fit into one packet, so all but the last go by themselves.
            let large = columns.iter().positions(|(_, value)| value.len() > BATCH_BYTES / 16).collect_vec();
            for &index in large.iter().rev().skip(1) {
                self.send(update(table, &[(id, vec![columns.remove(index)])]))?;
            }
            let bytes: usize = columns.iter().map(|(_, value)| value.len()).sum();
            if !large.is_empty() {
                self.send(update(table, &[(id, columns)]))?;
                continue;
            }
            let (group, group_bytes) = groups.entry(columns.iter().map(|(name, _)| *name).collect()).or_default();
            group.push((id, columns));
            *group_bytes += bytes;
            if group.len() == ROWS_PER_UPDATE || *group_bytes > BATCH_BYTES / 2 {
                self.send(update(table, group))?;
                (*group, *group_bytes) = (Vec::new(), 0);
            }
        }
        groups
            .values()
            .filter(|(group, _)| !group.is_empty())
            .try_for_each(|(group, _)| self.send(update(table, group)))
    }

    /// Queues `statement` for each part of a list of ids.
    pub(in crate::store) fn for_ids(&mut self, ids: &[u64], statement: impl Fn(&str) -> String) -> Result<Vec<Ticket>> {
        ids.chunks(IDS_PER_STATEMENT).map(|part| self.queue(statement(&list(part)))).collect()
    }

    /// Queues `query` for each part of a list of ids.
    pub(in crate::store) fn select_for_ids<Q: Into<Select>>(
        &mut self,
        ids: &[u64],
        query: impl Fn(&str) -> Q,
    ) -> Result<Vec<Ticket>> {
        ids.chunks(IDS_PER_STATEMENT).map(|part| self.select(query(&list(part)))).collect()
    }

    pub(in crate::store) fn all_rows(&mut self, tickets: Vec<Ticket>) -> Result<Vec<Row>> {
        tickets.into_iter().map(|ticket| Ok(self.reply(ticket)?.rows)).flatten_ok().collect()
    }

    pub(in crate::store) fn rows_for_ids<Q: Into<Select>>(
        &mut self,
        ids: &[u64],
        query: impl Fn(&str) -> Q,
    ) -> Result<Vec<Row>> {
        let tickets = self.select_for_ids(ids, query)?;
        self.all_rows(tickets)
    }
}

/// Conditions on `id` that together cover `ids`, each to end one statement. Long runs of ids become ranges, which the
/// server walks instead of looking each one up.
pub(in crate::store) fn id_conditions(ids: &[u64]) -> Vec<String> {
    let sorted = ids.iter().copied().sorted_unstable().collect_vec();
    let (long, short): (Vec<_>, Vec<_>) =
        sorted.chunk_by(|id, next| id + 1 == *next).partition(|run| run.len() >= LONG_RUN);
    let short = short.concat();
    let lists = short.chunks(IDS_PER_STATEMENT).map(|part| format!("id IN ({})", list(part)));
    // The limit keeps a statement from locking the row after the last.
    let ranges = long
        .iter()
        .map(|run| format!("id BETWEEN {} AND {} ORDER BY id LIMIT {}", run[0], run[run.len() - 1], run.len()));
    lists.chain(ranges).collect()
}

/// Builds one `UPDATE` that gives each row its own values. All `rows` must assign the same columns.
pub(in crate::store) fn update(table: &str, rows: &[Assignments]) -> String {
    let mut statement = format!("UPDATE {table} FORCE INDEX (PRIMARY) SET ");
    for (index, (column, _)) in rows[0].1.iter().enumerate() {
        let mut by_value: IndexMap<&str, Vec<u64>> = IndexMap::new();
        rows.iter().for_each(|(id, columns)| by_value.entry(&columns[index].1).or_default().push(*id));
        let comma = if index > 0 { "," } else { "" };
        let _ = match by_value.first() {
            Some((value, _)) if by_value.len() == 1 => write!(statement, "{comma}{column} = {value}"),
            _ if by_value.len() * 4 > rows.len() => {
                let cases = rows
                    .iter()
                    .format_with(" ", |(id, columns), out| out(&format_args!("WHEN {id} THEN {}", columns[index].1)));
                write!(statement, "{comma}{column} = CASE id {cases} END")
            }
            _ => {
                let cases = by_value.iter().format_with(" ", |(value, ids), out| {
                    out(&format_args!("WHEN id IN ({}) THEN {value}", list(ids)))
                });
                write!(statement, "{comma}{column} = CASE {cases} END")
            }
        };
    }
    statement + &format!(" WHERE id IN ({})", list(rows.iter().map(|(id, _)| id)))
}
