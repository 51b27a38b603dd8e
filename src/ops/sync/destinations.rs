//! Where a push to a remote really goes. What is there need not be what a fetch sees.

use super::remote::Remote;
use crate::model::error::OrLog;
use std::path::PathBuf;

impl Remote<'_> {
    /// One for each address that git pushes to.
    pub fn destinations(self) -> Vec<Self> {
        match self.urls() {
            Some(urls) if !urls.are_one() => {
                urls.push.iter().map(|url| self.at(url, &urls)).collect()
            }
            _ => vec![self],
        }
    }

    /// The destination of a push to this remote that git is sending to `url`.
    pub fn destination(self, url: &str) -> Self {
        // The usual remote costs no question to git.
        let configured = |key| {
            self.repo
                .settings(&format!("remote.{}.{key}", self.address))
        };
        if configured("url") == [url] && configured("pushurl").is_empty() {
            return self;
        }
        match self.urls() {
            Some(urls) if !urls.are_one() => self.at(url, &urls),
            _ => self,
        }
    }

    /// The destination of a push by address, if `url` is one of this remote's.
    pub fn destination_by_address(&self, url: &str) -> Option<Self> {
        let Some(urls) = self.urls() else {
            return self
                .is_same_place(&self.address, url)
                .then(|| Self::new(self.context, url));
        };
        let mut all = urls.push.iter().chain([&urls.fetch]);
        all.any(|own| self.is_same_place(own, url))
            .then(|| self.at(url, &urls))
    }

    /// Nothing for a remote that is only an address.
    fn urls(&self) -> Option<Urls> {
        if !self.is_configured() {
            return None;
        }
        const ACTION: &str = "ask for a remote's addresses";
        Some(Urls {
            fetch: self.repo.fetch_url(&self.address).or_log(ACTION)?,
            push: self.repo.push_urls(&self.address).or_log(ACTION)?,
        })
    }

    /// Only the address that is fetched from shares the remote's tracking refs.
    fn at(&self, url: &str, urls: &Urls) -> Self {
        let mut destination = Self::new(self.context, url);
        if self.is_same_place(url, &urls.fetch) {
            destination.tracking = self.tracking.clone();
        }
        destination
    }

    fn is_same_place(&self, one: &str, other: &str) -> bool {
        let place = |url: &str| {
            let path = url.strip_prefix("file://").unwrap_or(url);
            let base = self.repo.root().unwrap_or(self.repo.git_dir());
            base.join(path).canonicalize().unwrap_or_else(|_| {
                PathBuf::from(url.trim_end_matches('/').trim_end_matches(".git"))
            })
        };
        place(one) == place(other)
    }
}

struct Urls {
    fetch: String,
    push: Vec<String>,
}

impl Urls {
    fn are_one(&self) -> bool {
        self.push == [self.fetch.as_str()]
    }
}
