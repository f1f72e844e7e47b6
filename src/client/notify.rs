//! Notifies webhooks and WordPress actions of outcomes.
//! Both notifications are jobs, stored in the outcome's transaction.

use std::collections::HashMap;

use itertools::Itertools;

use super::webhooks::BACKOFF;
use crate::engine::Rules;
use crate::model::{
    BULKY_BYTES, DELIVERY_PRIORITY, Entry, Extras, Job, Json, Kind, Logged, Notice, Result, Settings, State, Time,
    Topic, Topics, json,
};
use crate::store::tables::webhooks::{self, Webhook};
use crate::store::tables::{jobs, pending_actions};
use crate::store::{SqlRecords, Store};

/// How many of the outcomes that other processes have kept are taken at a time.
const PER_TRANSACTION: usize = 1000;

/// Stores the notification jobs for these log entries.
pub(super) fn enqueue(records: &mut SqlRecords, entries: &[Vec<Entry>], rules: Rules, now: Time) -> Result<()> {
    let Rules { actions, actions_elsewhere, webhooks: hooked, .. } = rules;
    let wanted = |topic: &Topic| hooked.has(*topic) || actions.has(*topic) || actions_elsewhere.has(*topic);
    let told = entries.iter().flatten().filter_map(|entry| Some((Topic::of(entry).filter(wanted)?, entry)));
    let told = told.collect_vec();
    if told.is_empty() {
        return Ok(());
    }
    let buried = entries.iter().flatten().filter(|entry| entry.event == Logged::Buried);
    let culprits: HashMap<_, _> = buried.map(|entry| (entry.job, &*entry.handler)).collect();
    let notices = told
        .into_iter()
        .map(|(topic, entry)| Notice::new(topic, entry, culprits.get(&entry.job).copied()))
        .collect_vec();

    let call = |notice: &Notice| json(&(notice.topic.action(), notice.id, &notice.data));
    let unheard = notices.iter().filter(|notice| actions_elsewhere.has(notice.topic) && !actions.has(notice.topic));
    pending_actions::add(records.store, unheard.map(|notice| (notice.topic, call(notice))))?;
    let mut jobs = action_jobs(notices.iter().filter(|notice| actions.has(notice.topic)).map(call), now);
    if notices.iter().any(|notice| hooked.has(notice.topic)) {
        for webhook in webhooks::find(records.store, None)? {
            let topic = webhook.event.parse().ok();
            let own = notices.iter().filter(|notice| Some(notice.topic) == topic);
            jobs.extend(own.map(|notice| delivery(&webhook, notice, now)));
        }
    }
    records.insert_jobs(jobs)
}

/// The outcomes that this process must keep for a worker, because the site may have listeners that it lacks.
pub(super) fn maybe_heard_elsewhere(store: &Store, settings: &Settings) -> Topics {
    match store.owner() {
        _ if settings.knows_all_listeners => Topics::NONE,
        // That would be a row for each job, on tables that no WordPress has ever used.
        None => Topics::ALL.without(Topic::JobCompleted),
        Some(_) => Topics::ALL,
    }
}

/// Queues the actions that other processes have kept, and drops those that have no listener here either.
pub(super) fn queue_pending_actions(store: &mut Store, listened: Topics) -> Result<bool> {
    let calls = pending_actions::take(store, PER_TRANSACTION)?;
    let heard = calls.iter().filter(|(topic, _)| listened.has(*topic)).map(|(_, call)| call.clone());
    jobs::add(store, &action_jobs(heard, store.now())).map(|()| !calls.is_empty())
}

fn delivery(webhook: &Webhook, notice: &Notice, now: Time) -> Job {
    let timestamp = format!("{}Z", now.text().replace(' ', "T"));
    let body = State::of("event", &webhook.event).with("data", &notice.data).with("timestamp", &timestamp);
    Job {
        payload: Some(body.encode().into()),
        priority: DELIVERY_PRIORITY,
        max_attempts: BACKOFF.len() as u32 + 1,
        extras: Extras { about: Some(webhook.id), ..Extras::default() }.stored(),
        ..Job::callback(Kind::Webhook, format!("webhook #{}", webhook.id).into(), now)
    }
}

/// Packs many WordPress action calls into each job, so that a listener costs a commit for each group of jobs,
/// not for each job.
fn action_jobs(calls: impl Iterator<Item = Json>, now: Time) -> Vec<Job> {
    let mut bytes = 0;
    let parts = calls.chunk_by(|call| {
        bytes += call.get().len();
        bytes / BULKY_BYTES
    });
    let job = |calls: Vec<_>| Job {
        payload: Some(json(&calls).get().into()),
        ..Job::callback(Kind::Actions, "WordPress actions".into(), now)
    };
    parts.into_iter().map(|(_, calls)| job(calls.collect())).collect()
}
