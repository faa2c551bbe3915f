//! Finds a model in the cache that Hugging Face's own tools use, and downloads it there if it is missing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Deserialize;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::library::write::replace_file;
use crate::report::phrase::quote;
use crate::report::{Error, Result};

type Failure = Box<dyn std::error::Error>;

const PATIENCE: Duration = Duration::from_secs(30);

/// The folder that holds these files of the model. Once they are there, the network is not used again.
pub fn fetch(name: &str, files: &[&str]) -> Result<PathBuf> {
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model)) {
        return Err(Error::new(format!("the model {} is neither a folder nor a name on Hugging Face", quote(name)))
            .hint(
                "give a folder from the library's root, or a whole name such as sentence-transformers/all-MiniLM-L6-v2",
            ));
    }
    let home = cache_folder()?.join(format!("models--{}", name.replace('/', "--")));
    let reference = home.join("refs").join("main");
    let snapshot = |commit: &str| home.join("snapshots").join(commit);
    let known = fs::read_to_string(&reference).ok().map(|commit| snapshot(commit.trim()));
    if let Some(folder) = known.filter(|folder| files.iter().all(|file| folder.join(file).is_file())) {
        return Ok(folder);
    }
    let download = || -> Result<String, Failure> {
        let hub = Hub::new()?;
        let commit = hub.latest_commit(name)?;
        for file in files.iter().filter(|file| !snapshot(&commit).join(file).is_file()) {
            let saved = hub.save(&format!("{name}/resolve/{commit}/{file}"), &snapshot(&commit).join(file));
            saved.map_err(|cause| format!("{file}: {cause}"))?;
        }
        Ok(commit)
    };
    let commit = download().map_err(|cause| {
        Error::new(format!("cannot download the model {}: {cause}", quote(name)))
            .hint("check the name and the network, or set `search.model` to a folder that holds the model")
    })?;
    replace_file(&reference, commit.as_bytes())?;
    Ok(snapshot(&commit))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache_folder() -> Result<PathBuf> {
    let folder = |name| variable(name).map(PathBuf::from);
    let caches = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || folder("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    let hub = folder("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
    hub.ok_or_else(|| Error::new("there is no home folder to keep the model in").hint("set HF_HOME to a folder"))
}

struct Hub {
    agent: Agent,
    address: String,
}

impl Hub {
    fn new() -> Result<Self, Failure> {
        if variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
        {
            return Err("it is not in the cache, and HF_HUB_OFFLINE is set".into());
        }
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = Agent::config_builder().tls_config(tls).timeout_connect(Some(PATIENCE));
        let address = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Ok(Self { agent: config.timeout_recv_response(Some(10 * PATIENCE)).build().into(), address })
    }

    fn get(&self, path: &str) -> Result<Body, Failure> {
        let mut request = self.agent.get(format!("{}/{path}", self.address.trim_end_matches('/')));
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        Ok(request.call()?.into_body())
    }

    fn latest_commit(&self, name: &str) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Revision {
            sha: String,
        }
        let Revision { sha } =
            serde_json::from_slice(&self.get(&format!("api/models/{name}/revision/main"))?.read_to_vec()?)?;
        // It becomes the name of a folder.
        let is_hash = !sha.is_empty() && sha.chars().all(|c| c.is_ascii_hexdigit());
        if is_hash { Ok(sha) } else { Err("the server named no commit".into()) }
    }

    /// The file appears whole or not at all.
    fn save(&self, path: &str, target: &Path) -> Result<(), Failure> {
        let body = self.get(path)?;
        let folder = target.parent().unwrap_or(target);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
        let bar = bar.with_style(ProgressStyle::with_template("downloading {msg} {wide_bar} {bytes}/{total_bytes}")?);
        let bar = bar.with_message(target.file_name().unwrap_or_default().display().to_string());
        io::copy(&mut bar.with_finish(ProgressFinish::AndClear).wrap_read(body.into_reader()), &mut file)?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    }
}
