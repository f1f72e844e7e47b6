//! A stub's built-in types as the bits that PHP keeps for them.

use anyhow::{Result, bail};
use ext_php_rs::ffi as zend;

use super::stub::Type;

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
