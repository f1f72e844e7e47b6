//! The plugin's `Queuety\Internal\Host`, through which the extension reaches WordPress.

use ext_php_rs::types::Zval;
use strum::VariantNames;

use super::slots;
use crate::model::{Error, Result, Topic, Topics, VERSION};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};

#[derive(Default)]
struct Attached(Option<Kept>);

#[derive(Default)]
struct Mismatch(Option<Error>);

/// It does not throw for a plugin of another version, since that would take the whole site down.
pub fn attach(host: &Zval, plugin_version: &str) {
    drop(slots::lasting_slot(|attached: &mut Attached| attached.0.replace(Kept::of(host))));
    let fits = plugin_version.split('.').take(2).eq(VERSION.split('.').take(2));
    let message = || {
        format!(
            "Queuety's plugin is version {plugin_version}, which does not fit version {VERSION} of its extension. \
             Install the same version of both, then restart PHP-FPM and the workers."
        )
    };
    slots::lasting_slot(|mismatch: &mut Mismatch| mismatch.0 = (!fits).then(|| Error::Incompatible(message())));
}

/// Refuses a plugin whose major or minor version differs from the extension's.
pub fn check_version() -> Result<()> {
    slots::lasting_slot(|mismatch: &mut Mismatch| mismatch.0.clone()).map_or(Ok(()), Err)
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
