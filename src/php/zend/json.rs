//! Converts users' data to and from JSON, with PHP's own functions so that it comes back as it went in.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::ffi::ext_php_rs_process_globals;
use ext_php_rs::types::Zval;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fail::{Fail, Res};
use super::{exception, ffi, invoke, nesting, throwable};
use crate::invalid;
use crate::model::{Error, Job, Json, State, Tree, limits::DATA_NESTING};

/// UNESCAPED_SLASHES, UNESCAPED_UNICODE, PRESERVE_ZERO_FRACTION and THROW_ON_ERROR.
const FLAGS: i64 = 64 | 256 | 1024 | 4_194_304;
/// The depth limit for decoding.
/// Results are nested inside other workflows' states, so what is read may be deeper than what was written.
const READ_NESTING: i64 = 4 * DATA_NESTING;

/// Encodes a value, and passes the JSON to `read`. `what` names the value in an error.
pub fn encode<T>(value: &Zval, what: &str, read: impl FnOnce(&str) -> Res<T>) -> Res<T> {
    // SAFETY: the globals belong to this thread. A site's `serialize_precision` must not round what we store.
    let precision =
        |precision| unsafe { std::mem::replace(&mut (*ext_php_rs_process_globals()).serialize_precision, precision) };
    let before = precision(-1);
    let encoded = nesting::checked(value, what)
        .and_then(|value| invoke::function("json_encode", [value, invoke::value(FLAGS), invoke::value(DATA_NESTING)]));
    precision(before);
    match encoded {
        Ok(json) => read(json.str().unwrap_or_default()),
        Err(Fail::Pending) if exception::pending_is("JsonException") => {
            invalid!("{what} can't be stored: {}.", throwable::take().message)
        }
        Err(other) => Err(other),
    }
}

pub fn state(array: &Zval, what: &str) -> Res<State> {
    if array.array().is_some_and(|array| array.is_empty()) {
        return Ok(State::default());
    }
    encode(array, what, |json| Ok(State::parse(json)?))
}

pub fn parse<T: DeserializeOwned>(value: &Zval, what: &str) -> Res<T> {
    encode(value, what, |json| {
        Ok(serde_json::from_str(json)
            .map_err(|error| Error::Invalid(format!("{what} is not as expected: {error}.")))?)
    })
}

pub fn decode(json: &str) -> Res<Zval> {
    // Copy into a PHP string, since the scanner stops at a NUL, which a PHP string always ends in.
    let (text, mut value) = (ext_php_rs::types::ZendStr::new(json, false), Zval::new());
    // SAFETY: both values are live, and on failure the result is left null.
    let status = unsafe {
        ffi::php_json_decode_ex(
            &mut value,
            text.as_bytes().as_ptr().cast(),
            text.len(),
            ffi::JSON_OBJECT_AS_ARRAY,
            READ_NESTING,
        )
    };
    if status != 0 {
        invalid!("The stored data is not valid JSON, or is nested too deep.");
    }
    Ok(value)
}

pub fn payload(job: &Job) -> Res<Zval> {
    decode(job.payload.as_deref().unwrap_or("[]"))
}

pub fn to_php(value: &impl Serialize) -> Res<Zval> {
    decode(&serde_json::to_string(value).map_err(|error| Error::Invalid(error.to_string()))?)
}

/// Converts a tree to a PHP value. Each shared part is decoded once, and PHP shares it too.
pub fn tree(tree: &Tree) -> Res<Zval> {
    Shared::default().tree(tree)
}

/// Decoded values, keyed by the address of what they were made from, which the tree keeps alive.
#[derive(Default)]
struct Shared(HashMap<usize, Zval>);

impl Shared {
    fn once(&mut self, address: usize, make: impl FnOnce(&mut Self) -> Res<Zval>) -> Res<Zval> {
        if let Some(known) = self.0.get(&address) {
            return Ok(known.shallow_clone());
        }
        let made = make(self)?;
        self.0.insert(address, made.shallow_clone());
        Ok(made)
    }

    fn json(&mut self, json: &Json) -> Res<Zval> {
        match json.get() {
            "null" => Ok(Zval::null()),
            text if text.len() < 32 => decode(text),
            text => self.once(Arc::as_ptr(json).addr(), |_| decode(text)),
        }
    }

    fn tree(&mut self, tree: &Tree) -> Res<Zval> {
        match tree {
            Tree::Json(json) => self.json(json),
            Tree::List(items) => items.iter().map(|item| self.tree(item)).collect::<Res<Vec<_>>>().map(invoke::value),
            Tree::State(state) => self.once(state.address(), |shared| {
                array(state.keys(), state.values().map(|value| shared.json(value)).collect::<Res<_>>()?)
            }),
            Tree::Map(map) => self.once(Arc::as_ptr(map).addr(), |shared| {
                array(map.keys(), map.values().map(|value| shared.tree(value)).collect::<Res<_>>()?)
            }),
        }
    }
}

/// Builds an array from keys and values with `array_combine()`, which turns numeric keys into integers as PHP does.
pub fn array<'a>(keys: impl Iterator<Item = &'a Arc<str>>, values: Vec<Zval>) -> Res<Zval> {
    let keys: Vec<&str> = keys.map(|key| &**key).collect();
    invoke::function("array_combine", [invoke::value(keys), invoke::value(values)])
}
