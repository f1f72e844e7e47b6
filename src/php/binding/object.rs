//! PHP objects with a Rust value behind them.

use std::any::Any;
use std::cell::RefCell;
use std::mem::offset_of;
use std::sync::OnceLock;

use ext_php_rs::ffi as zend;
use ext_php_rs::types::{ZendObject, Zval};
use ext_php_rs::zend::ClassEntry;

use crate::php::zend::fail::{Fail, Res};
use crate::php::zend::invoke;

pub trait Data: Any {
    fn duplicate(&self) -> Box<dyn Data>;
}

impl<T: Any + Clone> Data for T {
    fn duplicate(&self) -> Box<dyn Data> {
        Box::new(self.clone())
    }
}

/// The memory layout of a native object. PHP's object goes last, since its properties follow it in memory.
#[repr(C)]
struct Stored {
    data: RefCell<Option<Box<dyn Data>>>,
    object: ZendObject,
}

struct Handlers(zend::zend_object_handlers);
// SAFETY: it holds an offset and function pointers, and never changes.
unsafe impl Sync for Handlers {}
// SAFETY: it holds an offset and function pointers, none of which belongs to one thread.
unsafe impl Send for Handlers {}

fn handlers() -> &'static zend::zend_object_handlers {
    static HANDLERS: OnceLock<Handlers> = OnceLock::new();
    let make = || {
        // SAFETY: PHP's standard handlers are a constant.
        let standard = unsafe { zend::std_object_handlers };
        Handlers(zend::zend_object_handlers {
            offset: offset_of!(Stored, object) as _,
            free_obj: Some(free),
            clone_obj: Some(clone),
            ..standard
        })
    };
    &HANDLERS.get_or_init(make).0
}

pub fn give_storage(class: &mut ClassEntry) {
    class.__bindgen_anon_2.create_object = Some(create);
    class.ce_flags |= zend::ZEND_ACC_NOT_SERIALIZABLE;
}

unsafe extern "C" fn create(class: *mut ClassEntry) -> *mut ZendObject {
    // SAFETY: the usual steps of a `create_object` handler, on memory that PHP frees by the handlers' offset.
    unsafe {
        let stored = zend::ext_php_rs_zend_object_alloc(size_of::<Stored>(), class).cast::<Stored>();
        (&raw mut (*stored).data).write(RefCell::new(None));
        let object = &raw mut (*stored).object;
        zend::zend_object_std_init(object, class);
        (*object).handlers = handlers();
        object
    }
}

type Slot = RefCell<Option<Box<dyn Data>>>;

/// The slot of Rust data that lies before an object.
/// `object` must be PHP's own pointer: through one made from a reference to the object, the compiler may drop writes.
unsafe fn slot_at<'a>(object: *mut ZendObject) -> Option<&'a Slot> {
    // SAFETY: the caller passes a live object. Only `create` gives one these handlers, so it lies inside a `Stored`.
    unsafe {
        std::ptr::eq((*object).handlers, handlers()).then(|| &*object.byte_sub(offset_of!(Stored, object)).cast())
    }
}

fn slot(value: &Zval) -> Option<&Slot> {
    // SAFETY: a value of this type holds a live object.
    value.is_object().then(|| unsafe { slot_at(value.value.obj) }).flatten()
}

unsafe extern "C" fn free(object: *mut ZendObject) {
    // SAFETY: PHP passes a live object, once.
    unsafe {
        empty(slot_at(object));
        zend::zend_object_std_dtor(object);
    }
}

unsafe extern "C" fn clone(original: *mut ZendObject) -> *mut ZendObject {
    // SAFETY: PHP passes a live object, and `create` returns one.
    unsafe {
        let copy = create((*original).ce);
        if let Some((from, to)) = slot_at(original).and_then(|slot| slot.try_borrow().ok()).zip(slot_at(copy)) {
            to.replace(from.as_deref().map(Data::duplicate));
        }
        copy
    }
}

/// Drops the Rust value behind an object.
pub fn spoil(value: &Zval) {
    empty(slot(value));
}

fn empty(slot: Option<&Slot>) {
    drop(slot.and_then(|slot| slot.try_borrow_mut().ok()?.take()));
}

pub fn unusable() -> Fail {
    Fail::Throw("Error", "This object was not made by Queuety, or is in use.".into())
}

pub fn set_data(value: &Zval, data: impl Data) -> Res<()> {
    *slot(value).and_then(|slot| slot.try_borrow_mut().ok()).ok_or_else(unusable)? = Some(Box::new(data));
    Ok(())
}

pub fn with_data<T: Data, R>(value: &Zval, work: impl FnOnce(&mut T) -> Res<R>) -> Res<R> {
    let mut data = slot(value).and_then(|slot| slot.try_borrow_mut().ok()).ok_or_else(unusable)?;
    work(data.as_deref_mut().and_then(|data| (data as &mut dyn Any).downcast_mut()).ok_or_else(unusable)?)
}

pub fn data_of<T: Data + Clone>(value: &Zval) -> Res<T> {
    with_data(value, |data: &mut T| Ok(data.clone()))
}

/// An object of a native class, with `data` behind it.
pub fn new_object(class: &str, data: impl Data) -> Res<Zval> {
    let value = invoke::blank_object(invoke::class(class)?)?;
    set_data(&value, data).map(|()| value)
}
