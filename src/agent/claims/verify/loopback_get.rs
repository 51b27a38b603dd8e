//! Sends one GET to this machine. No name is resolved, no proxy is used, and no redirect followed.

use crate::model::text;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Instant;
use ureq::{Agent, Error};

const DEFAULT_PORT: u16 = 80;
/// Printable characters that ureq refuses in a path or in a query.
const NOT_IN_URLS: &[u8] = b"\"<>`";

pub struct Response {
    pub status: u16,
    pub location: Option<String>,
}

/// `authority` is the host and port of a loopback URL, and `route` is the rest of it.
pub fn get(authority: &str, route: &str, deadline: Instant) -> io::Result<Response> {
    let port = authority
        .rsplit_once(':')
        .and_then(|(_, port)| port.parse().ok())
        .unwrap_or(DEFAULT_PORT);
    let v4 = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let v6 = SocketAddr::from((Ipv6Addr::LOCALHOST, port));
    let target = request_target(route);
    let ask = |address| get_from(address, authority, &target, deadline);

    let first = if authority.starts_with('[') { v6 } else { v4 };
    let mut outcome = ask(first);
    if authority.starts_with("localhost") && could_not_connect(&outcome) {
        // If this fails too, the first error is the one to report: the machine may have no IPv6.
        let second = ask(v6);
        if !could_not_connect(&second) {
            outcome = second;
        }
    }
    outcome.map_err(into_io_error)
}

/// The URL holds the address itself, so no resolver can lead elsewhere.
fn get_from(
    address: SocketAddr,
    host: &str,
    target: &str,
    deadline: Instant,
) -> Result<Response, Error> {
    let client = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(deadline.saturating_duration_since(Instant::now())))
        .user_agent("git-receipt")
        .accept("text/html, */*")
        .build()
        .new_agent();
    let response = client
        .get(format!("http://{address}{target}"))
        .header("Host", host)
        .header("Connection", "close")
        .call()?;
    if response.status().is_informational() {
        return Err(Error::StatusCode(response.status().as_u16()));
    }

    let location = response.headers().get("Location");
    Ok(Response {
        status: response.status().as_u16(),
        location: location.map(|value| text::decode_output(value.as_bytes()).into_owned()),
    })
}

/// The path and query, percent-encoded.
fn request_target(route: &str) -> String {
    let without_fragment = route.split('#').next().unwrap_or_default();
    let relative = without_fragment
        .strip_prefix('/')
        .unwrap_or(without_fragment);

    let mut target = String::from("/");
    for byte in relative.bytes() {
        if byte.is_ascii_graphic() && !NOT_IN_URLS.contains(&byte) {
            target.push(char::from(byte));
        } else {
            target.push_str(&format!("%{byte:02X}"));
        }
    }
    target
}

fn could_not_connect(outcome: &Result<Response, Error>) -> bool {
    let Err(Error::Io(cause)) = outcome else {
        return false;
    };
    let was_cut_off = matches!(
        cause.kind(),
        ErrorKind::UnexpectedEof
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe
    );
    !was_cut_off
}

fn into_io_error(error: Error) -> io::Error {
    match error {
        Error::Timeout(_) => ErrorKind::TimedOut.into(),
        Error::Io(cause) if cause.kind() != ErrorKind::UnexpectedEof => cause,
        Error::Io(_) | Error::Protocol(_) | Error::StatusCode(_) => {
            io::Error::other("the reply is not HTTP")
        }
        other => other.into_io(),
    }
}
