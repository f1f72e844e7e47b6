//! Reading handlers' `config()`.

use std::collections::HashMap;
use std::sync::Arc;

use ext_php_rs::types::Zval;

use crate::model::{Definition, Error, Plan, Policy};
use crate::php::request::slots;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{exception, invoke, json};

#[derive(Default)]
struct Known(HashMap<String, Policy>);

/// The policy of a handler object. `config()` is optional.
pub fn of(handler: &Zval) -> Res<Policy> {
    let Some(class) = invoke::class_of(handler).filter(|class| invoke::has_public_method(class, "config")) else {
        return Ok(Policy::default());
    };
    let config = invoke::method(handler, "config", [])?;
    let what = format!("{}::config()", class.name().unwrap_or_default());
    let config = if config.is_array() { json::state(&config, &what)? } else { Default::default() };
    Ok(Policy::from_config(&config).map_err(|error| Error::Invalid(format!("{what}: {error}")))?)
}

/// A class's policy, or `None` if the class can't be loaded or asked here.
/// It may well exist where the worker runs, which asks again.
pub fn of_class(name: &str) -> Res<Option<Policy>> {
    if let Some(policy) = slots::slot(|known: &mut Known| known.0.get(name).cloned()) {
        return Ok(Some(policy));
    }
    let asked = invoke::find_class(name).and_then(|class| match class {
        Some(class) if invoke::has_public_method(class, "config") => of(&invoke::instantiate(class, [])?).map(Some),
        class => Ok(class.map(|_| Policy::default())),
    });
    let policy = match asked {
        Err(Fail::Pending) if !exception::pending_is_exit() => {
            exception::clear();
            None
        }
        other => other?,
    };
    slots::slot(|known: &mut Known| known.0.extend(policy.clone().map(|policy| (name.to_owned(), policy))));
    Ok(policy)
}

/// Makes a definition ready for dispatch.
pub fn plan(mut definition: Definition) -> Res<Arc<Plan>> {
    definition.resolve_policies(&mut of_class)?;
    Ok(Arc::new(Plan::checked(definition)?))
}
