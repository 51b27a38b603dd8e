//! Recognises URLs, and those among them that lead to this machine.

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub fn looks_like_url(text: &str) -> bool {
    text.starts_with("http://")
        || text.starts_with("https://")
        || LOOPBACK_HOSTS
            .iter()
            .any(|host| starts_with_host_and_port(text, host))
}

fn starts_with_host_and_port(text: &str, host: &str) -> bool {
    text.strip_prefix(host)
        .and_then(|rest| rest.strip_prefix(':'))
        .is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()))
}

/// The origin and the rest of a URL on this machine that has no placeholder in it.
pub fn loopback_url(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = match text.split_once("://") {
        Some((scheme @ ("http" | "https"), rest)) => (scheme, rest),
        _ => ("http", text),
    };
    let route_start = rest.find(['/', '?', '#']).unwrap_or(rest.len());
    let (authority, route) = rest.split_at(route_start);

    let port = LOOPBACK_HOSTS
        .iter()
        .find_map(|host| authority.strip_prefix(host))?;
    let has_valid_port = port.is_empty() || port.strip_prefix(':')?.parse::<u16>().is_ok();
    let has_placeholder = route.contains(['{', '<', '[', '*', ' ', '$']) || route.contains("/:");
    if !has_valid_port || has_placeholder {
        return None;
    }
    Some((format!("{scheme}://{authority}"), route))
}
