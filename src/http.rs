//! What every HTTP client is set up with.

// The download of a model needs only part of this.
#![cfg_attr(not(feature = "serve"), allow(dead_code))]

use std::error::Error;
use std::net::IpAddr;

use reqwest::{Client, ClientBuilder, Url};

/// A client for this address and no other.
pub fn client_for(url: &Url) -> ClientBuilder {
    let mut builder = Client::builder();
    let host = url.host_str().unwrap_or_default();
    if host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Otherwise a machine with no root certificates could not reach even a plain address.
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// A client's own message says only that a request failed. The innermost error says why.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
