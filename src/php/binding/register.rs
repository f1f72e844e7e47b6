//! Registers classes at module startup. What it allocates lives as long as the process.

use std::cell::Cell;
use std::collections::HashMap;
use std::iter::once;
use std::ptr::null_mut;

use anyhow::{Context, Result, anyhow, ensure};
use ext_php_rs::args::Arg;
use ext_php_rs::builders::{ClassBuilder, EnumBuilder, FunctionBuilder};
use ext_php_rs::enum_::{Discriminant, EnumCase};
use ext_php_rs::ffi as zend;
use ext_php_rs::flags::{ClassFlags, DataType, MethodFlags};
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ZendType};

use super::class::{Class, Handler};
use super::registry::{REGISTRY, Registry};
use super::stub::{self, Method, Stub, Type};
use super::type_mask::mask;
use super::{entry, object};

/// Registers the classes in order. A class must come after what it extends or implements.
pub fn register(classes: &[Class]) -> Result<()> {
    let mut registry = Registry { stubs: HashMap::new(), methods: HashMap::new() };
    for class in classes {
        let stub: &'static Stub = Box::leak(Box::new(stub::parse(class.stub)?));
        register_class(class, stub, &mut registry).with_context(|| format!("Could not register {}", stub.name))?;
        registry.stubs.insert(&stub.name, stub);
    }
    ensure!(REGISTRY.set(registry).is_ok(), "The extension is loaded twice.");
    Ok(())
}

