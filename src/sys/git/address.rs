//! The parts of a remote's address, and the credentials that git has for one.

use super::Repo;
use crate::model::error::OrLog;
use gix::url::Scheme;

pub struct Address {
    /// `http` or `https`, if it is one of those.
    pub web_scheme: Option<&'static str>,
    /// None for a path on this machine.
    pub host: Option<String>,
    pub port: Option<u16>,
    /// Without `.git`, and with no slash at either end.
    pub path: String,
}

pub struct Credential {
    pub user: String,
    pub password: String,
}

impl Address {
    pub fn parse(address: &str) -> Option<Self> {
        // The error would quote the address, and that may hold a password.
        let url = gix::url::parse(address).ok()?;
        let path = url.path.to_string();
        let path = path.trim_matches('/');
        Some(Self {
            web_scheme: match url.scheme {
                Scheme::Https => Some("https"),
                Scheme::Http => Some("http"),
                _ => None,
            },
            host: url.host().map(str::to_ascii_lowercase),
            port: url.port,
            path: path.strip_suffix(".git").unwrap_or(path).to_owned(),
        })
    }
}

impl Repo {
    /// What `url` itself holds, or a credential helper has for it. Nobody is asked.
    pub fn credential_for(&self, url: &str) -> Option<Credential> {
        let answer = self
            .git("-c credential.interactive=false -c core.askPass= credential fill")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ASKPASS", "")
            .env("SSH_ASKPASS", "")
            .input(format!("url={url}\n\n"))
            .text()
            .or_log("get a credential from git")?;
        let value = |key: &str| {
            answer
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .map(str::to_owned)
        };
        Some(Credential {
            user: value("username=").unwrap_or_default(),
            password: value("password=").filter(|it| !it.is_empty())?,
        })
    }
}
