//! The `{"mcpServers": …}` file that MCP hosts share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy};
use regex::Regex;
use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::document::{Document, MIB, Pointer, ProblemKind, Shape, Syntax, read_source};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};
use crate::skill::template;
use crate::text::built_in_pattern;

/// `${NAME}` and `${NAME:-default}`, and the `${env:NAME}` that editors use.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| built_in_pattern(r"\$\{(?:env:)?(?<name>[^}]+?)(?::-(?<default>[^}]*))?\}"));

static ENTRY: Shape<Entry> = Shape::new();

pub struct ListedServer {
    /// As it stands in `mcp__SERVER__NAME`.
    pub name: String,
    pub address: Address,
}

pub enum Address {
    Stdio { command: String, args: Vec<String>, env: Vec<(String, String)>, folder: Option<PathBuf> },
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue> },
}

/// Each host adds keys of its own, so unknown ones are passed over.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Entry {
    #[serde(rename = "type")]
    transport: Option<String>,
    command: Option<String>,
    args: Vec<Value>,
    env: IndexMap<String, Value>,
    cwd: Option<String>,
    url: Option<String>,
    headers: IndexMap<String, Value>,
    disabled: bool,
}

pub fn read(path: &Path) -> Result<Vec<ListedServer>> {
    let source = read_source(path, 16 * MIB)?;
    let document = Document::new(without_comments(path, source), Syntax::Json);
    let value = document.value()?;
    let key =
        if value.get("servers").is_some() && value.get("mcpServers").is_none() { "servers" } else { "mcpServers" };
    let list_at = Pointer::root().key(key);
    let Some(entries) = value[key].as_object() else {
        let hint = r#"write {"mcpServers": {"shop": {"command": "python3", "args": ["shop.py"]}}}"#;
        return Err(Error::new("this file has no map of `mcpServers`").hint(hint).at(document.locate(&list_at)));
    };
    let mut servers: Vec<ListedServer> = Vec::new();
    for (written_name, entry) in entries {
        let reader = EntryReader { document: &document, at: list_at.key(written_name) };
        let named =
            |error: Error| Error { message: format!("server {}: {}", quote(written_name), error.message), ..error };
        let Some(address) = reader.address(entry.clone()).map_err(named)? else { continue };
        let name = plain_name(written_name);
        if name.is_empty() || servers.iter().any(|server| server.name == name) {
            let error = Error::new("its name cannot tell its tools from those of the other servers")
                .hint("give it a name of its own, in ASCII letters, digits and hyphens");
            return Err(named(error.at(document.locate_key(&reader.at))));
        }
        servers.push(ListedServer { name, address });
    }
    if servers.is_empty() {
        let error = Error::new("this file lists no server that is enabled").hint("add one, with `command` or `url`");
        return Err(error.at(document.locate(&list_at)));
    }
    Ok(servers)
}

/// Editors allow comments and trailing commas in this file. They become spaces, so that every position stays.
fn without_comments(path: &Path, source: Arc<Source>) -> Arc<Source> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let Ok(parsed) = jsonc_parser::parse_to_ast(&source.text, &collect, &Default::default()) else {
        return Arc::clone(&source);
    };
    let mut blanks = Vec::new();
    let mut last_comma = None;
    for found in parsed.tokens.unwrap_or_default() {
        let span = found.range.start..found.range.end;
        match found.token {
            Token::CommentLine(_) | Token::CommentBlock(_) => blanks.push(span),
            Token::Comma => last_comma = Some(span),
            Token::CloseBrace | Token::CloseBracket => blanks.extend(last_comma.take()),
            _ => last_comma = None,
        }
    }
    let mut bytes = source.text.as_bytes().to_vec();
    for position in blanks.into_iter().flatten() {
        if bytes[position] != b'\n' {
            bytes[position] = b' ';
        }
    }
    Source::new(path, String::from_utf8_lossy(&bytes).into_owned())
}

/// Keeps only the characters that model providers allow in a tool's name. The result never has `__`, which separates
/// the server's name from the tool's.
fn plain_name(written: &str) -> String {
    let words = written.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

struct EntryReader<'a> {
    document: &'a Document,
    at: Pointer,
}

