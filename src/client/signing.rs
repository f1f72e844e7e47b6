//! Signs webhook deliveries as Standard Webhooks specifies.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::model::{Error, JobId, Result, Time};

const PREFIX: &str = "whsec_";

/// The headers that let a receiver check a delivery.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Headers {
    webhook_id: String,
    webhook_timestamp: String,
    webhook_signature: String,
}

pub fn new_secret() -> Result<String> {
    let mut key = [0; 32];
    getrandom::fill(&mut key)
        .map_err(|error| Error::Refused(format!("The system gave no random bytes for a webhook's secret: {error}.")))?;
    Ok(format!("{PREFIX}{}", BASE64_STANDARD.encode(key)))
}

pub fn sign(secret: &str, delivery: JobId, now: Time, body: &str) -> Result<Headers> {
    let key = secret.strip_prefix(PREFIX).and_then(|key| BASE64_STANDARD.decode(key).ok());
    let mut mac = key.and_then(|key| Hmac::<Sha256>::new_from_slice(&key).ok()).ok_or_else(|| {
        Error::Refused("The webhook's stored secret is damaged. Remove the webhook, and add it again.".into())
    })?;
    // Receivers drop an id that they have seen, and job ids repeat from site to site. The secret sets ours apart.
    let id = format!("msg_{}", hex::encode(&Sha256::digest(format!("{delivery} {secret}"))[..16]));
    let timestamp = now.utc().timestamp().to_string();
    mac.update(format!("{id}.{timestamp}.{body}").as_bytes());
    let signature = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
    Ok(Headers { webhook_id: id, webhook_timestamp: timestamp, webhook_signature: signature })
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::time::UNIX_EPOCH;

    use standardwebhooks::Webhook;

    use super::{Time, new_secret, sign};
    use crate::model::json;

    #[test]
    fn the_reference_library_accepts_a_delivery_only_with_its_body_and_its_secret() {
        let (secret, body) = (new_secret().unwrap(), r#"{"event":"job.buried","data":{"handler":"thé"}}"#);
        let signed = sign(&secret, 7, Time(0) + UNIX_EPOCH.elapsed().unwrap(), body).unwrap();
        let headers: HashMap<String, String> = serde_json::from_str(json(&signed).get()).unwrap();
        let headers = http::HeaderMap::try_from(&headers).unwrap();
        let accepts =
            |secret: &str, body: &str| Webhook::new(secret).unwrap().verify(body.as_bytes(), &headers).is_ok();

        assert!(accepts(&secret, body));
        assert!(!accepts(&secret, "{}"));
        assert!(!accepts(&new_secret().unwrap(), body));
    }

    #[test]
    fn an_id_belongs_to_one_delivery_of_one_webhook() {
        let id = |secret, delivery, now| sign(secret, delivery, Time(now), "{}").unwrap().webhook_id;
        assert_eq!(id("whsec_AAAA", 1, 0), id("whsec_AAAA", 1, 9_000_000));
        assert_ne!(id("whsec_AAAA", 1, 0), id("whsec_AAAA", 2, 0));
        assert_ne!(id("whsec_AAAA", 1, 0), id("whsec_BBBB", 1, 0));
    }
}
