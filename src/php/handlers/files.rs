//! Finding the PHP files that hold a site's workflows and handlers.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::model::{Error, Result};
use crate::refuse;

/// A directory's PHP files in path order, without hidden files such as an editor's or macOS's.
pub fn php_files(directory: &str, recursive: bool) -> Result<Vec<PathBuf>> {
    if !Path::new(directory).is_dir() {
        refuse!("There is no folder at {directory}. Check the path.");
    }
    let depth = if recursive { usize::MAX } else { 1 };
    let walk = WalkDir::new(directory).follow_links(true).sort_by_file_name().max_depth(depth);
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_php = |path: &PathBuf| path.is_file() && path.extension().is_some_and(|ending| ending == "php");
    let paths = walk.into_iter().filter_entry(is_shown).map_ok(DirEntry::into_path).filter_ok(is_php);
    paths.try_collect().map_err(|error| Error::Refused(format!("Could not read {directory}: {error}")))
}

/// Whether a file declares a class of its own name. Other scripts, such as an `index.php` that exits, must not be run.
pub fn declares_class(path: &Path) -> bool {
    let (source, name) =
        (std::fs::read(path).unwrap_or_default(), path.file_stem().unwrap_or_default().to_string_lossy());
    String::from_utf8_lossy(&source)
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .array_windows()
        .any(|[keyword, word]| keyword == "class" && word == name)
}
