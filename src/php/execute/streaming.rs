//! Calls a `StreamingStep`, and stores each chunk before it asks for the next.

use ext_php_rs::types::Zval;

use crate::client::workflows::streams;
use crate::model::Job;
use crate::php::request::{database, notes};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke;
use crate::store::Site;
use crate::store::tables::chunks::Chunk;

pub const CONTRACT: &str = "Queuety\\Contracts\\StreamingStep";

pub fn to_php(chunks: &[Chunk]) -> Zval {
    invoke::value(chunks.iter().map(|chunk| invoke::bytes(&chunk.content)).collect::<Vec<_>>())
}

/// Runs a streaming step, and returns the result of its `on_complete()`.
pub fn run(handler: &Zval, job: &Job, site: &Site, state: Zval) -> Res<Zval> {
    let mut all = database::on_site(site, |store| streams::saved(store, job))?;
    let stream = invoke::method(handler, "stream", [state.shallow_clone(), to_php(&all)])?;
    invoke::each(&stream, |yielded| {
        let text = invoke::function("strval", [yielded.shallow_clone()])?;
        let content = text.zend_str().map_or_default(|text| text.as_bytes().to_vec());
        let index = all.last().map_or(0, |last| last.index.saturating_add(1));
        let chunk = Chunk { job: job.id, index, workflow: job.workflow(), created_at: None, content };
        database::on_site(site, |store| streams::append(store, &chunk, Some(job)))?;
        all.push(chunk);
        Ok(())
    })?;
    notes::add(|notes| notes.streamed = Some(all.len()));
    invoke::method(handler, "on_complete", [to_php(&all), state])
}
