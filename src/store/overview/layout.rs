//! Reading a table's definition into its columns and keys, in the terms in which the server describes them.

use itertools::Itertools;

pub struct Layout {
    pub columns: Vec<Column>,
    pub keys: Vec<Key>,
}

pub struct Column {
    pub name: String,
    /// What follows `ADD` or `MODIFY`.
    pub sql: String,
    pub kind: String,
    pub is_nullable: bool,
    pub counts_up: bool,
    pub default: Option<String>,
    /// What its collation must begin with, if it has one.
    pub collation: String,
}

pub struct Key {
    pub name: String,
    /// What follows `ADD`.
    pub sql: String,
    pub is_unique: bool,
    /// With commas and no spaces between them.
    pub columns: String,
}

impl Layout {
    pub fn parse(definition: &str) -> Self {
        let mut layout = Self { columns: Vec::new(), keys: Vec::new() };
        for item in items(definition) {
            match item.split_whitespace().collect_vec()[..] {
                ["PRIMARY", ..] => layout.keys.push(key("PRIMARY", item)),
                ["INDEX" | "UNIQUE", name, ..] => layout.keys.push(key(name, item)),
                [name, kind, ..] => {
                    layout.columns.push(column(name, kind, item));
                    if item.contains("PRIMARY KEY") {
                        layout.keys.push(key("PRIMARY", &format!("PRIMARY KEY ({name})")));
                    }
                }
                _ => {}
            }
        }
        layout
    }
}

/// Splits a definition at the commas that are outside brackets.
fn items(definition: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = definition.split(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    });
    parts.map(str::trim).collect()
}

fn key(name: &str, sql: &str) -> Key {
    let columns = sql.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
    Key { name: name.into(), sql: sql.into(), is_unique: !sql.starts_with("INDEX"), columns: columns.replace(' ', "") }
}

fn column(name: &str, kind: &str, sql: &str) -> Column {
    let word_after = |word| sql.split_whitespace().skip_while(|other| *other != word).nth(1);
    let sign = if sql.contains(" UNSIGNED") { " unsigned" } else { "" };
    // Any character set can hold what an ASCII column does.
    let any_collation = if sql.contains("CHARACTER SET ascii") { "" } else { "utf8mb4" };
    Column {
        name: name.into(),
        sql: sql.replace(" PRIMARY KEY", ""),
        kind: plain_type(&format!("{}{sign}", if kind == "BOOL" { "tinyint" } else { kind })),
        is_nullable: !sql.contains("NOT NULL") && !sql.contains("PRIMARY KEY"),
        counts_up: sql.contains("AUTO_INCREMENT"),
        default: word_after("DEFAULT").map(|value| value.trim_matches('\'').into()),
        collation: word_after("COLLATE").unwrap_or(any_collation).into(),
    }
}

/// A type in lower case, without the display width that MariaDB gives to integers and MySQL does not.
pub fn plain_type(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.split_once("int(").and_then(|(size, rest)| Some((size, rest.split_once(')')?.1))) {
        Some((size, sign)) => format!("{size}int{sign}"),
        None => kind,
    }
}
