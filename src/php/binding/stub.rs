//! Reads the little PHP that stubs are written in: one declaration per file, doc comments only, no `use`.

use anyhow::{Context, Result, bail};
use itertools::Itertools;

#[derive(Default)]
pub struct Stub {
    pub name: String,
    /// The keywords before the name, such as `final`. The last is `class`, `interface` or `enum`.
    pub keywords: Vec<String>,
    pub extends: Option<String>,
    pub implements: Vec<String>,
    pub methods: Vec<Method>,
    pub properties: Vec<(String, Type)>,
    /// An enum's cases, each with the source text of its value.
    pub cases: Vec<(String, String)>,
}

pub struct Method {
    pub name: String,
    pub is_static: bool,
    pub is_private: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Option<Type>,
}

pub struct Parameter {
    pub name: String,
    pub kind: Type,
    /// The source text of the default value.
    pub default: Option<String>,
    pub sensitive: bool,
}

/// A union of built-in types and at most one class.
#[derive(Default)]
pub struct Type {
    pub built_in: Vec<String>,
    pub class: Option<String>,
}

impl Type {
    pub fn allows(&self, built_in: &str) -> bool {
        self.built_in.iter().any(|name| name == built_in)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", self.class.iter().chain(&self.built_in).format("|"))
    }
}

pub fn parse(source: &str) -> Result<Stub> {
    let code = source.split("/**").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).join(" ");
    let (namespace, rest) =
        code.split_once("namespace ").and_then(|(_, rest)| rest.split_once(';')).context("no namespace")?;
    let (head, body) = rest.split_once('{').context("no body")?;
    let mut reader = Reader { namespace, stub: Stub::default() };
    reader.head(head)?;
    for member in body.split([';', '{', '}']).map(str::trim).filter(|member| !member.is_empty()) {
        reader.member(member).with_context(|| format!("{}: {member}", reader.stub.name))?;
    }
    Ok(reader.stub)
}

struct Reader<'a> {
    namespace: &'a str,
    stub: Stub,
}

impl Reader<'_> {
    fn head(&mut self, head: &str) -> Result<()> {
        let words = head.split([' ', '\n', '\t', ':', ',']).filter(|word| !word.is_empty()).collect_vec();
        let name =
            words.iter().position(|word| ["class", "interface", "enum"].contains(word)).context("no declaration")? + 1;
        let after = |keyword: &'static str| words.iter().skip_while(move |word| **word != keyword).skip(1);
        self.stub.keywords = words[..name].iter().map(ToString::to_string).collect();
        self.stub.name = self.resolve(words.get(name).context("no name")?);
        self.stub.extends = after("extends").next().map(|name| self.resolve(name));
        self.stub.implements = after("implements").map(|name| self.resolve(name)).collect();
        Ok(())
    }

    fn member(&mut self, member: &str) -> Result<()> {
        if let Some((modifiers, signature)) = member.split_once("function ") {
            let (name, rest) = signature.split_once('(').context("no parameters")?;
            let (parameters, returns) = rest.rsplit_once(')').context("no parameters")?;
            let parameters = parameters.split(',').map(str::trim).filter(|text| !text.is_empty());
            let method = Method {
                name: name.to_owned(),
                is_static: modifiers.contains("static"),
                is_private: modifiers.contains("private"),
                parameters: parameters.map(|text| self.parameter(text)).try_collect()?,
                returns: returns.strip_prefix(':').map(|text| self.kind(text)),
            };
            self.stub.methods.push(method);
        } else if let Some((name, value)) = member.strip_prefix("case ").and_then(|case| case.split_once('=')) {
            self.stub.cases.push((name.trim().to_owned(), value.trim().to_owned()));
        } else if let Some((kind, name)) =
            member.strip_prefix("public readonly ").and_then(|property| property.split_once('$'))
        {
            self.stub.properties.push((name.to_owned(), self.kind(kind)));
        } else {
            bail!("not a method, a case or a read-only property");
        }
        Ok(())
    }

    fn parameter(&self, text: &str) -> Result<Parameter> {
        let plain = text.strip_prefix("#[\\SensitiveParameter]");
        let (kind, rest) = plain.unwrap_or(text).split_once('$').context("a parameter has no name")?;
        let (name, default) = rest.split_once('=').map_or((rest, None), |(name, default)| (name, Some(default.trim())));
        // PHP evaluates a default outside any namespace.
        let default =
            default.map(
                |source| if source.contains("::") { format!("\\{}", self.resolve(source)) } else { source.to_owned() },
            );
        Ok(Parameter { name: name.trim().to_owned(), kind: self.kind(kind), default, sensitive: plain.is_some() })
    }

    fn kind(&self, text: &str) -> Type {
        let mut kind = Type::default();
        for part in text.trim().replace('?', "null|").split('|') {
            match part {
                "self" => kind.class = Some(self.stub.name.clone()),
                _ if part.starts_with(char::is_lowercase) => kind.built_in.push(part.to_owned()),
                _ => kind.class = Some(self.resolve(part)),
            }
        }
        kind
    }

    fn resolve(&self, name: &str) -> String {
        name.strip_prefix('\\').map_or_else(|| format!("{}\\{name}", self.namespace), str::to_owned)
    }
}
