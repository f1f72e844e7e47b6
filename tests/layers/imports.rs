//! Works out which of the crate's files import which, from their text.

use std::collections::{BTreeMap, BTreeSet};

/// A path such as `store::tables::jobs`, split at its `::`.
pub type Path = Vec<String>;

/// Each module's code, without its comments and its tests.
pub struct Crate(pub BTreeMap<Path, String>);

const DEFINING: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];

fn child(module: &Path, name: &str) -> Path {
    module.iter().cloned().chain([name.to_owned()]).collect()
}

fn is_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The paths that a `use` tree such as `a::{b, c::d}` names.
fn expand(tree: &str) -> Vec<Path> {
    let split =
        |text: &str| text.split("::").filter_map(|part| part.split_whitespace().next()).map(Into::into).collect();
    let Some((prefix, rest)) = tree.split_once('{') else { return vec![split(tree)] };
    let (prefix, mut depth): (Path, i32) = (split(prefix), 0);
    let branches = rest[..rest.rfind('}').unwrap()].split(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    });
    let leaves = branches.flat_map(expand).filter(|leaf| !leaf.is_empty());
    leaves.map(|leaf| prefix.iter().cloned().chain(leaf.into_iter().filter(|part| part != "self")).collect()).collect()
}

/// The module's `use` statements, each with whether it is a re-export, and the rest of its code.
fn split_uses(code: &str) -> (Vec<(Path, bool)>, String) {
    let (mut uses, mut rest, mut lines) = (Vec::new(), String::new(), code.lines());
    while let Some(line) = lines.next() {
        match line.split_once("use ").filter(|(before, _)| ["", "pub", "pub(crate)"].contains(&before.trim())) {
            Some((before, tree)) => {
                let mut tree = tree.to_owned();
                while !tree.ends_with(';') {
                    tree += lines.next().unwrap();
                }
                let paths = expand(tree.trim_end_matches(';'));
                uses.extend(paths.into_iter().map(|path| (path, before.starts_with("pub"))));
            }
            None => rest.extend([line, "\n"]),
        }
    }
    (uses, rest)
}

impl Crate {
    fn defines(&self, module: &Path, name: &str) -> bool {
        let top_level = self.0[module].lines().filter(|line| !line.starts_with(' '));
        let words: Vec<_> = top_level.flat_map(|line| line.split(|letter| !is_name(letter))).collect();
        words.array_windows().any(|[keyword, word]| DEFINING.contains(keyword) && *word == name)
    }

    /// The module that holds what `path` names, as seen from `module`. Re-exports are followed to their source.
    fn resolve(&self, module: &Path, path: &[String]) -> Option<Path> {
        let Some((first, rest)) = path.split_first() else { return Some(module.clone()) };
        let child = child(module, first);
        match first.as_str() {
            "crate" => self.resolve(&Path::new(), rest),
            "super" => self.resolve(&module.split_last()?.1.to_vec(), rest),
            "self" | "*" => self.resolve(module, rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            _ if self.defines(module, first) => Some(module.clone()),
            _ => split_uses(&self.0[module]).0.iter().find_map(|(used, _)| match used.split_last()? {
                _ if !self.is_local(module, &used[0]) => None,
                (last, from) if last == "*" => self.resolve(module, from).filter(|source| self.defines(source, first)),
                (last, _) if last == first => self.resolve(module, &[used, rest].concat()),
                _ => None,
            }),
        }
    }

    /// Whether a path that starts with this name stays inside the crate.
    fn is_local(&self, module: &Path, name: &str) -> bool {
        ["crate", "super", "self"].contains(&name) || self.0.contains_key(&child(module, name))
    }

    /// The modules whose items this one's own code names. To re-export an item is not to depend on it.
    pub fn imports(&self, module: &Path) -> BTreeSet<Path> {
        let (uses, code) = split_uses(&self.0[module]);
        let written = code.split(|letter| !is_name(letter) && letter != ':').filter(|word| word.contains("::"));
        let used = uses.into_iter().filter(|(_, is_export)| !is_export).map(|(path, _)| path);
        let paths = used.chain(written.flat_map(expand));
        paths.filter_map(|path| self.resolve(module, &path)).filter(|other| other != module).collect()
    }

    /// Each circle of imports among the files and subfolders of one folder.
    pub fn circles(&self) -> BTreeSet<BTreeSet<String>> {
        let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for module in self.0.keys() {
            for other in self.imports(module) {
                let shared = module.iter().zip(&other).take_while(|(one, other)| one == other).count();
                let sibling = |path: &Path| match path.get(shared) {
                    Some(_) => path[..=shared].join("/"),
                    None => path.join("/") + "/mod.rs",
                };
                edges.entry(sibling(module)).or_default().insert(sibling(&other));
            }
        }
        let reach = |start: &String| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(node) = next.pop() {
                next.extend(edges.get(node).into_iter().flatten().filter(|to| seen.insert((*to).clone())));
            }
            seen
        };
        let circle =
            |node| reach(node).into_iter().filter(|other| reach(other).contains(node)).collect::<BTreeSet<_>>();
        edges.keys().map(circle).filter(|circle| !circle.is_empty()).collect()
    }
}
