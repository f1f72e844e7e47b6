//! Registers classes at module startup. What it allocates lives as long as the process.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use ext_php_rs::ffi as zend;
use ext_php_rs::flags::DataType;
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, FunctionEntry, ZendType};

use super::stub::{self, Method, Stub, Type};
use super::{Class, Handler, call, ffi, object};

pub struct Registry {
    pub stubs: HashMap<&'static str, &'static Stub>,
    /// By the address of each method's argument list, which its copies in closures and subclasses share.
    pub methods: HashMap<usize, (&'static Stub, &'static Method, Handler)>,
}

pub static REGISTRY: OnceLock<Registry> = OnceLock::new();

/// A class must come after what it extends or implements.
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
    let mut functions =
        stub.methods.iter().map(|method| function(method, is("interface"))).collect::<Result<Vec<_>>>()?;
    functions.push(FunctionEntry::end());
    let parent = stub.extends.as_deref().map(known_class).transpose()?.unwrap_or(null_mut());
    // SAFETY: this is what INIT_CLASS_ENTRY does, at module startup, and all that it points to is leaked.
    let entry = unsafe {
        let mut template: ClassEntry = std::mem::zeroed();
        template.name = interned(&stub.name);
        template.info.internal.builtin_functions = functions.leak().as_ptr();
        if is("interface") {
            zend::zend_register_internal_interface(&mut template)
        } else {
            zend::zend_register_internal_class_ex(&mut template, parent)
        }
        .as_mut()
    };
    let entry = entry.context("PHP refused it")?;
    if is("final") {
        entry.ce_flags |= zend::ZEND_ACC_FINAL | zend::ZEND_ACC_NO_DYNAMIC_PROPERTIES;
        // A final class with no properties keeps what it knows in Rust.
        if stub.properties.is_empty() && stub.extends.is_none() {
            object::give_storage(entry);
        }
    }
    for interface in &stub.implements {
        // SAFETY: both are registered classes.
        unsafe { zend::zend_do_implement_interface(entry, known_class(interface)?) };
    }
    stub.properties.iter().try_for_each(|(name, kind)| declare_property(entry, name, kind))?;

    let handlers: HashMap<&str, Handler> = class
        .methods
        .iter()
        .copied()
        .flatten()
        .map(|(name, handler)| (name.trim_start_matches("r#"), *handler))
        .collect();
    for method in stub.methods.iter().filter(|_| !is("interface")) {
        let forbidden: Handler = |_| Ok(Zval::null());
        let handler = handlers.get(&*method.name).copied().or(method.is_private.then_some(forbidden));
        registry.methods.insert(
            finish_method(entry, method)?,
            (stub, method, handler.with_context(|| format!("{} has no function", method.name))?),
        );
    }
    Ok(())
}

fn register_enum(stub: &Stub) -> Result<()> {
    let is_text = stub.cases.first().is_some_and(|(_, value)| value.starts_with('\''));
    let backing = if is_text { zend::IS_STRING } else { zend::IS_LONG };
    // SAFETY: module startup; the enum has no methods of its own.
    let entry = unsafe { zend::zend_register_internal_enum(c_string(&stub.name)?, backing as u8, null()) };
    for (name, source) in &stub.cases {
        let mut value = ManuallyDrop::new(Zval::new());
        if is_text {
            value.set_interned_string(source.trim_matches('\''), true).ok().context("a bad case")?
        } else {
            value.set_long(source.parse::<i64>()?)
        }
        // SAFETY: the enum takes over the value, which is persistent.
        unsafe { zend::zend_enum_add_case(entry, interned(name), &mut *value) };
    }
    Ok(())
}

fn function(method: &Method, is_abstract: bool) -> Result<FunctionEntry> {
    let required = method.parameters.iter().filter(|parameter| parameter.default.is_none()).count();
    let returns = method.returns.as_ref().map(argument_type).transpose()?.unwrap_or(ZendType::empty(false, false));
    // The first entry describes the return, with the number of required arguments in place of a name.
    let mut arguments =
        vec![zend::zend_internal_arg_info { name: required as *const c_char, type_: returns, default_value: null() }];
    for parameter in &method.parameters {
        let default_value = parameter.default.as_deref().map(c_string).transpose()?.unwrap_or(null());
        arguments.push(zend::zend_internal_arg_info {
            name: c_string(&parameter.name)?,
            type_: argument_type(&parameter.kind)?,
            default_value,
        });
    }
    let mut entry = FunctionEntry::end();
    entry.fname = c_string(&method.name)?;
    entry.handler = if is_abstract { None } else { Some(call::enter) };
    entry.num_args = method.parameters.len() as u32;
    entry.arg_info = arguments.leak().as_ptr();
    entry.flags = if method.is_private { zend::ZEND_ACC_PRIVATE } else { zend::ZEND_ACC_PUBLIC };
    entry.flags |= if method.is_static { zend::ZEND_ACC_STATIC } else { 0 }
        | if is_abstract { zend::ZEND_ACC_ABSTRACT } else { 0 };
    Ok(entry)
}

