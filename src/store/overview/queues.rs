use itertools::Itertools;
use serde::Serialize;
use strum::VariantNames;

use super::count_of;
use crate::model::{CALLBACK_QUEUE, JobStatus, Result, Time};
use crate::store::jobs::OPEN_LANES;
use crate::store::sql::{At, Text, list};
use crate::store::{Db, queue_states};

/// How many queues are looked for among the jobs of one status.
const MOST_QUEUES: usize = 250;

#[derive(Serialize)]
pub struct Backlog {
    due: u64,
    /// Delayed, backing off, or held by a limit, another job or a paused workflow.
    later: u64,
    running: u64,
    buried: u64,
    paused: bool,
    /// When the job that has been due longest came due.
    due_since: Option<Time>,
}

/// The queues that have jobs or are paused. A name may come more than once.
pub fn names(db: &mut Db) -> Result<Vec<String>> {
    let mut names: Vec<String> =
        db.rows(format!("SELECT queue FROM {}", db.tables.queue_states), |mut row| row.get())?;
    for status in JobStatus::VARIANTS {
        // One dive into the index for each name. DISTINCT would read every job.
        let mut last = String::new();
        for _ in 0..MOST_QUEUES {
            let query = format!(
                "SELECT MIN(queue) FROM {} WHERE status = '{status}' AND queue > {}",
                db.tables.jobs,
                Text(&last)
            );
            let Some(name) = db.row(query)?.and_then(|mut row| row.string()) else { break };
            last.clone_from(&name);
            names.push(name);
        }
    }
    names.retain(|name| name != CALLBACK_QUEUE);
    Ok(names)
}

pub fn backlog(db: &mut Db, queue: &str, most: Option<u64>) -> Result<Backlog> {
    let (now, open) = (At(db.now()), list(OPEN_LANES));
    let jobs = |condition: &str| {
        format!("{} FORCE INDEX (by_turn) WHERE queue = {} AND {condition}", db.tables.jobs, Text(queue))
    };
    let counts = [
        format!("status = 'pending' AND lane IN ({open}) AND available_at <= {now}"),
        format!("status = 'pending' AND (lane IN ({open}) AND available_at > {now} OR lane NOT IN ({open}))"),
        "status = 'processing'".to_owned(),
        "status = 'buried'".to_owned(),
    ];
    let firsts = OPEN_LANES.map(|lane| {
        let due = jobs(&format!("status = 'pending' AND lane = {lane}"));
        format!("(SELECT available_at FROM {due} ORDER BY available_at LIMIT 1)")
    });
    let query = format!(
        "SELECT {}, {}, {}",
        counts.iter().map(|condition| count_of(&jobs(condition), most)).format(", "),
        queue_states::is_open(db, queue),
        firsts.join(", ")
    );
    let mut row = db.row(query)?.unwrap_or_default();
    Ok(Backlog {
        due: row.get(),
        later: row.get(),
        running: row.get(),
        buried: row.get(),
        paused: !row.flag(),
        due_since: OPEN_LANES.iter().filter_map(|_| row.time()).filter(|first| *first <= now.0).min(),
    })
}
