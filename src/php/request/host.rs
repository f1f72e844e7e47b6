//! The plugin's `Queuety\Internal\Host`, through which the extension reaches WordPress.

use ext_php_rs::types::Zval;
use strum::VariantNames;

use super::slots;
use crate::model::{Topic, Topics};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};

#[derive(Default)]
struct Attached(Option<Kept>);

pub fn attach(host: &Zval) {
    drop(slots::lasting_slot(|attached: &mut Attached| attached.0.replace(Kept::of(host))));
}

/// The host object, or `None` without WordPress.
pub fn get() -> Option<Kept> {
    slots::lasting_slot(|attached: &mut Attached| attached.0.clone())
}

/// Calls one of the host's methods, if there is a host.
pub fn tell(method: &str) -> Res<()> {
    get().map_or(Ok(()), |host| invoke::method(&host.0, method, []).map(drop))
}

/// The topics whose action has a listener.
pub fn listened() -> Topics {
    let ask = |host: Kept| invoke::method(&host.0, "listened", []).ok();
    let Some(actions) = get().and_then(ask) else { return Topics::NONE };
    let topics = Topic::VARIANTS.iter().filter_map(|name| name.parse::<Topic>().ok());
    let heard = |topic: &Topic| invoke::values(&actions).any(|action| action.str() == Some(&topic.action()));
    topics.filter(heard).fold(Topics::NONE, Topics::with)
}
