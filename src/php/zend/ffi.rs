//! The parts of the Zend API that ext-php-rs does not bind. They are the same from PHP 8.2 to 8.5.

use std::ffi::{c_char, c_int};

use ext_php_rs::ffi::{HashTable, zend_class_entry, zend_object, zval};

pub const JSON_OBJECT_AS_ARRAY: i64 = 1;
pub const PROP_PURPOSE_JSON: c_int = 4;
pub const GC_IMMUTABLE: u32 = 1 << 6;

unsafe extern "C" {
    pub fn convert_to_object(value: *mut zval);
    pub fn object_init_ex(into: *mut zval, class: *mut zend_class_entry) -> c_int;
    pub fn php_json_decode_ex(into: *mut zval, json: *const c_char, length: usize, options: i64, depth: i64) -> c_int;
    pub fn zend_enum_get_case_cstr(class: *mut zend_class_entry, name: *const c_char) -> *mut zend_object;
    pub fn zend_get_constant_str(name: *const c_char, length: usize) -> *mut zval;
    pub fn zend_get_properties_for(object: *mut zval, purpose: c_int) -> *mut HashTable;
    pub fn zend_memory_peak_usage(real: bool) -> usize;
    pub fn zend_memory_usage(real: bool) -> usize;
    pub fn zend_throw_unwind_exit();
    pub fn zend_update_property(
        scope: *mut zend_class_entry,
        object: *mut zend_object,
        name: *const c_char,
        length: usize,
        value: *mut zval,
    );
    pub fn zend_verify_scalar_type_hint(mask: u32, value: *mut zval, strict: bool, internal: bool) -> bool;
    pub fn zend_zval_type_name(value: *const zval) -> *const c_char;
}