/// Keeps passwords out of stack traces, and returns the key by which a call finds its handler.
fn finish_method(class: &mut ClassEntry, method: &Method) -> Result<usize> {
    // SAFETY: the table holds the class's functions, and the attribute's name is persistent.
    unsafe {
        let function =
            zend::zend_hash_str_find_ptr_lc(&class.function_table, method.name.as_ptr().cast(), method.name.len());
        let function = function.cast::<zend::zend_function>().as_mut().context("a method is missing")?;
        for (_, offset) in method.parameters.iter().zip(1..).filter(|(parameter, _)| parameter.sensitive) {
            ffi::zend_add_attribute(
                &mut function.common.attributes,
                interned("SensitiveParameter"),
                0,
                ffi::ATTRIBUTE_PERSISTENT,
                offset,
                0,
            );
        }
        Ok(function.common.arg_info as usize)
    }
}

fn declare_property(class: &mut ClassEntry, name: &str, kind: &Type) -> Result<()> {
    let mut declared = ZendType { ptr: null_mut(), type_mask: mask(kind)? };
    if let Some(class) = &kind.class {
        declared = ZendType { ptr: interned(class).cast(), type_mask: declared.type_mask | zend::_ZEND_TYPE_NAME_BIT };
    }
    let flags = (zend::ZEND_ACC_PUBLIC | READ_ONLY) as i32;
    // SAFETY: module startup; a zeroed value is `UNDEF`, which leaves the property uninitialized.
    unsafe {
        ffi::zend_declare_typed_property(class, interned(name), &mut std::mem::zeroed(), flags, null_mut(), declared)
    };
    Ok(())
}

/// `ZEND_ACC_READONLY`.
const READ_ONLY: u32 = 1 << 7;

fn argument_type(kind: &Type) -> Result<ZendType> {
    let named =
        kind.class.clone().map(|class| ZendType::empty_from_type(DataType::object(class.leak()), false, false, false));
    let base = named.flatten().unwrap_or(ZendType::empty(false, false));
    Ok(ZendType { type_mask: base.type_mask | mask(kind)?, ..base })
}

pub fn mask(kind: &Type) -> Result<u32> {
    kind.built_in.iter().try_fold(0, |mask, name| {
        Ok(mask
            | match name.as_str() {
                "null" => 1 << zend::IS_NULL,
                "bool" => zend::MAY_BE_BOOL,
                "int" => 1 << zend::IS_LONG,
                "float" => 1 << zend::IS_DOUBLE,
                "string" => 1 << zend::IS_STRING,
                "array" => 1 << zend::IS_ARRAY,
                "object" => 1 << zend::IS_OBJECT,
                "callable" => 1 << zend::IS_CALLABLE,
                "iterable" => zend::_ZEND_TYPE_ITERABLE_BIT,
                "void" => 1 << zend::IS_VOID,
                "mixed" => zend::MAY_BE_ANY,
                other => bail!("unknown type {other}"),
            })
    })
}

/// No request is running yet, so the class is looked up where the compiler keeps it.
fn known_class(name: &str) -> Result<*mut ClassEntry> {
    // SAFETY: the class table exists from before any module starts.
    let class = unsafe {
        zend::zend_hash_str_find_ptr_lc(
            (*zend::ext_php_rs_compiler_globals()).class_table,
            name.as_ptr().cast(),
            name.len(),
        )
    };
    ensure!(!class.is_null(), "{name} is not registered");
    Ok(class.cast())
}

fn interned(text: &str) -> *mut ZendStr {
    ZendStr::new_interned(text, true).into_raw()
}

fn c_string(text: &str) -> Result<*const c_char> {
    Ok(CString::new(text)?.into_raw())
}
