//! Registering webhooks, and finding where a delivery is to go.

use std::time::Duration;

use strum::VariantNames;

use super::signing::{self, Headers};
use crate::invalid;
use crate::model::{Error, Job, Result, Topic};
use crate::store::tables::webhooks::{self, Webhook};
use crate::store::{NewId, Store};

/// The seconds between the attempts of a delivery.
pub const BACKOFF: [u64; 7] = [2, 15, 60, 300, 1800, 7200, 21_600];
const URL_BYTES: usize = 2048;
const REST: Duration = Duration::from_secs(30);

pub fn register(store: &mut Store, event: &str, url: &str) -> Result<u64> {
    let Ok(topic) = event.trim().to_lowercase().parse() else {
        invalid!("'{event}' is not a webhook event. The events are {}.", Topic::VARIANTS.join(", "));
    };
    let url = url.trim();
    if url.len() > URL_BYTES {
        invalid!("The webhook's URL is too long: {} bytes, and the limit is {URL_BYTES}.", url.len());
    }
    // The URL may hold a secret, so no message repeats it. The parser accepts some forms that WordPress would not.
    let plain = !url.contains(|letter: char| letter.is_whitespace() || letter.is_control()) && url.contains("://");
    if !plain || !url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        invalid!("The webhook's URL must be a valid http:// or https:// URL.");
    }
    let secret = signing::new_secret()?;
    let ((), id) = store.transact_insert(NewId::LastInsert, |store| webhooks::add(store, topic, url, &secret))?;
    // Wait until workers' cached topics have expired, so that no outcome after this call is missed.
    std::thread::sleep(webhooks::TRUSTED_FOR);
    Ok(id)
}

pub fn list(store: &mut Store) -> Result<Vec<Webhook>> {
    store.retry_idempotent(|store| webhooks::find(store, None))
}

/// Removes a webhook. Its queued deliveries then end without posting.
pub fn remove(store: &mut Store, id: u64) -> Result<()> {
    store.retry_idempotent(|store| webhooks::delete(store, id))
}

pub fn secret(store: &mut Store, id: u64) -> Result<String> {
    let webhook = with_secret(store, id)?;
    webhook.map(|webhook| webhook.secret).ok_or_else(|| Error::Refused(format!("No webhook has the id {id}.")))
}

/// Finds a webhook. One from before version 0.2 gets its secret now.
fn with_secret(store: &mut Store, id: u64) -> Result<Option<Webhook>> {
    store.retry_idempotent(|store| match webhooks::find(store, Some(id))?.pop() {
        Some(webhook) if webhook.secret.is_empty() => {
            let secret = webhooks::offer_secret(store, id, &signing::new_secret()?)?;
            Ok(secret.map(|secret| Webhook { secret, ..webhook }))
        }
        found => Ok(found),
    })
}

/// The webhook that a delivery is for, unless it has been removed, and the headers that sign this attempt.
pub fn target(store: &mut Store, delivery: &Job) -> Result<Option<(Webhook, Headers)>> {
    let Some(webhook) = with_secret(store, delivery.extras().about.unwrap_or(0))? else { return Ok(None) };
    let body = delivery.payload.as_deref().unwrap_or_default();
    signing::sign(&webhook.secret, delivery.id, store.now(), body).map(|headers| Some((webhook, headers)))
}

/// Postpones the other deliveries to an endpoint that has hung, so that they don't each hold up all the rest.
pub fn rest(store: &mut Store, delivery: &Job) -> Result<()> {
    store.retry_idempotent(|store| webhooks::postpone(store, &delivery.handler, store.now() + REST))
}
