//! `Queuety\ChunkStore`: what streaming steps have saved.

use ext_php_rs::types::Zval;

use crate::client::workflows::streams;
use crate::invalid;
use crate::php::binding::{Call, Methods, methods, new_object};
use crate::php::execute::streaming;
use crate::php::request::database;
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::store::tables::chunks::{self, Chunk};

pub const FACADE: Methods = methods![chunk_store];
pub const METHODS: Methods = methods![get_chunks, chunk_count, get_accumulated, clear_chunks, append_chunk];

fn chunk_store(_: &Call) -> Res<Zval> {
    new_object("Queuety\\ChunkStore", ())
}

fn stored(call: &Call) -> Res<Vec<Chunk>> {
    database::with_store(|store, _| store.retry_idempotent(|store| chunks::of_job(store, call.natural("job_id"))))
}

fn get_chunks(call: &Call) -> Res<Zval> {
    Ok(streaming::to_php(&stored(call)?))
}

fn chunk_count(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| store.retry_idempotent(|store| chunks::count(store, call.natural("job_id"))))
        .map(invoke::value)
}

fn get_accumulated(call: &Call) -> Res<Zval> {
    Ok(invoke::bytes(&stored(call)?.into_iter().flat_map(|chunk| chunk.content).collect::<Vec<_>>()))
}

fn clear_chunks(call: &Call) -> Res<Zval> {
    database::with_store(|store, _| store.retry_idempotent(|store| chunks::clear(store, &[call.natural("job_id")])))
        .map(invoke::value)
}

fn append_chunk(call: &Call) -> Res<Zval> {
    let Ok(index) = call.int("chunk_index").try_into() else {
        invalid!("The chunk_index must not be negative, nor that large.")
    };
    let workflow = call.maybe_natural("workflow_id");
    let chunk = Chunk {
        job: call.natural("job_id"),
        index,
        workflow,
        created_at: None,
        content: call.bytes("content").to_vec(),
    };
    database::with_store(|store, _| streams::append(store, &chunk, None)).map(invoke::value)
}
