//! Holds the sources to the shape that `docs/architecture.md` describes.

use std::path::Path;

/// Each may import only those after it.
const LAYERS: [&str; 7] = ["php", "conversion", "worker", "client", "store", "engine", "model"];
/// Defined in `model`, and exported from the crate's root.
const MACROS: [&str; 2] = ["invalid", "refuse"];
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
            code: text.lines().filter(|line| !line.trim_start().starts_with("//")).collect(),
        }
    });
    let sources: Vec<_> = sources.collect();
    assert!(!sources.is_empty(), "{folder} has no sources");
    sources
}

/// What the code names at the crate's root, as `crate::a::b` and `crate::{a::b, c}` do.
fn root_names(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        names.push(rest);
        let mut depth = 0;
        for (at, letter) in rest.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => names.push(rest[at + 1..].trim_start()),
                _ => {}
            }
        }
    }
    let words = names.into_iter().filter_map(|name| name.split(|letter: char| !letter.is_alphanumeric()).next());
    words.filter(|word| !word.is_empty()).collect()
}

fn has_sql(source: &Source) -> bool {
    source.code.split(['"', '\'']).any(|text| SQL_OPENINGS.iter().any(|opening| text.starts_with(opening)))
}

fn assert_none(sources: impl IntoIterator<Item = Source>, is_at_fault: impl Fn(&Source) -> bool) {
    let paths: Vec<_> = sources.into_iter().filter(is_at_fault).map(|source| source.path).collect();
    assert!(paths.is_empty(), "{paths:#?}");
}

#[test]
fn imports_run_one_way() {
    assert_eq!(root_names("use crate::{a::{b, c}, d}; crate::e::f(g, h)"), ["a", "d", "e"]);
    for source in sources("src", "rs").iter().filter(|source| source.layer != "lib.rs") {
        let rank = LAYERS.iter().position(|layer| *layer == source.layer);
        let allowed = &LAYERS[rank.unwrap_or_else(|| panic!("{} is in no layer", source.path))..];
        for name in root_names(&source.code) {
            assert!(allowed.contains(&name) || MACROS.contains(&name), "{} imports {name}", source.path);
        }
    }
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
