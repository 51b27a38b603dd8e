//! Which forge a repository is on. Only its remote and git config say, and never one of its files.

use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::ops::context::Context;
use crate::sys::git::{Address, Repo};
use crate::sys::http::{self, Uri};
use crate::trust::config;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    /// Forgejo too.
    Gitea,
}

pub struct Forge {
    pub kind: ForgeKind,
    /// Where people open it, with no slash at the end.
    pub site: String,
    pub host: String,
    /// Such as `owner/name`.
    pub project: String,
    /// Only a word in its host's name suggests what kind it is.
    pub is_guessed: bool,
    /// The address for which git would look up a credential.
    pub credential_url: String,
}

const PUBLIC_HOSTS: [(&str, ForgeKind); 4] = [
    ("github.com", ForgeKind::GitHub),
    ("gitlab.com", ForgeKind::GitLab),
    ("gitea.com", ForgeKind::Gitea),
    ("codeberg.org", ForgeKind::Gitea),
];

impl ForgeKind {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "github" => Some(Self::GitHub),
            "gitlab" => Some(Self::GitLab),
            "gitea" | "forgejo" => Some(Self::Gitea),
            _ => None,
        }
    }

    fn of_public_host(host: &str) -> Option<Self> {
        let public = PUBLIC_HOSTS.iter().find(|(name, _)| *name == host);
        public
            .map(|(_, kind)| *kind)
            .or(host.ends_with(".ghe.com").then_some(Self::GitHub))
    }
}

impl Forge {
    /// That of the remote which holds the policy.
    pub fn of(context: &Context) -> Result<Self> {
        let repo = &context.repo;
        let remote = config::default_remote(repo).ok_or_else(|| {
            Error::usage(
                "this repository has no remote",
                "add one with `git remote add origin URL`",
            )
        })?;
        let (remote_url, address) = address_of(repo, &remote)?;
        let configured = repo.setting("receipt.forgeUrl");
        let given = match &configured {
            Some(url) => url.clone(),
            None => site_of(context, &address).ok_or_else(|| {
                bad_setting(
                    format!("{remote} is on no forge that its address names"),
                    "git config receipt.forgeUrl https://HOST",
                )
            })?,
        };
        let url = checked_url(&given)?;
        let host = url.host().unwrap_or_default().to_ascii_lowercase();
        let host = match host.strip_prefix("api.") {
            Some(site) if ForgeKind::of_public_host(site).is_some() => site.to_owned(),
            _ => host,
        };
        let (kind, is_guessed) = kind_of(repo, &host)?;

        let port = url
            .port()
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let origin = format!("{}://{host}{port}", url.scheme_str().unwrap_or_default());
        let named_folder = configured.is_some().then(|| url.path());
        let (folder, project) = split_path(kind, &address, named_folder).ok_or_else(|| {
            bad_setting(
                format!("the address of {remote} does not end in OWNER/NAME"),
                "correct it with `git remote set-url`",
            )
        })?;
        let site = format!("{origin}/{folder}")
            .trim_end_matches('/')
            .to_owned();
        let is_remote_there = remote_url
            .parse()
            .is_ok_and(|it| http::is_same_origin(&it, &url));
        Ok(Self {
            credential_url: if is_remote_there {
                remote_url
            } else {
                format!("{site}/{project}.git")
            },
            kind,
            site,
            host,
            project,
            is_guessed: is_guessed && configured.is_none(),
        })
    }

    /// The forge's own service, and not a server that someone runs.
    pub fn is_public(&self) -> bool {
        ForgeKind::of_public_host(&self.host).is_some()
    }

    pub fn api(&self) -> String {
        match self.kind {
            ForgeKind::GitHub if self.is_public() => format!("https://api.{}", self.host),
            ForgeKind::GitHub => format!("{}/api/v3", self.site),
            ForgeKind::GitLab => format!("{}/api/v4", self.site),
            ForgeKind::Gitea => format!("{}/api/v1", self.site),
        }
    }
}

/// The project's path, if the remote that holds the policy is taken to be on GitLab.
pub fn gitlab_project(context: &Context) -> Option<String> {
    let repo = &context.repo;
    let (_, address) = address_of(repo, &config::default_remote(repo)?).ok()?;
    let site = repo
        .setting("receipt.forgeUrl")
        .and_then(|url| checked_url(&url).ok());
    address.host.as_ref()?;
    Some(split_path(ForgeKind::GitLab, &address, site.as_ref().map(Uri::path))?.1)
}

fn bad_setting(message: impl Into<String>, hint: &str) -> Error {
    Error::new(ErrorCode::BadConfig, message, hint)
}

