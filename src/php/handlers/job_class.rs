//! Job objects as payloads, and back. A payload is plain data, and nothing passes through `unserialize`.

use std::collections::HashMap;
use std::rc::Rc;

use ext_php_rs::types::{ZendHashTable, Zval};
use ext_php_rs::zend::ClassEntry;

use crate::invalid;
use crate::model::{Error, Policy, limits::DATA_NESTING};
use crate::php::request::slots;
use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::{invoke, json};

pub const CONTRACT: &str = "Queuety\\Contracts\\Job";

/// Public properties that say how to run the job, each with the key that `config()` has for it.
const OPTIONS: [(&str, &str); 7] = [
    ("tries", "max_attempts"),
    ("timeout", "timeout"),
    ("backoff", "backoff"),
    ("group", "group"),
    ("concurrency_group", "concurrency_group"),
    ("concurrency_limit", "concurrency_limit"),
    ("cost_units", "cost_units"),
];

/// What Reflection says of a job class, asked once.
pub struct Shape {
    reflection: Zval,
    fields: Vec<Field>,
    options: Vec<(&'static str, &'static str)>,
    /// A required constructor argument that no property keeps, so that the job can't be stored.
    lost: Option<String>,
    /// An optional constructor argument that no property keeps, which is a problem only if it was given.
    unkept: Option<String>,
}

struct Field {
    name: String,
    /// The property's key among the object's mangled properties.
    key: String,
    /// The backed enum that the property is typed as, if any.
    enumeration: Option<String>,
    is_argument: bool,
}

#[derive(Default)]
struct Shapes(HashMap<usize, Rc<Shape>>);

fn ask(object: &Zval, method: &str) -> Res<Zval> {
    invoke::method(object, method, [])
}

fn name_of(reflection: &Zval) -> Res<String> {
    Ok(ask(reflection, "getName")?.string().unwrap_or_default())
}

fn enumeration(typed: &Zval) -> Res<Option<String>> {
    let kind = ask(typed, "getType")?;
    if !invoke::is_a(&kind, "ReflectionNamedType") || ask(&kind, "isBuiltin")?.is_true() {
        return Ok(None);
    }
    let name = name_of(&kind)?;
    Ok(invoke::find_class(&name)?.filter(|class| invoke::implements(class, "BackedEnum")).map(|_| name))
}

pub fn shape(class: &ClassEntry) -> Res<Rc<Shape>> {
    let address = std::ptr::from_ref(class) as usize;
    if let Some(shape) = slots::lasting_slot(|shapes: &mut Shapes| shapes.0.get(&address).cloned()) {
        return Ok(shape);
    }
    let shape = Rc::new(Shape::of(class)?);
    drop(slots::lasting_slot(|shapes: &mut Shapes| shapes.0.insert(address, shape.clone())));
    Ok(shape)
}

impl Shape {
    fn of(class: &ClassEntry) -> Res<Self> {
        let reflection = invoke::reflection_of(class)?;
        if ask(&reflection, "isAnonymous")?.is_true() {
            invalid!("An anonymous class can't be dispatched, since no worker could find it.");
        }
        let constructor = ask(&reflection, "getConstructor")?;
        let parameters = if constructor.is_null() { Zval::new_array() } else { ask(&constructor, "getParameters")? };
        if !constructor.is_null() && ask(&constructor, "isVariadic")?.is_true() {
            invalid!(
                "{} can't be dispatched: its constructor is variadic. Have it take an array.",
                name_of(&reflection)?
            );
        }
        let mut parameters = invoke::values(&parameters)
            .map(|parameter| Ok((name_of(parameter)?, parameter)))
            .collect::<Res<HashMap<_, _>>>()?;
        let (mut fields, mut options) = (Vec::new(), Vec::new());
        for property in invoke::values(&ask(&reflection, "getProperties")?) {
            let (name, is) = (name_of(property)?, |test: &str| ask(property, test).map(|answer| answer.is_true()));
            if is("isStatic")? {
                continue;
            }
            let (parameter, is_public) = (parameters.remove(&name), is("isPublic")?);
            let option = OPTIONS.iter().find(|(property, _)| is_public && *property == name);
            options.extend(option);
            let key = match () {
                _ if is_public => name.clone(),
                _ if is("isPrivate")? => format!("\0{}\0{name}", name_of(&ask(property, "getDeclaringClass")?)?),
                _ => format!("\0*\0{name}"),
            };
            // Other read-only properties are left out, since the constructor sets them again.
            if parameter.is_some() || (is_public && !is("isReadOnly")?) {
                fields.push(Field {
                    name,
                    key,
                    enumeration: enumeration(parameter.unwrap_or(property))?,
                    is_argument: parameter.is_some(),
                });
            }
        }
        let (mut lost, mut unkept) = (None, None);
        for (name, parameter) in parameters {
            if ask(parameter, "isOptional")?.is_true() {
                unkept = Some(name);
            } else {
                lost = Some(name);
            }
        }
        Ok(Self { reflection, fields, options, lost, unkept })
    }

