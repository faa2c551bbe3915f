//! A client for any endpoint that speaks OpenAI's chat completions. Its address and key come only from the environment.

mod grade;
mod judge;

use std::env;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, StatusCode, Url, redirect};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::document::MIB;
use crate::http::{self, root_cause};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};

const MAX_REPLY_BYTES: usize = 16 * MIB as usize;
const CHARACTERS_QUOTED: usize = 500;

pub struct ChatModel {
    name: String,
    url: Url,
    key: Option<String>,
    timeout: Duration,
    client: Client,
    runtime: Runtime,
}

/// The first choice of a chat completion.
#[derive(Debug, Deserialize)]
pub struct Completion {
    /// As the endpoint wrote it, so that it can go back into the next request.
    pub message: Value,
    pub finish_reason: Option<String>,
    /// Of the whole completion.
    #[serde(skip)]
    pub usage: Value,
}

impl ChatModel {
    /// Sends nothing yet. There is no default address, so that users' messages never go where nobody chose.
    pub fn from_environment(name: &str, timeout: Duration) -> Result<Self> {
        let url = completions_url(variable("OPENAI_BASE_URL"))?;
        let key = variable("OPENAI_API_KEY");
        let mut headers = HeaderMap::new();
        if let Some(key) = &key {
            let Ok(mut value) = HeaderValue::from_str(&format!("Bearer {key}")) else {
                return Err(Error::new("OPENAI_API_KEY holds a character that no key has").hint("copy the key again"));
            };
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        // A redirect would take the messages to an address that the user did not name.
        let client = http::client_for(&url).default_headers(headers).redirect(redirect::Policy::none()).build();
        let client = client.map_err(|cause| Error::new(format!("cannot set up HTTP: {}", root_cause(&cause))))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::new(format!("cannot set up HTTP: {cause}")))?;
        Ok(Self { name: name.into(), url, key, timeout, client, runtime })
    }

    /// Sends a request, which is an object with `messages` and any other field but `model`. It blocks, so it must not
    /// be called from async code.
    pub fn chat(&self, request: Value) -> Result<Completion> {
        self.chat_within(request, self.timeout)
    }

    pub fn chat_within(&self, mut request: Value, timeout: Duration) -> Result<Completion> {
        request["model"] = json!(self.name);
        let (status, body) = self.runtime.block_on(self.post(&request, timeout))?;
        let parsed: Value = serde_json::from_slice(&body).unwrap_or_default();
        // Some gateways report an error with the status 200.
        if !status.is_success() || !parsed["error"].is_null() {
            let error = self.error(&format!("answered {status}: {}", self.complaint(&parsed, &body)));
            return Err(error.hint(advice_for(status)));
        }
        match Completion::deserialize(&parsed["choices"][0]) {
            Ok(reply) => Ok(Completion { usage: parsed["usage"].clone(), ..reply }),
            Err(_) => {
                let error = self.error(&format!("gave no chat completion: {}", self.complaint(&parsed, &body)));
                Err(error.hint(advice_for(StatusCode::NOT_FOUND)))
            }
        }
    }

    async fn post(&self, request: &Value, timeout: Duration) -> Result<(StatusCode, Vec<u8>)> {
        let sent = self.client.post(self.url.clone()).timeout(timeout).json(request).send().await;
        let mut response = sent.map_err(|cause| self.no_answer(cause))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|cause| self.no_answer(cause))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(self.error("gave an answer past the limit of 16 MiB"));
            }
        }
        Ok((response.status(), body))
    }

    fn no_answer(&self, cause: reqwest::Error) -> Error {
        if cause.is_timeout() {
            return self.error(&format!("gave no answer in {} s", self.timeout.as_secs_f64())).hint("raise --timeout");
        }
        let error = self.error(&format!("cannot be reached: {}", root_cause(&cause.without_url())));
        error.hint("check that it is running, and check OPENAI_BASE_URL")
    }

    /// What the endpoint says is wrong, in its own words.
    fn complaint(&self, parsed: &Value, body: &[u8]) -> String {
        let places = ["/error/message", "/error", "/message", "/detail"];
        let words = match places.iter().find_map(|place| parsed.pointer(place)?.as_str()) {
            Some(words) => words.into(),
            None => String::from_utf8_lossy(body),
        };
        // Endpoints quote a key that they refuse. Hide it before shortening, since a cut could leave half of it.
        let words = match &self.key {
            Some(key) => words.replace(key, "[key]"),
            None => words.into_owned(),
        };
        shorten(words.trim(), CHARACTERS_QUOTED)
    }

    /// Names only the origin, as the rest of an address may hold a secret.
    fn error(&self, what_it_did: &str) -> Error {
        Error::new(format!("the model at {} {what_it_did}", self.url.origin().ascii_serialization()))
    }
}

fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?;
    let value = value.trim();
    if value.is_empty() { None } else { Some(value.into()) }
}

fn completions_url(base: Option<String>) -> Result<Url> {
    let hint = "set it to your endpoint, such as http://127.0.0.1:8080/v1 or https://api.openai.com/v1";
    let base = base.ok_or_else(|| Error::new("--model needs OPENAI_BASE_URL").hint(hint))?;
    match Url::parse(&base) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_path(&format!("{}/chat/completions", url.path().trim_end_matches('/')));
            Ok(url)
        }
        _ => Err(Error::new("OPENAI_BASE_URL is not an http or https address").hint(hint)),
    }
}

fn advice_for(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "check OPENAI_API_KEY",
        300..=399 | 404 | 405 => "check --model, and OPENAI_BASE_URL, which usually ends in /v1",
        400 | 422 => "check --model, and that the endpoint supports what it names",
        _ => "try again later",
    }
}
