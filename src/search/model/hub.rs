//! Hugging Face: its server, and the cache and variables that its own tools use.

use std::env;
use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use serde::Deserialize;

use crate::http::root_cause;
use crate::library::mode::Mode;
use crate::library::write::{Durability, atomically, create_parent, replace_file};
use crate::report::phrase::quote;
use crate::report::{Error, Result};

pub type Failure = Box<dyn std::error::Error>;

const PATIENCE: Duration = Duration::from_secs(30);
const COMMIT_DIGITS: usize = 40;

/// A model at a branch, a tag or a commit.
pub struct HubRepository {
    name: String,
    revision: String,
    /// Its folder in the cache.
    home: PathBuf,
}

impl HubRepository {
    /// From `owner/model` or `owner/model@revision`.
    pub fn named(typed: &str) -> Result<Self> {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (name, revision) = typed.split_once('@').unwrap_or((typed, "main"));
        if !name.split_once('/').is_some_and(|(owner, model)| [owner, model, revision].into_iter().all(is_word)) {
            let message = format!("the model {} is neither a folder nor a name on Hugging Face", quote(typed));
            return Err(Error::new(message).hint(
                "give a folder from the library's root, or a whole name such as sentence-transformers/all-MiniLM-L6-v2",
            ));
        }
        let home = cache_folder()?.join(format!("models--{}", name.replace('/', "--")));
        Ok(Self { name: name.into(), revision: revision.into(), home })
    }

    pub fn cached(&self) -> Option<ModelSnapshot<'_>> {
        let commit =
            if self.is_pinned() { self.revision.clone() } else { fs::read_to_string(self.reference()).ok()? };
        Some(ModelSnapshot { repository: self, commit: commit.trim().into() })
    }

    pub fn remember(&self, snapshot: &ModelSnapshot) -> Result<()> {
        if self.is_pinned() { Ok(()) } else { replace_file(&self.reference(), snapshot.commit.as_bytes()) }
    }

    fn is_pinned(&self) -> bool {
        self.revision.len() == COMMIT_DIGITS && is_hash(&self.revision)
    }

    fn reference(&self) -> PathBuf {
        self.home.join("refs").join(&self.revision)
    }
}

/// The cache's files of one commit.
pub struct ModelSnapshot<'a> {
    repository: &'a HubRepository,
    commit: String,
}

impl ModelSnapshot<'_> {
    pub fn folder(&self) -> PathBuf {
        self.repository.home.join("snapshots").join(&self.commit)
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder().join(file).is_file()
    }

    /// Whether the cache has the file, or a note that the commit has none.
    pub fn knows(&self, file: &str) -> bool {
        self.has(file) || self.note_of_absence(file).is_file()
    }

    fn note_of_absence(&self, file: &str) -> PathBuf {
        self.repository.home.join(".no_exist").join(&self.commit).join(file)
    }

    /// The file appears whole or not at all.
    pub fn store(&self, name: &str, content: impl Read, size: Option<u64>) -> Result<(), Failure> {
        let target = self.folder().join(name);
        create_parent(&target)?;
        let bar = size.map_or_else(ProgressBar::no_length, ProgressBar::new).with_message(name.to_string());
        let bar = bar.with_style(ProgressStyle::with_template("downloading {msg} {wide_bar} {bytes}/{total_bytes}")?);
        let mut content = bar.with_finish(ProgressFinish::AndClear).wrap_read(content);
        Ok(atomically(&target, Mode::PLAIN, Durability::Durable, |file| io::copy(&mut content, file).map(drop))?)
    }
}

fn is_hash(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_hexdigit())
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

/// No shell has expanded the `~` of a value from a Dockerfile or a host's settings.
fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| path.strip_prefix(home).ok()) {
        Some(rest) => Some(env::home_dir()?.join(rest)),
        None => Some(path),
    }
}

