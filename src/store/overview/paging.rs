//! Finds a page of ids, the newest first, without reading the rows of a whole table.

use itertools::Itertools;

use super::{count_of, numbers};
use crate::model::{CALLBACK_QUEUE, Result};
use crate::store::Db;
use crate::store::sql::Text;

/// How many rows one page may look through.
const REACH: u64 = 50_000;
/// The same for rows that a search fetches through an index, each of which may cost a read from the disk.
const SCATTERED_REACH: u64 = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Jobs,
    Workflows,
    Machines,
    Batches,
    Schedules,
}

/// Every condition that is given must hold. The last three apply to jobs alone.
#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// An id, or a part of a name, a key or an error.
    pub search: Option<String>,
    pub before: Option<u64>,
    pub status: Option<String>,
    pub queue: Option<String>,
    pub workflow: Option<u64>,
    pub batch: Option<u64>,
}

pub struct Found {
    pub ids: Vec<u64>,
    /// The `before` of the next page, unless this is the last. A page can have one though it is not full.
    pub older: Option<u64>,
}

impl Listed {
    fn table(self, db: &Db) -> String {
        match self {
            Self::Jobs => db.tables.jobs.clone(),
            Self::Workflows => db.tables.workflows.clone(),
            Self::Machines => db.tables.state_machines.clone(),
            Self::Batches => db.tables.batches.clone(),
            Self::Schedules => db.tables.schedules.clone(),
        }
    }

    fn searched_columns(self) -> &'static [&'static str] {
        match self {
            Self::Jobs => &["handler", "error_message"],
            Self::Workflows | Self::Machines => &["name", "idempotency_key", "error_message"],
            Self::Batches => &["name"],
            Self::Schedules => &["handler"],
        }
    }

    /// The index that narrows a filter down most, with the condition that it answers.
    fn index(self, filter: &Filter) -> Option<(&'static str, String)> {
        let status = filter.status.as_ref().map(|status| format!("status = {}", Text(status)));
        match (self, filter.workflow, filter.batch) {
            (Self::Batches | Self::Schedules, ..) => None,
            (Self::Machines, ..) => Some(("by_status", status?)),
            (Self::Workflows, ..) => Some(("by_deadline", status?)),
            (Self::Jobs, Some(id), _) => Some(("by_owner", format!("workflow_id = {id}"))),
            (Self::Jobs, _, Some(id)) => {
                Some(("by_owner", format!("workflow_id IS NULL AND visit = 0 AND batch_id = {id}")))
            }
            (Self::Jobs, ..) => {
                let queue = filter.queue.as_ref().map(|queue| format!(" AND queue = {}", Text(queue)));
                let any = || "status IN ('pending', 'processing', 'completed', 'failed', 'buried')".to_owned();
                let status = status.or_else(|| queue.is_some().then(any))?;
                Some(("by_turn", status + &queue.unwrap_or_default()))
            }
        }
    }

    fn conditions(self, filter: &Filter) -> Vec<String> {
        let mut all = Vec::from_iter(self.index(filter).map(|(_, condition)| condition));
        if self == Self::Jobs {
            all.push(format!("queue <> '{CALLBACK_QUEUE}'"));
            all.extend(filter.status.iter().map(|status| format!("status = {}", Text(status))));
            all.extend(filter.queue.iter().map(|queue| format!("queue = {}", Text(queue))));
        }
        all.extend(filter.before.map(|id| format!("id < {id}")));
        all
    }

    fn containing(self, text: &str) -> String {
        let pattern = format!("%{}%", text.replace('|', "||").replace('%', "|%").replace('_', "|_"));
        let like = |column| format!("{column} COLLATE utf8mb4_general_ci LIKE {} ESCAPE '|'", Text(&pattern));
        let tests = self.searched_columns().iter().map(like);
        format!("({})", tests.format(" OR "))
    }
}

pub fn find(db: &mut Db, listed: Listed, filter: &Filter, most: usize) -> Result<Found> {
    let (table, mut conditions) = (listed.table(db), listed.conditions(filter));
    let id = filter.search.as_ref().and_then(|text| text.trim_start_matches('#').parse::<u64>().ok());
    conditions.extend(id.map(|id| format!("id = {id}")).or_else(|| Some(listed.containing(filter.search.as_ref()?))));
    let through = |db: &mut Db, index: &str, floor: Option<u64>| {
        read_page(db, &format!("{table} FORCE INDEX ({index})"), &conditions, floor, most)
    };
    if id.is_some() {
        return through(db, "PRIMARY", None);
    }
    if let Some(index) = narrow_index(db, listed, filter)? {
        return through(db, index, None);
    }
    let floor = floor(db, &table, filter.before)?;
    let found = through(db, "PRIMARY", floor)?;
    match listed.index(filter) {
        // Many rows fit, but they lie further back. Without a search, finding them reads only the index.
        Some((index, _)) if found.ids.is_empty() && floor.is_some() && filter.search.is_none() => {
            through(db, index, None)
        }
        _ => Ok(found),
    }
}

fn read_page(db: &mut Db, source: &str, conditions: &[String], floor: Option<u64>, most: usize) -> Result<Found> {
    let query = format!(
        "SELECT id FROM {source} WHERE id >= {}{} ORDER BY id DESC LIMIT {}",
        floor.unwrap_or(0),
        conditions.iter().map(|condition| format!(" AND {condition}")).join(""),
        most + 1
    );
    let mut ids: Vec<u64> = db.rows(query, |mut row| row.get())?;
    let overflows = ids.len() > most;
    ids.truncate(most);
    Ok(Found { older: if overflows { ids.last().copied() } else { floor }, ids })
}

/// An index under which so few rows fit the filter that all of them can be read.
fn narrow_index(db: &mut Db, listed: Listed, filter: &Filter) -> Result<Option<&'static str>> {
    let Some((index, condition)) = listed.index(filter) else { return Ok(None) };
    let reach = if filter.search.is_some() { SCATTERED_REACH } else { REACH };
    let count = count_of(&format!("{} FORCE INDEX ({index}) WHERE {condition}", listed.table(db)), Some(reach));
    Ok(numbers(db, &[count])?.iter().all(|count| *count <= reach).then_some(index))
}

/// The lowest id within reach, unless the table's first row is.
fn floor(db: &mut Db, table: &str, before: Option<u64>) -> Result<Option<u64>> {
    let query = format!("SELECT MIN(id), MAX(id) FROM {table} WHERE id < {}", before.unwrap_or(u64::MAX));
    let mut row = db.row(query)?.unwrap_or_default();
    let (first, last): (u64, u64) = (row.get(), row.get());
    Ok(Some(last.saturating_sub(REACH)).filter(|floor| *floor > first))
}

/// How many rows have each of these statuses.
pub fn count(db: &mut Db, listed: Listed, statuses: &[&str], most: Option<u64>) -> Result<Vec<u64>> {
    let counts = statuses.iter().filter_map(|status| {
        let (index, condition) = listed.index(&Filter { status: Some((*status).to_owned()), ..Filter::default() })?;
        let own = if listed == Listed::Jobs { format!("AND queue <> '{CALLBACK_QUEUE}'") } else { String::new() };
        Some(count_of(&format!("{} FORCE INDEX ({index}) WHERE {condition} {own}", listed.table(db)), most))
    });
    let counts = counts.collect_vec();
    numbers(db, &counts)
}
