//! The site's `QUEUETY_*` constants.

use ext_php_rs::types::Zval;
use serde_json::Value;

use super::host;
use crate::model::{Result, Settings};
use crate::php::zend::{ffi, json};

pub fn raw(name: &str) -> Option<&'static Zval> {
    // SAFETY: a constant lives until the request ends, and no caller keeps it.
    unsafe { ffi::zend_get_constant_str(name.as_ptr().cast(), name.len()).as_ref() }.filter(|value| !value.is_null())
}

pub fn get(name: &str) -> Option<Value> {
    let value = raw(name)?;
    value.long().map(Value::from).or(value.bool().map(Value::from)).or_else(|| json::parse(value, name).ok())
}

pub fn text(name: &str) -> Option<String> {
    raw(name)?.string().map(|text| text.trim().to_owned())
}

/// The settings for a worker, which refuses to start on a setting that it can't read.
pub fn settings() -> Result<Settings> {
    read(get)
}

/// The settings for a caller. Unreadable ones are ignored, since a dispatch must not be lost over a setting that only
/// workers use. The other settings still hold.
pub fn caller_settings() -> Result<Settings> {
    let is_readable = |name: &str| Settings::read(|asked| get(asked).filter(|_| asked == name)).is_ok();
    settings().or_else(|_| read(|name| get(name).filter(|_| is_readable(name))))
}

fn read(constant: impl Fn(&str) -> Option<Value>) -> Result<Settings> {
    Ok(Settings { actions: host::listened(), has_wordpress: host::get().is_some(), ..Settings::read(constant)? })
}