fn home_folder() -> Option<PathBuf> {
    let caches = || path_variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

fn cache_folder() -> Result<PathBuf> {
    let named = path_variable("HF_HUB_CACHE").or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"));
    let hub = named.or_else(|| Some(home_folder()?.join("hub")));
    hub.ok_or_else(|| Error::new("there is no home folder to keep the model in").hint("set HF_HOME to a folder"))
}

fn token() -> Option<String> {
    if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    let saved_login = || path_variable("HF_TOKEN_PATH").or_else(|| Some(home_folder()?.join("token")));
    let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(saved_login()?).ok())?;
    Some(token.trim().to_string()).filter(|token| !token.is_empty())
}

pub struct Hub {
    client: Client,
    address: String,
}

impl Hub {
    /// `limit` is how long the server may be silent.
    pub fn new(limit: Option<Duration>) -> Result<Self, Failure> {
        if let Some(name) = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| is_on(name)) {
            return Err(format!("it is not in the cache, and {name} is set").into());
        }
        let address = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let client = Client::builder().connect_timeout(PATIENCE).timeout(limit.unwrap_or(10 * PATIENCE)).build();
        Ok(Self { client: client.map_err(|cause| root_cause(&cause))?, address })
    }

    fn get(&self, path: &str) -> Result<Response, Failure> {
        let mut request = self.client.get(format!("{}/{path}", self.address.trim_end_matches('/')));
        if let Some(token) = token() {
            request = request.bearer_auth(token);
        }
        Ok(request.send().map_err(|cause| root_cause(&cause))?)
    }

    fn get_file(&self, snapshot: &ModelSnapshot, file: &str) -> Result<Response, Failure> {
        self.get(&format!("{}/resolve/{}/{file}", snapshot.repository.name, snapshot.commit))
    }

    pub fn resolve<'a>(&self, repository: &'a HubRepository) -> Result<ModelSnapshot<'a>, Failure> {
        #[derive(Deserialize)]
        struct Revision {
            sha: String,
        }
        let HubRepository { name, revision, .. } = repository;
        if repository.is_pinned() {
            return Ok(ModelSnapshot { repository, commit: revision.clone() });
        }
        let (content, _) = content_of(self.get(&format!("api/models/{name}/revision/{revision}"))?)?;
        let Revision { sha } = serde_json::from_reader(io::BufReader::new(content))?;
        // It becomes the name of a folder.
        if is_hash(&sha) {
            Ok(ModelSnapshot { repository, commit: sha })
        } else {
            Err("the server named no commit".into())
        }
    }

    /// A file's content as it arrives, and its size.
    pub fn open(&self, snapshot: &ModelSnapshot, file: &str) -> Result<(Response, Option<u64>), Failure> {
        content_of(self.get_file(snapshot, file)?)
    }

    pub fn save(&self, snapshot: &ModelSnapshot, file: &str) -> Result<(), Failure> {
        if snapshot.has(file) {
            return Ok(());
        }
        let saved = self.open(snapshot, file).and_then(|(content, size)| snapshot.store(file, content, size));
        saved.map_err(|cause| format!("{file}: {cause}").into())
    }

    pub fn save_if_present(&self, snapshot: &ModelSnapshot, file: &str) -> Result<(), Failure> {
        if snapshot.knows(file) {
            return Ok(());
        }
        let save = || -> Result<(), Failure> {
            let response = self.get_file(snapshot, file)?;
            if response.status() == StatusCode::NOT_FOUND {
                return Ok(replace_file(&snapshot.note_of_absence(file), b"")?);
            }
            let (content, size) = content_of(response)?;
            snapshot.store(file, content, size)
        };
        save().map_err(|cause| format!("{file}: {cause}").into())
    }
}

fn content_of(response: Response) -> Result<(Response, Option<u64>), Failure> {
    if !response.status().is_success() {
        return Err(format!("the server says {}", response.status()).into());
    }
    let size = response.content_length();
    Ok((response, size))
}
