//! Finds the entries of `protect` and `protect_tags` that protect nothing.

use super::contents::Policy;
use glob::Pattern;

/// What git forbids in a ref's name, and the signs of a regular expression or a list, which a glob
/// takes literally.
const FOREIGN_SIGNS: &[char] = &[' ', '~', '^', ':', '\\', '$', '|', ',', '{', '('];

/// The short names that the patterns are held against.
pub struct KnownRefs {
    pub default_branch: Option<String>,
    pub branches: Vec<String>,
    pub tags: Vec<String>,
    pub remotes: Vec<String>,
}

pub struct IdlePattern {
    pub problem: String,
    pub fix: String,
}

impl Policy {
    /// A glob for refs that are yet to be made is not among these.
    pub fn idle_patterns(&self, known: &KnownRefs) -> Vec<IdlePattern> {
        let mut idle = Vec::new();
        for pattern in self.protect.iter().flatten() {
            if !matches_any(pattern, &known.branches)
                && let Some(fix) = self.fix_for_branches(pattern, known)
            {
                let problem = format!("`{pattern}` in `protect` matches no branch");
                idle.push(IdlePattern { problem, fix });
            }
        }
        for pattern in &self.protect_tags {
            if !matches_any(pattern, &known.tags)
                && let Some(fix) = fix_for_tags(pattern, known)
            {
                let problem = format!("`{pattern}` in `protect_tags` matches no tag");
                idle.push(IdlePattern { problem, fix });
            }
        }
        idle
    }

    fn fix_for_branches(&self, pattern: &Pattern, known: &KnownRefs) -> Option<String> {
        let text = pattern.as_str();
        if let Some(tag) = without_namespace(text, "tags/") {
            return Some(move_to("protect_tags", tag));
        }
        if let Some(fix) = fix_spelling(text, "heads/", known) {
            return Some(fix);
        }
        if matches_any(pattern, &known.tags) {
            return Some(move_to("protect_tags", text));
        }
        // Beside the default branch, a name such as `master` or `develop` may be there for later.
        let default = known.default_branch.as_deref()?;
        let is_plain_name = Pattern::escape(text) == text;
        (is_plain_name && !self.protects(default, Some(default))).then(|| {
            format!("write \"{default}\", which is the default branch and is not protected")
        })
    }
}

fn fix_for_tags(pattern: &Pattern, known: &KnownRefs) -> Option<String> {
    let text = pattern.as_str();
    if let Some(branch) = without_namespace(text, "heads/") {
        return Some(move_to("protect", branch));
    }
    if known.branches.iter().any(|branch| branch == text) {
        return Some(move_to("protect", text));
    }
    fix_spelling(text, "tags/", known)
}

/// For a pattern that is not written as the short name of a ref in `namespace`.
fn fix_spelling(text: &str, namespace: &str, known: &KnownRefs) -> Option<String> {
    let tracking = without_namespace(text, "remotes/");
    let after_remote = tracking
        .unwrap_or(text)
        .split_once('/')
        .filter(|(remote, _)| {
            tracking.is_some() || *remote == "origin" || known.remotes.iter().any(|it| it == remote)
        });
    if let Some(name) = without_namespace(text, namespace).or(after_remote.map(|(_, name)| name)) {
        return Some(format!("write \"{name}\""));
    }
    if let Some(folder) = text.strip_suffix('/') {
        return Some(format!("write \"{folder}/*\""));
    }
    let is_malformed = text.is_empty()
        || text == "HEAD"
        || text.contains(FOREIGN_SIGNS)
        || text.contains("/.")
        || ["refs/", "/", "!", "."]
            .iter()
            .any(|start| text.starts_with(start));
    is_malformed
        .then(|| "write one short name or glob in each string, such as \"release/*\"".to_owned())
}

/// What follows `refs/NAMESPACE` or `NAMESPACE`.
fn without_namespace<'t>(text: &'t str, namespace: &str) -> Option<&'t str> {
    text.strip_prefix("refs/")
        .unwrap_or(text)
        .strip_prefix(namespace)
}

fn move_to(key: &str, name: &str) -> String {
    format!("take it out, and write {key} = [\"{name}\"]")
}

fn matches_any(pattern: &Pattern, names: &[String]) -> bool {
    names.iter().any(|name| pattern.matches(name))
}