/// After `insteadOf`, unless that leads to a copy on this machine.
fn address_of(repo: &Repo, remote: &str) -> Result<(String, Address)> {
    let urls = [
        Some(repo.fetch_url(remote)?),
        repo.setting(&format!("remote.{remote}.url")),
    ];
    let parsed = urls
        .into_iter()
        .flatten()
        .filter_map(|url| Some((url.clone(), Address::parse(&url)?)));
    parsed
        .min_by_key(|(_, address)| address.host.is_none())
        .ok_or_else(|| {
            bad_setting(
                format!("the address of {remote} cannot be read"),
                "correct it with `git remote set-url`",
            )
        })
}

fn site_of(context: &Context, address: &Address) -> Option<String> {
    let host = address.host.as_deref()?;
    let Some(scheme) = address.web_scheme else {
        return Some(format!("https://{}", host_behind_ssh_name(context, host)));
    };
    let port = address
        .port
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    Some(format!("{scheme}://{host}{port}"))
}

/// People with two accounts give a public forge another name in their SSH config.
fn host_behind_ssh_name(context: &Context, name: &str) -> String {
    let public = |host: &str| {
        let host = host
            .trim_start_matches("ssh.")
            .trim_start_matches("altssh.");
        ForgeKind::of_public_host(host).map(|_| host.to_owned())
    };
    let in_ssh_config = || {
        let question = ["ssh", "-G", "--", name].map(str::to_owned);
        let (_, settings) = context.launch_in(&context.directory).ask(&question);
        public(
            settings
                .lines()
                .find_map(|line| line.strip_prefix("hostname "))?,
        )
    };
    public(name)
        .or_else(in_ssh_config)
        .unwrap_or_else(|| name.to_owned())
}

fn checked_url(given: &str) -> Result<Uri> {
    const HINT: &str = "git config receipt.forgeUrl https://HOST";
    let given = given.trim();
    let with_scheme = if given.contains("://") {
        given.to_owned()
    } else {
        format!("https://{given}")
    };
    let url = with_scheme
        .parse::<Uri>()
        .or_log("read the forge's address");
    let url = url
        .filter(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some())
        .ok_or_else(|| bad_setting("git config receipt.forgeUrl is not a web address", HINT))?;
    if url.scheme_str() == Some("http") && !http::is_loopback(&url) {
        let host = url.host().unwrap_or_default();
        return Err(bad_setting(
            format!("the token would go to {host} without TLS"),
            HINT,
        ));
    }
    Ok(url)
}

/// Also says whether it is only a guess.
fn kind_of(repo: &Repo, host: &str) -> Result<(ForgeKind, bool)> {
    const HINT: &str = "git config receipt.forge github, gitlab or gitea";
    if let Some(name) = repo.setting("receipt.forge") {
        let kind = ForgeKind::named(&name).ok_or_else(|| {
            bad_setting(
                format!("git config receipt.forge is `{name}`, which is no known forge"),
                HINT,
            )
        })?;
        return Ok((kind, false));
    }
    if let Some(kind) = ForgeKind::of_public_host(host) {
        return Ok((kind, false));
    }
    let guess = host.split(['.', '-']).find_map(ForgeKind::named);
    let kind = guess.ok_or_else(|| {
        bad_setting(
            format!("it is not known what kind of forge {host} is"),
            HINT,
        )
    })?;
    Ok((kind, true))
}

/// The folder that the forge is served from, which is mostly empty, and the project's path in it.
/// `named_folder` is the path in `receipt.forgeUrl`, where people also put that of the API or the
/// project.
fn split_path(
    kind: ForgeKind,
    address: &Address,
    named_folder: Option<&str>,
) -> Option<(String, String)> {
    let steps: Vec<&str> = address.path.split('/').collect();
    let (above, last_two) = steps.split_at(steps.len().checked_sub(2)?);
    let (above, last_two) = (above.join("/"), last_two.join("/"));
    let named_folder = named_folder.map(|path| {
        let path = path
            .split("/api/v")
            .next()
            .unwrap_or(path)
            .trim_end_matches('/')
            .trim_end_matches(".git");
        path.strip_suffix(&address.path)
            .unwrap_or(path)
            .trim_matches('/')
            .to_owned()
    });

    // Only GitLab has groups within groups.
    if kind == ForgeKind::GitLab && address.host.is_some() {
        let folder = named_folder.unwrap_or_default();
        let below = address
            .web_scheme
            .and_then(|_| address.path.strip_prefix(&format!("{folder}/")));
        return Some((folder, below.unwrap_or(&address.path).to_owned()));
    }
    let folder = named_folder.or(address.web_scheme.map(|_| above));
    Some((folder.unwrap_or_default(), last_two))
}
