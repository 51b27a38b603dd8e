//! Claims that a server on this machine answers. Only GET is sent, and only to a loopback address.

use super::loopback_get::{self, Response};
use super::observed::Observed;
use crate::agent::claims::parse::loopback_url;
use crate::model::verdict::Code;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

/// For one claim, with all of its redirects.
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 4;

pub struct EndpointClaim<'a> {
    pub url: &'a str,
    pub method: &'a str,
    pub status: Option<u16>,
    /// It is about the present, so the server must still be running.
    pub ongoing: bool,
}

pub fn answers(claim: &EndpointClaim, time_left: Duration) -> Observed {
    let method = claim.method;
    if method != "GET" {
        return Observed::unchecked(format!("only GET is ever sent, and this is about {method}"));
    }

    let deadline = Instant::now() + TIMEOUT.min(time_left);
    let mut url = claim.url.to_owned();
    for redirects in 0..=MAX_REDIRECTS {
        let Some((origin, route)) = loopback_url(&url) else {
            return Observed::unchecked(
                "it redirects away from this machine, and that is not followed",
            );
        };
        let Some(authority) = origin.strip_prefix("http://") else {
            return Observed::unchecked("https is not spoken here");
        };
        // The query is never shown, since it may hold a token.
        let path = route.split(['?', '#']).next().unwrap_or_default();

        let must_listen = claim.ongoing && redirects == 0;
        let response = match loopback_get::get(authority, route, deadline) {
            Ok(response) => response,
            Err(cause) if must_listen && cause.kind() == ErrorKind::ConnectionRefused => {
                return Observed::because(
                    Code::EndpointFailed,
                    format!("nothing listens on {authority}"),
                );
            }
            Err(cause) => {
                return Observed::unchecked(format!("GET {origin}{path} got no answer: {cause}"));
            }
        };

        match redirect_to_follow(&response, claim.status, &origin) {
            Some(next) => url = next,
            None => return judge(claim.status, response.status, &origin, path),
        }
    }
    Observed::unchecked("it redirects too often")
}

/// A redirect is followed only if the claim names a status, and not this one.
fn redirect_to_follow(response: &Response, claimed: Option<u16>, origin: &str) -> Option<String> {
    let is_redirect = (300..400).contains(&response.status);
    if !is_redirect || claimed? == response.status {
        return None;
    }

    let location = response.location.as_deref()?;
    if location.starts_with('/') && !location.starts_with("//") {
        Some(format!("{origin}{location}"))
    } else {
        Some(location.to_owned())
    }
}

/// Our request has no login, body or history, so many answers say nothing of the request that the
/// agent made.
fn judge(claimed: Option<u16>, status: u16, origin: &str, path: &str) -> Observed {
    let seen = format!("GET {origin}{path} gave {status}");
    let is_broken = matches!(status, 404 | 410 | 500..);
    let is_root = path.len() <= 1;

    let refuted = match claimed {
        Some(claimed) if claimed == status => return Observed::holds(seen),
        None if !is_broken => return Observed::holds(seen),
        // An API that is up may have nothing at its root.
        None => status >= 500 || !is_root,
        Some(200..400) => is_broken,
        Some(404 | 410) => (200..300).contains(&status),
        Some(_) => false,
    };
    let code = if refuted {
        Code::EndpointFailed
    } else {
        Code::DetailDiffers
    };
    match claimed {
        Some(claimed) => Observed::because(code, format!("{seen}, not {claimed}")),
        None => Observed::because(code, seen),
    }
}
