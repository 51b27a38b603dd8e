//! Claims that a server on this machine answers. Only GET is sent, and only to a loopback address.

use super::observed::Observed;
use crate::agent::claims::parse::loopback_url;
use crate::model::verdict::Code;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 4;
const MAX_HEAD_BYTES: usize = 32 << 10;

struct Response {
    status: u16,
    location: Option<String>,
}

pub fn answers(
    url: &str,
    claimed: Option<u16>,
    method: &str,
    ongoing: bool,
    time_left: Duration,
) -> Observed {
    if method != "GET" {
        return Observed::unchecked(format!("only GET is ever sent, and this is about {method}"));
    }
    let deadline = Instant::now() + PATIENCE.min(time_left);
    let mut url = url.to_owned();
    for hop in 0..=MAX_REDIRECTS {
        let Some((origin, route)) = loopback_url(&url) else {
            return Observed::unchecked(
                "it redirects away from this machine, and that is not followed",
            );
        };
        let Some(authority) = origin.strip_prefix("http://") else {
            return Observed::unchecked("https is not spoken here");
        };
        // A query may hold a token.
        let path = route.split(['?', '#']).next().unwrap_or_default();
        let response = match get(authority, route, deadline) {
            Ok(response) => response,
            Err(cause) if cause.kind() == ErrorKind::ConnectionRefused && ongoing && hop == 0 => {
                return Observed::because(
                    Code::EndpointFailed,
                    format!("nothing listens on {authority}"),
                );
            }
            Err(cause) => {
                return Observed::unchecked(format!("GET {origin}{path} got no answer: {cause}"));
            }
        };
        let status = response.status;
        match response
            .location
            .filter(|_| (300..400).contains(&status) && claimed.is_some_and(|code| code != status))
        {
            Some(next) if next.starts_with('/') && !next.starts_with("//") => {
                url = format!("{origin}{next}")
            }
            Some(next) => url = next,
            None => {
                return weigh(
                    format!("GET {origin}{path} gave {status}"),
                    status,
                    claimed,
                    path.len() <= 1,
                );
            }
        }
    }
    Observed::unchecked("it redirects too often")
}

/// Our request has no login, body or history, so many answers say nothing of the one that the agent made.
fn weigh(seen: String, status: u16, claimed: Option<u16>, is_root: bool) -> Observed {
    let broken = matches!(status, 404 | 410 | 500..);
    let refuted = match claimed {
        Some(claimed) if claimed == status => return Observed::holds(seen),
        None if !broken => return Observed::holds(seen),
        // An API that is up may have nothing at its root.
        None => status >= 500 || !is_root,
        Some(200..400) => broken,
        Some(404 | 410) => (200..300).contains(&status),
        Some(_) => false,
    };
    let seen = claimed.map_or(seen.clone(), |claimed| format!("{seen}, not {claimed}"));
    Observed::because(
        if refuted {
            Code::EndpointFailed
        } else {
            Code::DetailDiffers
        },
        seen,
    )
}

fn get(authority: &str, route: &str, deadline: Instant) -> io::Result<Response> {
    let left = || {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            Err(io::Error::from(ErrorKind::TimedOut))
        } else {
            Ok(left)
        }
    };
    let port = authority
        .rsplit_once(':')
        .and_then(|(_, port)| port.parse().ok())
        .unwrap_or(80);
    let connect =
        |address: IpAddr| TcpStream::connect_timeout(&SocketAddr::new(address, port), left()?);
    // No name is ever resolved, so no resolver can lead elsewhere.
    let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
    let mut stream = match authority.as_bytes().first() {
        Some(b'[') => connect(v6),
        Some(b'1') => connect(v4),
        _ => connect(v4).or_else(|cause| connect(v6).map_err(|_| cause)),
    }?;
    let route = route.split('#').next().unwrap_or_default();
    let escape = |byte: u8| {
        if byte.is_ascii_graphic() {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let target: String = route
        .strip_prefix('/')
        .unwrap_or(route)
        .bytes()
        .map(escape)
        .collect();
    let headers = "User-Agent: git-receipt\r\nAccept: text/html, */*\r\nConnection: close";
    stream.set_write_timeout(Some(left()?))?;
    stream.write_all(
        format!("GET /{target} HTTP/1.1\r\nHost: {authority}\r\n{headers}\r\n\r\n").as_bytes(),
    )?;

    let (mut head, mut chunk) = (Vec::new(), [0; 4096]);
    while head.len() < MAX_HEAD_BYTES && memchr::memmem::find(&head, b"\r\n\r\n").is_none() {
        stream.set_read_timeout(Some(left()?))?;
        match stream.read(&mut chunk)? {
            0 => break,
            length => head.extend(&chunk[..length]),
        }
    }
    parse(&String::from_utf8_lossy(&head)).ok_or_else(|| io::Error::other("the reply is not HTTP"))
}

fn parse(head: &str) -> Option<Response> {
    let mut lines = head.lines().take_while(|line| !line.is_empty());
    let status = lines
        .next()?
        .strip_prefix("HTTP/")?
        .split(' ')
        .nth(1)?
        .parse()
        .ok()
        .filter(|status| *status >= 200)?;
    let location = lines
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.eq_ignore_ascii_case("location"));
    Some(Response {
        status,
        location: location.map(|(_, value)| value.trim().to_owned()),
    })
}
