//! Notifies webhooks and WordPress actions of outcomes.
//! Both notifications are jobs, stored in the outcome's transaction.

use std::collections::HashMap;

use itertools::Itertools;

use super::webhooks::BACKOFF;
use crate::engine::Rules;
use crate::model::{
    BULKY_BYTES, DELIVERY_PRIORITY, Entry, Extras, Job, Kind, Logged, Notice, Result, State, Time, Topic, json,
};
use crate::store::SqlRecords;
use crate::store::tables::webhooks::{self, Webhook};

/// Stores the notification jobs for these log entries. With no webhook and no listener it does nothing.
pub(super) fn enqueue(records: &mut SqlRecords, entries: &[Vec<Entry>], rules: Rules, now: Time) -> Result<()> {
    let Rules { actions, webhooks: hooked, .. } = rules;
    let wanted = |topic: &Topic| hooked.has(*topic) || actions.has(*topic);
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

    let mut jobs = action_jobs(notices.iter().filter(|notice| actions.has(notice.topic)), now);
    if notices.iter().any(|notice| hooked.has(notice.topic)) {
        for webhook in webhooks::find(records.store, None)? {
            let topic = webhook.event.parse().ok();
            let own = notices.iter().filter(|notice| Some(notice.topic) == topic);
            jobs.extend(own.map(|notice| delivery(&webhook, notice, now)));
        }
    }
    records.insert_jobs(jobs)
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
fn action_jobs<'a>(notices: impl Iterator<Item = &'a Notice>, now: Time) -> Vec<Job> {
    let mut bytes = 0;
    let parts = notices.map(|notice| json(&(notice.topic.action(), notice.id, &notice.data))).chunk_by(|call| {
        bytes += call.get().len();
        bytes / BULKY_BYTES
    });
    let job = |calls: Vec<_>| Job {
        payload: Some(json(&calls).get().into()),
        ..Job::callback(Kind::Actions, "WordPress actions".into(), now)
    };
    parts.into_iter().map(|(_, calls)| job(calls.collect())).collect()
}
