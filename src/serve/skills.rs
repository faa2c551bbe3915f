//! The Skills extension (SEP-2640): each skill as a SKILL.md and its files, under `skill://NAME/`.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{self, ListSkillsResult, ResourceContents, SkillResource, SkillResources};

use super::live::{LiveLibrary, ServedSnapshot};
use crate::document::MIB;
use crate::exchange::bundle;
use crate::exchange::render::{conforming, skill_md};
use crate::library::files::Files;
use crate::library::hash;
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source, display_path};
use crate::skill::{self, Skill, markdown};

/// The official client follows 100 pages at most.
const PAGE: usize = 200;

/// The extension lets a host refuse a larger skill.
const ADVISED_FILES: usize = 512;
const ADVISED_BYTES: u64 = 16 * MIB;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// One skill's files, by their paths from its folder.
struct ServedFolder<'a> {
    name: &'a str,
    files: BTreeMap<String, Vec<u8>>,
    front_matter: serde_json::Value,
}

pub fn list(live: &LiveLibrary, cursor: Option<&str>) -> Result<ListSkillsResult> {
    let snapshot = live.snapshot();
    let last_listed = match cursor {
        Some(cursor) => Some(cursor.strip_prefix("after:").ok_or_else(|| Error::new("this is not a cursor of ours"))?),
        None => None,
    };
    let mut names = snapshot.public_names().after(last_listed);
    let page: Vec<_> = names.by_ref().take(PAGE).collect();
    let entry = |name: &&String| {
        let entry = ServedFolder::read(live, &snapshot, name).and_then(|folder| folder.entry());
        entry.inspect_err(|error| live.report(&[format!("{name} is left out of skills/list: {error}")])).ok()
    };
    let mut listing = ListSkillsResult::with_all_items(page.iter().filter_map(entry).collect());
    let has_more = names.next().is_some();
    listing.next_cursor = if has_more { page.last().map(|last| format!("after:{last}")) } else { None };
    Ok(listing)
}

pub fn get(live: &LiveLibrary, uri: &str) -> Result<model::Skill> {
    let (name, _) = split(uri).filter(|(_, path)| path == markdown::FILE_NAME).ok_or_else(|| unknown(uri))?;
    ServedFolder::read(live, &live.snapshot(), &name)?.entry()
}

pub fn read(live: &LiveLibrary, uri: &str) -> Result<ResourceContents> {
    let (name, path) = split(uri).ok_or_else(|| unknown(uri))?;
    let bytes = ServedFolder::read(live, &live.snapshot(), &name)?.files.remove(&path).ok_or_else(|| unknown(uri))?;
    let known_type = media_type(&path);
    Ok(match String::from_utf8(bytes) {
        Ok(text) => ResourceContents::text(text, uri).with_mime_type(known_type.unwrap_or("text/plain")),
        Err(binary) => ResourceContents::blob(base64::prelude::BASE64_STANDARD.encode(binary.as_bytes()), uri)
            .with_mime_type(known_type.unwrap_or("application/octet-stream")),
    })
}

fn media_type(path: &str) -> Option<&'static str> {
    Some(match Path::new(path).extension()?.to_str()?.to_lowercase().as_str() {
        "md" | "markdown" => "text/markdown",
        "html" | "htm" => "text/html",
        "css" => "text/css",
        "csv" => "text/csv",
        "js" | "mjs" | "cjs" => "text/javascript",
        "py" => "text/x-python",
        "json" => "application/json",
        "yaml" | "yml" => "application/yaml",
        "xml" | "xsd" => "application/xml",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        "gz" => "application/gzip",
        "docx" => "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "xlsx" => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "pptx" => "application/vnd.openxmlformats-officedocument.presentationml.presentation",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "ttf" => "font/ttf",
        "otf" => "font/otf",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        "mp3" => "audio/mpeg",
        "mp4" => "video/mp4",
        _ => return None,
    })
}

impl<'a> ServedFolder<'a> {
    fn read(live: &LiveLibrary, snapshot: &ServedSnapshot, name: &'a str) -> Result<Self> {
        let (skill, degraded) =
            snapshot.public_names().own_name(name).map(|own| snapshot.loader.current(own)).unwrap_or_default();
        live.report(&degraded);
        let mut skill = skill.ok_or_else(|| Error::new(format!("no skill named {} is served", quote(name))))?;
        let is_markdown = skill.folder().is_some();
        let mut files = BTreeMap::new();
        if is_markdown {
            // Its other files are read now, so the hash that covers them is checked now.
            skill = snapshot.loader.verify_again(&skill)?;
            files = companions(&skill, live)?;
        }
        let text = if is_markdown { conforming(&skill, name)? } else { skill_md(&skill, name) };
        let rendered = skill::read(Source::new(markdown::FILE_NAME, text.clone()), None).skill;
        let front_matter = serde_json::Value::from(rendered.and_then(|rendered| rendered.front_matter));
        files.insert(markdown::FILE_NAME.into(), text.into());
        Ok(Self { name, files, front_matter })
    }

    fn entry(self) -> Result<model::Skill> {
        let uri = |path: &str| format!("skill://{}", utf8_percent_encode(&format!("{}/{path}", self.name), RESERVED));
        let files = self.files.iter();
        let files = files.map(|(path, bytes)| SkillResource::new(uri(path), hash::of_bytes(bytes), bytes.len() as u64));
        let front_matter = serde_json::from_value(self.front_matter).map_err(|cause| Error::new(cause.to_string()))?;
        let entry = model::Skill::new(uri(markdown::FILE_NAME), front_matter, SkillResources::Files(files.collect()));
        entry.validate().map_err(|cause| Error::new(cause.to_string()))?;
        Ok(entry)
    }
}

/// The files beside a SKILL.md.
fn companions(skill: &Skill, live: &LiveLibrary) -> Result<BTreeMap<String, Vec<u8>>> {
    let file = &skill.document.source.path;
    let listed = Files::of(file)?;
    let mut warnings: Vec<_> = listed.warnings().iter().map(ToString::to_string).collect();
    if listed.paths().count() > ADVISED_FILES || listed.size() > ADVISED_BYTES {
        warnings.push(format!("{} has more than 512 files or 16 MiB, so a host may refuse it", skill.label()));
    }
    live.report(&warnings);
    let files = bundle::read(&listed)?;
    let others = files.into_iter().filter(|(path, _)| Some(path.as_os_str()) != file.file_name());
    Ok(others.map(|(path, file)| (display_path(&path), file.bytes)).collect())
}

/// The skill's name and the file's path. Both are only ever looked up, and never opened.
fn split(uri: &str) -> Option<(String, String)> {
    let decoded = percent_decode_str(uri.strip_prefix("skill://")?).decode_utf8().ok()?;
    decoded.split_once('/').map(|(name, path)| (name.into(), path.into()))
}

fn unknown(uri: &str) -> Error {
    Error::new(format!("nothing is served at {}", quote(uri))).hint("skills/list gives each skill's files")
}
