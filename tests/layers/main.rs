//! Holds the sources to the shape that `docs/architecture.md` describes.

mod imports;

use std::collections::BTreeSet;
use std::path::Path;

use imports::Crate;

/// Each may import only those after it.
const LAYERS: [&str; 7] = ["php", "conversion", "worker", "client", "store", "engine", "model"];
const SQL_OPENINGS: [&str; 11] =
    ["SELECT ", "INSERT ", "REPLACE ", "UPDATE ", "DELETE ", "CREATE ", "ALTER ", "DROP ", "RENAME ", "SHOW ", "SET "];

struct Source {
    path: String,
    /// The first folder of its path.
    layer: String,
    /// Without its comment lines.
    code: String,
}

fn sources(folder: &str, ending: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| path.extension().is_some_and(|own| own == ending)).map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        let path = path.strip_prefix(&root).unwrap().to_str().unwrap();
        Source {
            path: format!("{folder}/{path}"),
            layer: path.split('/').next().unwrap().to_owned(),
            code: text
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .flat_map(|line| [line, "\n"])
                .collect(),
        }
    });
    let sources: Vec<_> = sources.collect();
    assert!(!sources.is_empty(), "{folder} has no sources");
    sources
}

/// `files` are paths below `src/`, each with its code.
fn crate_of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Crate {
    let modules = files.into_iter().map(|(path, code)| {
        let module = path.trim_end_matches(".rs").split('/').filter(|part| !["mod", "lib"].contains(part));
        (module.map(Into::into).collect(), code.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    });
    Crate(modules.collect())
}

fn this_crate() -> Crate {
    let sources = sources("src", "rs");
    let product = sources.iter().filter(|source| !source.path.contains("/tests/"));
    crate_of(product.map(|source| (source.path.trim_prefix("src/"), &*source.code)))
}

fn has_sql(source: &Source) -> bool {
    source.code.split(['"', '\'']).any(|text| SQL_OPENINGS.iter().any(|opening| text.starts_with(opening)))
}

fn assert_none(sources: impl IntoIterator<Item = Source>, is_at_fault: impl Fn(&Source) -> bool) {
    let paths: Vec<_> = sources.into_iter().filter(is_at_fault).map(|source| source.path).collect();
    assert!(paths.is_empty(), "{paths:#?}");
}

#[test]
fn imports_run_down_the_layers() {
    let modules = this_crate();
    let rank = |module: &[String]| LAYERS.iter().position(|layer| *layer == module[0]).expect("it is in a layer");
    for module in modules.0.keys().filter(|module| !module.is_empty()) {
        for other in modules.imports(module) {
            assert!(rank(&other) >= rank(module), "{module:?} imports {other:?}");
        }
    }
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let mut circles = this_crate().circles();
    // The files of the worker's loop still call each other. Imports into and out of `worker` are checked.
    circles.retain(|circle| !circle.iter().all(|member| member.starts_with("worker/")));
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn circles_are_found_through_re_exports_and_between_folders() {
    let circles = |b: &str, d: &str| {
        let files = [
            ("lib.rs", ""),
            ("x/mod.rs", "pub use self::a::*;\npub use b::B;"),
            ("x/a.rs", "use super::{\n    B,\n};\npub struct A;"),
            ("x/b.rs", b),
            ("y/mod.rs", ""),
            ("y/c.rs", "use crate::{x::{self, A}, y::d};"),
            ("y/d.rs", d),
        ];
        crate_of(files).circles().into_iter().map(Vec::from_iter).collect::<BTreeSet<_>>()
    };
    let one = |members: [&str; 2]| BTreeSet::from([members.map(String::from).to_vec()]);
    assert_eq!(circles("pub struct B;", ""), BTreeSet::new());
    assert_eq!(circles("pub struct B(crate::x::A);", ""), one(["x/a", "x/b"]));
    assert_eq!(circles("pub struct B(crate::y::d::D);", "pub struct D;"), one(["x", "y"]));
}

#[test]
fn only_the_php_layer_knows_php() {
    assert_none(sources("src", "rs"), |source| source.layer != "php" && source.code.contains("ext_php_rs"));
}

#[test]
fn all_sql_is_in_the_store() {
    let (store, others): (Vec<_>, Vec<_>) =
        sources("src", "rs").into_iter().partition(|source| source.layer == "store");
    assert!(store.iter().any(has_sql));
    assert_none(others, |source| has_sql(source) || source.code.contains("mysql::"));
    assert_none(sources("wp-plugin", "php"), has_sql);
}
