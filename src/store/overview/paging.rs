//! Finds a page of ids, the newest first, without reading the rows of a whole table.

use itertools::Itertools;

use super::{count_of, numbers};
use crate::model::{JobId, JobStatus, Result};
use crate::store::Store;
use crate::store::connection::sql::{Text, in_queue, in_users_queue};

/// How many ids the first round of a search looks through.
const FIRST_WINDOW: u64 = 8000;
/// The factor by which each further round widens its window.
const GROWTH: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Jobs,
    Workflows,
    Machines,
    Batches,
    Schedules,
}

/// A list's filter. Every condition that is given must hold. The last three apply only to jobs.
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
    /// The `before` of the next page, unless this is the last. A page that is not full can still have a next page.
    pub older: Option<u64>,
}

impl Listed {
    fn table(self, store: &Store) -> String {
        match self {
            Self::Jobs => store.tables.jobs.clone(),
            Self::Workflows => store.tables.workflows.clone(),
            Self::Machines => store.tables.state_machines.clone(),
            Self::Batches => store.tables.batches.clone(),
            Self::Schedules => store.tables.schedules.clone(),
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
                let queue = filter.queue.as_ref().map(|queue| format!(" AND {}", in_queue(queue)));
                let any = || "status IN ('pending', 'processing', 'completed', 'failed', 'buried')".to_owned();
                let status = status.or_else(|| queue.is_some().then(any))?;
                Some(("by_turn", status + &queue.unwrap_or_default()))
            }
        }
    }

    fn conditions(self, filter: &Filter) -> Vec<String> {
        let mut all = Vec::from_iter(self.index(filter).map(|(_, condition)| condition));
        if self == Self::Jobs {
            all.extend(filter.status.iter().map(|status| format!("status = {}", Text(status))));
            all.extend(filter.queue.as_deref().map(in_queue));
            all.push(in_users_queue());
        }
        all
    }

    fn containing(self, text: &str) -> String {
        let pattern = format!("%{}%", text.replace('|', "||").replace('%', "|%").replace('_', "|_"));
        let like = |column| format!("{column} COLLATE utf8mb4_general_ci LIKE {} ESCAPE '|'", Text(&pattern));
        let tests = self.searched_columns().iter().map(like);
        format!("({})", tests.format(" OR "))
    }
}

/// Finds a page of ids.
/// It stops after a few rounds, unless it lists one workflow's or batch's jobs with no search text.
pub fn find(store: &mut Store, listed: Listed, filter: &Filter, most: usize) -> Result<Found> {
    let rounds = match (&filter.search, filter.workflow.or(filter.batch)) {
        (Some(_), _) => 2,
        (None, None) => 3,
        (None, Some(_)) => u32::MAX,
    };
    search(store, listed, filter, most as u64, rounds)
}

/// Finds the newest matching ids, however far back they lie.
pub fn newest(store: &mut Store, listed: Listed, filter: &Filter, most: u64) -> Result<Vec<u64>> {
    Ok(search(store, listed, filter, most, u32::MAX)?.ids)
}

/// Finds ids in up to `rounds` rounds. No index orders a status's rows by id, so each round either finds them few
/// enough to sort, or walks further back through the table. That takes about as long as the faster way alone.
fn search(store: &mut Store, listed: Listed, filter: &Filter, most: u64, rounds: u32) -> Result<Found> {
    let (table, index, mut conditions) = (listed.table(store), listed.index(filter), listed.conditions(filter));
    let id = filter.search.as_ref().and_then(|text| text.trim_start_matches('#').parse::<u64>().ok());
    conditions.extend(id.map(|id| format!("id = {id}")).or_else(|| Some(listed.containing(filter.search.as_ref()?))));
    let conditions = conditions.iter().map(|condition| format!(" AND {condition}")).join("");
    let is_direct = id.is_some() || (index.is_none() && filter.search.is_none());
    // A search fetches the rows that an index gives it, each of which may cost a read from the disk.
    let index_cost = if filter.search.is_some() { 16 } else { 4 };

    let (mut ids, mut before, mut window) = (Vec::new(), filter.before.unwrap_or(u64::MAX), FIRST_WINDOW.max(most));
    for _ in 0..rounds {
        let (key, floor) = if is_direct {
            ("PRIMARY", None)
        } else {
            next_range(store, &table, index.as_ref(), window / index_cost, before, window)?
        };
        let query = format!(
            "SELECT id FROM {table} FORCE INDEX ({key}) WHERE id >= {} AND id < {before}{conditions} ORDER BY id DESC LIMIT {}",
            floor.unwrap_or(0),
            (most - ids.len() as u64).saturating_add(1)
        );
        ids.extend(store.db.rows(query, |mut row| row.get::<u64>())?);
        if ids.len() as u64 > most {
            ids.pop();
            return Ok(Found { older: ids.last().copied(), ids });
        }
        let Some(floor) = floor else { return Ok(Found { ids, older: None }) };
        (before, window) = (floor, window.saturating_mul(GROWTH));
    }
    Ok(Found { ids, older: Some(before) })
}

/// Chooses the index for the next round, and the lowest id to read (`None` to read all that are left).
/// It picks `index` if no more than `few` rows meet its condition, and otherwise the primary key.
fn next_range(
    store: &mut Store,
    table: &str,
    index: Option<&(&'static str, String)>,
    few: u64,
    before: u64,
    window: u64,
) -> Result<(&'static str, Option<u64>)> {
    let ends = store.db.select(format!("SELECT MIN(id), MAX(id) FROM {table} WHERE id < {before}"))?;
    if let Some((key, condition)) = index
        && store
            .db
            .row(format!("SELECT 1 FROM {table} FORCE INDEX ({key}) WHERE {condition} LIMIT {few}, 1"))?
            .is_none()
    {
        return Ok((key, None));
    }
    let mut ends = store.db.reply(ends)?.rows.pop().unwrap_or_default();
    let (first, last): (u64, u64) = (ends.get(), ends.get());
    Ok(("PRIMARY", Some(last.saturating_sub(window)).filter(|floor| *floor > first)))
}

/// How many rows have each of these statuses.
pub fn count(store: &mut Store, listed: Listed, statuses: &[&str], most: Option<u64>) -> Result<Vec<u64>> {
    let counts = statuses.iter().filter_map(|status| {
        let (index, condition) = listed.index(&Filter { status: Some((*status).to_owned()), ..Filter::default() })?;
        let own = if listed == Listed::Jobs { format!("AND {}", in_users_queue()) } else { String::new() };
        Some(count_of(&format!("{} FORCE INDEX ({index}) WHERE {condition} {own}", listed.table(store)), most))
    });
    let counts = counts.collect_vec();
    numbers(store, &counts)
}

/// The ids of the newest jobs, the newest first.
pub fn newest_jobs(store: &mut Store, queue: Option<&str>, status: Option<JobStatus>, most: u64) -> Result<Vec<JobId>> {
    let (queue, status) = (queue.map(Into::into), status.map(|status| status.to_string()));
    newest(store, Listed::Jobs, &Filter { queue, status, ..Filter::default() }, most)
}