    /// A job object's payload: its public properties, and whatever else its constructor needs.
    pub fn payload(&self, job: &Zval) -> Res<Zval> {
        let class = || name_of(&self.reflection).unwrap_or_default();
        let refuse = |name: &String| -> Res<()> {
            invalid!(
                "{} can't be dispatched: its constructor's ${name} is not kept in a property of that name, so it can't be stored.",
                class()
            )
        };
        self.lost.iter().try_for_each(refuse)?;
        let properties = invoke::function("get_mangled_object_vars", [job.shallow_clone()])?;
        let defaults = self.defaults()?;
        let mut payload = ZendHashTable::new();
        for field in &self.fields {
            let Some(value) = invoke::member(&properties, &field.key) else { continue };
            let is_option = !field.is_argument && self.options.iter().any(|(name, _)| *name == field.name);
            if is_option && invoke::member(&defaults, &field.name).is_some_and(|default| default.is_identical(value)) {
                continue;
            }
            if field.enumeration.is_none() && !is_plain(value, DATA_NESTING) {
                invalid!(
                    "{}::${} can't be stored: a job may hold only scalars, arrays of them, null and backed enums.",
                    class(),
                    field.name
                );
            }
            payload.insert(field.name.as_str(), value.shallow_clone())?;
        }
        let payload = invoke::value(payload);
        if let Some(name) = &self.unkept {
            let alike = invoke::evaluate(c"static fn ($one, $other) => $one == $other")?;
            if !invoke::callable(&alike, [job.shallow_clone(), self.restore(&payload)?])?.is_true() {
                refuse(name)?;
            }
        }
        Ok(payload)
    }

    fn defaults(&self) -> Res<Zval> {
        if self.options.is_empty() { Ok(Zval::null()) } else { ask(&self.reflection, "getDefaultProperties") }
    }

    pub fn restore(&self, payload: &Zval) -> Res<Zval> {
        let (mut arguments, mut later) = (ZendHashTable::new(), Vec::new());
        for field in &self.fields {
            let Some(stored) = invoke::member(payload, &field.name) else { continue };
            let value = match field.enumeration.as_ref().filter(|_| !stored.is_null()) {
                Some(class) => invoke::function(&format!("{class}::from"), [stored.shallow_clone()])?,
                None => stored.shallow_clone(),
            };
            if field.is_argument {
                arguments.insert(field.name.as_str(), value)?
            } else {
                later.push((&field.name, value))
            }
        }
        let mut job = invoke::method(&self.reflection, "newInstanceArgs", [invoke::value(arguments)])?;
        for (name, value) in later {
            job.object_mut().ok_or(Fail::Pending)?.set_property(name, value)?;
        }
        invoke::checked(job)
    }

    pub fn policy(&self, job: &Zval) -> Res<Policy> {
        if self.options.is_empty() {
            return Ok(Policy::default());
        }
        let options = self.options.iter().map(|(property, key)| Ok((*key, invoke::property(job, property)?)));
        let config = json::state(&invoke::value(options.collect::<Res<Vec<_>>>()?), "A job's options")?;
        Ok(Policy::from_config(&config)
            .map_err(|error| Error::Invalid(format!("{}: {error}", name_of(&self.reflection).unwrap_or_default())))?)
    }
}

/// Whether a value comes back from JSON unchanged. An enum inside an array would come back as its backing value.
fn is_plain(value: &Zval, levels: i64) -> bool {
    !value.is_object()
        && !value.is_resource()
        && (levels == 0 || invoke::values(value).all(|inner| is_plain(inner, levels - 1)))
}
