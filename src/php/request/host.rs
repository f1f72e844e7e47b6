//! The plugin's `Queuety\Internal\Host`, through which the extension reaches WordPress.

use ext_php_rs::types::Zval;
use strum::VariantNames;

use super::slots;
use crate::model::{Error, Topic, Topics, VERSION};
use crate::php::zend::fail::Res;
use crate::php::zend::invoke::{self, Kept};
use crate::store::Origin;

#[derive(Default)]
struct Attached(Option<Kept>);

/// Set once the plugin's version has been found to fit.
#[derive(Default)]
struct Fits(bool);

pub fn attach(host: &Zval) {
    drop(slots::lasting_slot(|attached: &mut Attached| attached.0.replace(Kept::of(host))));
}

/// Refuses a plugin whose major or minor version differs from the extension's.
pub fn check_version() -> Res<()> {
    let Some(host) = get().filter(|_| !slots::lasting_slot(|fits: &mut Fits| fits.0)) else { return Ok(()) };
    // Version 0.1.0 of the plugin does not say which it is.
    let version = ask_if_known(&host, "version", [])?;
    let version = version.as_ref().and_then(Zval::str).unwrap_or("0.1.0");
    if !version.split('.').take(2).eq(VERSION.split('.').take(2)) {
        return Err(Error::Incompatible(format!(
            "Queuety's plugin is version {version}, which does not fit version {VERSION} of its extension. \
             Install the same version of both, then restart PHP-FPM and the workers."
        ))
        .into());
    }
    slots::lasting_slot(|fits: &mut Fits| fits.0 = true);
    Ok(())
}

/// Calls a method that the plugin lacks if it is of an older version.
fn ask_if_known(host: &Kept, method: &str, arguments: impl AsMut<[Zval]>) -> Res<Option<Zval>> {
    let is_known = invoke::class_of(&host.0).is_some_and(|class| invoke::has_public_method(class, method));
    is_known.then(|| invoke::method(&host.0, method, arguments)).transpose()
}

/// The site of this WordPress that has this database and prefix, if one has.
pub fn origin(database: &str, prefix: &str) -> Res<Option<Origin>> {
    let Some(host) = get() else { return Ok(None) };
    let identity = ask_if_known(&host, "identity", [invoke::value(database), invoke::value(prefix)])?;
    Ok(identity.as_ref().and_then(Zval::str).map(|identity| Origin::new(identity, &format!("{prefix}options"))))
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
