//! Sends one HTTP request, with the system's certificates and proxy. It follows no redirect.

use crate::model::text;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use ureq::http::{self, HeaderMap};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

pub use ureq::http::Uri;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(30);

/// It keeps its connection from one request to the next.
pub struct Client(Agent);

pub struct Reply {
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NoReply(#[from] ureq::Error);

impl Client {
    /// For requests to `server` alone. `proxy` comes before the one that the environment names.
    pub fn new(server: &Uri, proxy: Option<&str>) -> Result<Self, NoReply> {
        let proxy = match proxy {
            _ if is_loopback(server) && server.scheme_str() == Some("http") => None,
            Some("") => None,
            Some(proxy) => Some(Proxy::new(proxy)?),
            None => Proxy::try_from_env(),
        };
        #[expect(
            deprecated,
            reason = "the other provider adds minutes of C to every build"
        )]
        let cryptography = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(cryptography))
            .build();
        let config = Agent::config_builder()
            .proxy(proxy)
            .tls_config(tls)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("git-receipt/", env!("CARGO_PKG_VERSION")))
            .accept("application/json")
            .build();
        Ok(Self(config.new_agent()))
    }

    /// A POST of `json`, or else a GET.
    pub fn send(
        &self,
        url: &str,
        authorization: &str,
        json: Option<&str>,
    ) -> Result<Reply, NoReply> {
        let mut response = match json {
            Some(json) => self
                .0
                .post(url)
                .header(http::header::AUTHORIZATION, authorization)
                .content_type("application/json")
                .send(json)?,
            None => self
                .0
                .get(url)
                .header(http::header::AUTHORIZATION, authorization)
                .call()?,
        };
        let body = response.body_mut().read_to_vec()?;
        Ok(Reply {
            status: response.status().as_u16(),
            body: text::decode(&body).into_owned(),
            headers: response.into_parts().0.headers,
        })
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl NoReply {
    /// Whether it came at once, and another try might do better.
    pub fn may_pass(&self) -> bool {
        match &self.0 {
            // That is how a refused certificate is reported.
            ureq::Error::Io(cause) => cause.kind() != std::io::ErrorKind::InvalidData,
            ureq::Error::ConnectionFailed => true,
            _ => false,
        }
    }
}

pub fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
}

/// Whether both have the same scheme, host and port.
pub fn is_same_origin(one: &Uri, other: &Uri) -> bool {
    let origin = |url: &Uri| {
        let usual_port = if url.scheme_str() == Some("https") {
            443
        } else {
            80
        };
        (
            url.scheme().cloned(),
            url.host().map(str::to_ascii_lowercase),
            url.port_u16().unwrap_or(usual_port),
        )
    };
    origin(one) == origin(other)
}