impl EntryReader<'_> {
    /// None if the server is disabled.
    fn address(&self, value: Value) -> Result<Option<Address>> {
        let entry = self.entry(value)?;
        if entry.disabled {
            return Ok(None);
        }
        if entry.transport.as_deref().is_some_and(|transport| matches!(transport, "sse" | "ws")) {
            let hint = "use the server's streamable HTTP address, which often ends in /mcp";
            return Err(self.refuse(&self.at.key("type"), "only stdio and streamable HTTP are supported", hint));
        }
        match (&entry.command, &entry.url) {
            (Some(command), None) => self.stdio(command, &entry).map(Some),
            (None, Some(url)) => self.http(url, &entry).map(Some),
            (Some(_), Some(_)) => Err(self.refuse(&self.at, "it has both `command` and `url`", "keep one of the two")),
            (None, None) => {
                let hint = "add `command` to start it, or `url` to reach it over HTTP";
                Err(self.refuse(&self.at, "it has neither `command` nor `url`", hint))
            }
        }
    }

    fn entry(&self, value: Value) -> Result<Entry> {
        let mut problems = Vec::new();
        let entry = ENTRY.read(value, self.document, &self.at, &mut problems);
        match problems.into_iter().find(|problem| problem.kind == ProblemKind::Schema) {
            Some(problem) => Err(problem.error),
            None => entry.ok_or_else(|| self.refuse(&self.at, "it cannot be read", "write it as a map")),
        }
    }

    fn stdio(&self, command: &str, entry: &Entry) -> Result<Address> {
        let command = self.expand(command, &self.at.key("command"))?;
        if command.trim().is_empty() {
            return Err(self.refuse(&self.at.key("command"), "`command` is empty", "name the program to start"));
        }
        let mut args = Vec::new();
        for (position, argument) in entry.args.iter().enumerate() {
            args.push(self.text(argument, &self.at.key("args").index(position))?);
        }
        let mut env = Vec::new();
        for (name, value) in &entry.env {
            env.push((name.clone(), self.text(value, &self.at.key("env").key(name))?));
        }
        let folder = entry.cwd.as_ref().map(|folder| self.expand(folder, &self.at.key("cwd"))).transpose()?;
        Ok(Address::Stdio { command, args, env, folder: folder.map(PathBuf::from) })
    }

    fn http(&self, url: &str, entry: &Entry) -> Result<Address> {
        let url_at = self.at.key("url");
        let url = match Url::parse(&self.expand(url, &url_at)?) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => {
                let hint = "write it like http://127.0.0.1:8000/mcp";
                return Err(self.refuse(&url_at, "`url` is not an HTTP address", hint));
            }
        };
        let mut headers = HashMap::new();
        for (name, value) in &entry.headers {
            let at = self.at.key("headers").key(name);
            let text = self.text(value, &at)?;
            let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(text)) else {
                let message = format!("the header {} cannot be sent", quote(name));
                let hint = "keep spaces out of its name, and line breaks out of its value";
                return Err(self.refuse(&at, &message, hint));
            };
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        Ok(Address::Http { url, headers })
    }

    /// A port is often written without quotes.
    fn text(&self, value: &Value, at: &Pointer) -> Result<String> {
        match value {
            Value::String(text) => self.expand(text, at),
            Value::Number(_) | Value::Bool(_) => Ok(template::as_text(value.clone())),
            _ => Err(self.refuse(at, &format!("{} must be text", quote(&at.to_string())), "put it in quotes")),
        }
    }

    fn expand(&self, text: &str, at: &Pointer) -> Result<String> {
        let mut expanded = String::new();
        let mut copied = 0;
        for found in VARIABLE.captures_iter(text) {
            let value = match (std::env::var(&found["name"]), found.name("default")) {
                (Ok(value), Some(default)) if value.is_empty() => default.as_str().to_string(),
                (Ok(value), _) => value,
                (Err(_), Some(default)) => default.as_str().to_string(),
                (Err(_), None) => {
                    let message = format!("the environment variable {} is not set", quote(&found["name"]));
                    return Err(self.refuse(at, &message, "set it, or give a default: ${NAME:-default}"));
                }
            };
            expanded += &text[copied..found.get_match().start()];
            expanded += &value;
            copied = found.get_match().end();
        }
        Ok(expanded + &text[copied..])
    }

    fn refuse(&self, at: &Pointer, message: &str, hint: &str) -> Error {
        Error::new(message).hint(hint).at(self.document.locate(at))
    }
}