fn register_class(class: &Class, stub: &'static Stub, registry: &mut Registry) -> Result<()> {
    let is = |keyword: &str| stub.keywords.iter().any(|word| word == keyword);
    if is("enum") {
        return register_enum(stub);
    }
    let mut builder = ClassBuilder::new(&stub.name)
        .flags(if is("interface") { ClassFlags::Interface } else { ClassFlags::empty() })
        // PHP points into these argument lists for the life of the process.
        .registration(|_, arguments| std::mem::forget(arguments));
    if let Some(parent) = &stub.extends {
        // The builder takes the parent from a plain function, which can't capture it.
        thread_local!(static PARENT: Cell<Option<&'static ClassEntry>> = const { Cell::new(None) });
        PARENT.set(Some(known_class(parent)?));
        builder = builder.extends((|| PARENT.get().expect("the parent was set above"), parent));
    }
    for method in &stub.methods {
        let visibility = if method.is_private { MethodFlags::Private } else { MethodFlags::Public };
        let flags = if method.is_static { visibility | MethodFlags::Static } else { visibility };
        builder = builder.method(function(method, is("interface")), flags);
    }
    builder.register().map_err(|error| anyhow!("{error}"))?;
    let entry = known_class(&stub.name)?;
    if is("final") {
        entry.ce_flags |= zend::ZEND_ACC_FINAL | zend::ZEND_ACC_NO_DYNAMIC_PROPERTIES;
        // A final class with no properties keeps its data in a Rust value.
        if stub.properties.is_empty() && stub.extends.is_none() {
            object::give_storage(entry);
        }
    }
    stub.properties.iter().try_for_each(|(name, kind)| declare_property(entry, name, kind))?;

    let handlers: HashMap<&str, Handler> = class
        .methods
        .iter()
        .copied()
        .flatten()
        .map(|(name, handler)| (name.trim_start_matches("r#"), *handler))
        .collect();
    for method in &stub.methods {
        let key = complete_types(entry, method)?;
        let forbidden: Handler = |_| Ok(Zval::null());
        match handlers.get(&*method.name).copied().or(method.is_private.then_some(forbidden)) {
            Some(handler) => drop(registry.methods.insert(key, (stub, method, handler))),
            None => ensure!(is("interface"), "{} has no function", method.name),
        }
    }
    // Interfaces come last, since PHP compares the methods' types with the interface's.
    for interface in &stub.implements {
        // SAFETY: both are registered classes.
        unsafe { zend::zend_do_implement_interface(entry, known_class(interface)?) };
    }
    Ok(())
}

fn register_enum(stub: &'static Stub) -> Result<()> {
    let mut builder = EnumBuilder::new(&stub.name).registration(|_, _| {});
    for (name, source) in &stub.cases {
        let value = source.parse().map_or(Discriminant::String(source.trim_matches('\'')), Discriminant::Int);
        builder = builder.case(Box::leak(Box::new(EnumCase { name, discriminant: Some(value), docs: &[] })));
    }
    builder.register().map_err(|error| anyhow!("{error}"))
}

/// Declares each type as its class alone, or as `null` if it has none. `complete_types` adds the rest.
fn function(method: &'static Method, is_abstract: bool) -> FunctionBuilder<'static> {
    let class_of = |kind: &'static Type| kind.class.as_deref().map_or(DataType::Null, DataType::object);
    let mut builder = match is_abstract {
        true => FunctionBuilder::new_abstract(&method.name),
        false => FunctionBuilder::new(&method.name, entry::enter),
    };
    if let Some(returns) = &method.returns {
        builder = builder.returns(class_of(returns), false, false);
    }
    for parameter in &method.parameters {
        let argument =
            parameter.default.iter().fold(Arg::new(&parameter.name, class_of(&parameter.kind)), Arg::default);
        builder = builder.arg(if parameter.sensitive { argument.sensitive() } else { argument });
    }
    builder.required_args(method.parameters.iter().filter(|parameter| parameter.default.is_none()).count())
}

/// Sets the built-in types of a registered method, since the builder's unions can't hold a class or `callable`.
/// Returns the key by which a call finds its handler.
fn complete_types(class: &mut ClassEntry, method: &Method) -> Result<usize> {
    let kinds = once(method.returns.as_ref()).chain(method.parameters.iter().map(|parameter| Some(&parameter.kind)));
    // SAFETY: the table holds the class's functions. Each has one entry for each parameter, and before them one for
    // its return. No request runs yet, so nothing else reads them.
    unsafe {
        let function =
            zend::zend_hash_str_find_ptr_lc(&class.function_table, method.name.as_ptr().cast(), method.name.len());
        let arguments = function.cast::<zend::zend_function>().as_ref().context("a method is missing")?.common.arg_info;
        for (index, kind) in (-1..).zip(kinds) {
            if let Some(kind) = kind {
                let declared = &mut (*arguments.offset(index)).type_.type_mask;
                *declared = *declared & !(1 << zend::IS_NULL) | mask(kind)?;
            }
        }
        Ok(arguments as usize)
    }
}

/// Declares a typed read-only property, which the builder can't do.
fn declare_property(class: &mut ClassEntry, name: &str, kind: &Type) -> Result<()> {
    let mut declared = ZendType { ptr: null_mut(), type_mask: mask(kind)? };
    if let Some(class) = &kind.class {
        declared = ZendType { ptr: interned(class).cast(), type_mask: declared.type_mask | zend::_ZEND_TYPE_NAME_BIT };
    }
    let flags = (zend::ZEND_ACC_PUBLIC | READ_ONLY) as i32;
    // SAFETY: module startup; a zeroed value is `UNDEF`, which leaves the property uninitialized.
    unsafe {
        zend::zend_declare_typed_property(class, interned(name), &mut std::mem::zeroed(), flags, null_mut(), declared)
    };
    Ok(())
}

/// `ZEND_ACC_READONLY`.
const READ_ONLY: u32 = 1 << 7;

/// Finds a registered class in the compiler's class table, since no request is running yet.
fn known_class(name: &str) -> Result<&'static mut ClassEntry> {
    // SAFETY: the class table exists from before any module starts, and a native class lives as long as the process.
    let class = unsafe {
        zend::zend_hash_str_find_ptr_lc(
            (*zend::ext_php_rs_compiler_globals()).class_table,
            name.as_ptr().cast(),
            name.len(),
        )
        .cast::<ClassEntry>()
        .as_mut()
    };
    class.with_context(|| format!("{name} is not registered"))
}

fn interned(text: &str) -> *mut ZendStr {
    ZendStr::new_interned(text, true).into_raw()
}
