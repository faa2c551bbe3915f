//! Fetches a model's files in an order that refuses an unusable model before anything large arrives.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use super::bert;
use super::hub::{Failure, Hub, HubRepository, ModelSnapshot};
use super::recipe::{self, CONFIG, LIMITS, MODULES, POOLING, PROMPTS, Recipe, TOKENIZER, WEIGHTS};
use crate::report::phrase::quote;
use crate::report::{Error, Result};

const REQUIRED: [&str; 5] = [CONFIG, POOLING, LIMITS, TOKENIZER, WEIGHTS];
const OPTIONAL: [&str; 2] = [MODULES, PROMPTS];

/// For the optional files of a model that can run without them.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);

/// The most that the safetensors format allows.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The folder that holds the model. Once its files are there, the network is not used again.
pub fn fetch(name: &str) -> Result<PathBuf> {
    let repository = HubRepository::named(name)?;
    if let Some(snapshot) = repository.cached().filter(|cached| REQUIRED.iter().all(|file| cached.has(file))) {
        // Another program, or an earlier release, may have left these out. Such a cache must still work offline.
        if !OPTIONAL.iter().all(|file| snapshot.knows(file))
            && let Ok(hub) = Hub::new(Some(SHORT_PATIENCE))
        {
            for file in OPTIONAL {
                if hub.save_if_present(&snapshot, file).is_err() {
                    break;
                }
            }
        }
        return Ok(snapshot.folder());
    }

    let failed = |cause: Failure| {
        Error::new(format!("cannot download the model {}: {cause}", quote(name)))
            .hint("check the name and the network, or set `search.model` to a folder that holds the model")
    };
    let hub = Hub::new(None).map_err(failed)?;
    let snapshot = hub.resolve(&repository).map_err(failed)?;
    let folder = snapshot.folder();
    hub.save(&snapshot, CONFIG).map_err(failed)?;
    recipe::read_config(&folder)?;
    for file in [MODULES, PROMPTS, POOLING, LIMITS] {
        hub.save_if_present(&snapshot, file).map_err(failed)?;
    }
    Recipe::read(&folder, name)?;
    hub.save(&snapshot, TOKENIZER).map_err(failed)?;
    if !snapshot.has(WEIGHTS) {
        let outcome = save_weights(&hub, &snapshot).map_err(|cause| failed(format!("{WEIGHTS}: {cause}").into()))?;
        if let WeightsDownload::Refused(cause) = outcome {
            return Err(recipe::unusable(&folder.join(WEIGHTS), cause));
        }
    }
    repository.remember(&snapshot)?;
    Ok(folder)
}

enum WeightsDownload {
    Saved,
    /// The file's header shows that skillbook can't run it.
    Refused(Failure),
}

/// The file begins with a list of its tensors, which is checked before the rest is fetched.
fn save_weights(hub: &Hub, snapshot: &ModelSnapshot) -> Result<WeightsDownload, Failure> {
    let (mut body, size) = hub.open(snapshot, WEIGHTS)?;
    let mut length = [0; 8];
    body.read_exact(&mut length)?;
    let header_bytes = u64::from_le_bytes(length);
    if header_bytes > MAX_HEADER_BYTES {
        return Ok(WeightsDownload::Refused("it is not a safetensors file".into()));
    }
    let mut header = Vec::new();
    body.by_ref().take(header_bytes).read_to_end(&mut header)?;
    if let Err(refusal) = bert::check_header(&header) {
        return Ok(WeightsDownload::Refused(refusal));
    }
    snapshot.store(WEIGHTS, io::Cursor::new(length).chain(&header[..]).chain(body), size)?;
    Ok(WeightsDownload::Saved)
}
