//! An S3 bucket, behind blocking calls. Only this file knows object_store.

use std::env;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting};
use object_store::path::Path;
use object_store::{ClientConfigKey, GetOptions, ObjectStore, PutMode, RetryConfig, UpdateVersion};
use tokio::runtime::{self, Runtime};

use super::Fetched;
use crate::report::phrase::{quote, shorten};
use crate::report::{Error, Result};

const INSTANCE_CREDENTIALS: &str = "SKILLBOOK_INSTANCE_CREDENTIALS";

/// A reader waits this long for a store that hangs, and then turns to its cache.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Store {
    bucket: AmazonS3,
    prefix: Path,
    /// The URL, with the endpoint if there is one.
    address: String,
    runtime: Runtime,
}

impl Store {
    /// A reader has a cache to turn to, so it gives up soon.
    pub fn for_reading(url: &str) -> Result<Self> {
        Self::open(url, RetryConfig { max_retries: 2, retry_timeout: PATIENCE, ..RetryConfig::default() })
    }

    pub fn for_publishing(url: &str) -> Result<Self> {
        Self::open(url, RetryConfig { max_retries: 8, retry_timeout: 5 * PATIENCE, ..RetryConfig::default() })
    }

    fn open(url: &str, retry: RetryConfig) -> Result<Self> {
        let (bucket, prefix) = parse(url).ok_or_else(|| {
            Error::new(format!("{} is not the URL of a store", quote(url))).hint("write it like s3://bucket/prefix")
        })?;
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
        require_credentials(&builder)?;
        let endpoint = [Setting::S3Endpoint, Setting::Endpoint].iter().find_map(|key| builder.get_config_value(key));
        builder = builder.with_retry(retry).with_config(Setting::Client(ClientConfigKey::ConnectTimeout), "3s");
        if endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http://")) {
            builder = builder.with_allow_http(true);
        } else if endpoint.as_ref().is_some_and(|endpoint| !endpoint.starts_with("https://")) {
            return Err(Error::new("the store's endpoint is not a URL").hint("start AWS_ENDPOINT_URL with https://"));
        }
        let address = match endpoint {
            Some(endpoint) => format!("s3://{bucket}/{prefix} at {endpoint}"),
            None => format!("s3://{bucket}/{prefix}"),
        };
        let failed = |cause: &dyn std::error::Error| Error::new(format!("cannot open {address}: {cause}"));
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|cause| failed(&cause))?;
        Ok(Self { bucket: builder.build().map_err(|cause| failed(&cause))?, prefix, address, runtime })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn get(&self, key: &str, known_tag: Option<&str>) -> Result<Fetched> {
        let options = GetOptions { if_none_match: known_tag.map(String::from), ..GetOptions::default() };
        let fetched = self.runtime.block_on(async {
            let Ok(answer) = tokio::time::timeout(PATIENCE, self.bucket.get_opts(&self.path(key), options)).await
            else {
                let source = format!("no answer in {} s", PATIENCE.as_secs()).into();
                return Err(object_store::Error::Generic { store: "S3", source });
            };
            let object = answer?;
            let tag = object.meta.e_tag.clone();
            Ok(Fetched::Found { bytes: object.bytes().await?.into(), tag })
        });
        match fetched {
            Err(object_store::Error::NotFound { .. }) => Ok(Fetched::Missing),
            Err(object_store::Error::NotModified { .. }) => Ok(Fetched::Unchanged),
            Err(cause @ object_store::Error::PermissionDenied { .. }) => {
                Ok(Fetched::Forbidden(self.failure("read", &cause).hint(
                    "check the keys, and that they allow s3:GetObject; without s3:ListBucket, \
                     S3 also says this when nothing is published",
                )))
            }
            other => other.map_err(|cause| self.failure("read", &cause)),
        }
    }

    pub fn put(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        self.write(key, bytes, PutMode::Overwrite).map_err(|cause| self.failure("write to", &cause))
    }

    /// Writes only if the key still holds what was fetched, and says whether it did.
    pub fn swap(&self, key: &str, bytes: Vec<u8>, replaced: &Fetched) -> Result<bool> {
        let mode = match replaced {
            Fetched::Found { tag, .. } => PutMode::Update(UpdateVersion { e_tag: tag.clone(), version: None }),
            Fetched::Missing | Fetched::Forbidden(_) | Fetched::Unchanged => PutMode::Create,
        };
        match self.write(key, bytes, mode) {
            Ok(()) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. }) => Ok(false),
            Err(cause) => Err(self.failure("write to", &cause)),
        }
    }

    fn write(&self, key: &str, bytes: Vec<u8>, mode: PutMode) -> object_store::Result<()> {
        self.runtime.block_on(self.bucket.put_opts(&self.path(key), bytes.into(), mode.into())).map(drop)
    }

    fn path(&self, key: &str) -> Path {
        self.prefix.parts().chain(key.split('/').map(Into::into)).collect()
    }

    /// The innermost cause is the one that a person can act on, and the only one that is the same at each try.
    fn failure(&self, verb: &str, error: &object_store::Error) -> Error {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let in_reply = || Some(cause.split_once("<Message>")?.1.split_once("</Message>")?.0);
        Error::new(format!("cannot {verb} {}: {}", self.address, shorten(in_reply().unwrap_or(&cause), 300)))
            .hint("check the bucket, the keys, AWS_REGION and AWS_ENDPOINT_URL")
    }
}

fn parse(url: &str) -> Option<(&str, Path)> {
    let rest = url.strip_prefix("s3://")?;
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    let is_name = !bucket.is_empty() && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    if is_name { Some((bucket, Path::parse(prefix).ok()?)) } else { None }
}

/// Left to itself, a client with no keys asks the cloud's metadata address for some, on any machine.
fn require_credentials(builder: &AmazonS3Builder) -> Result<()> {
    let has = |key| builder.get_config_value(&key).is_some_and(|value| !value.is_empty());
    let has_keys = has(Setting::AccessKeyId) && has(Setting::SecretAccessKey);
    if has_keys || env::var(INSTANCE_CREDENTIALS).as_deref() == Ok("1") {
        return Ok(());
    }
    Err(Error::new("there are no credentials for the store").hint(format!(
        "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or {INSTANCE_CREDENTIALS}=1 to use this machine's cloud role"
    )))
}
