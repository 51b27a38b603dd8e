//! Works out from a project's manifests how it is tested, built, linted and type-checked.

use super::detected::Detected;
use super::project::Project;
use super::toolchain::Toolchain;
use super::toolchains;
use super::topic::Topic;

pub fn tests(project: &Project) -> Vec<Detected> {
    ask_toolchains(|toolchain| toolchain.detect_tests(project))
}

/// The commands for the build, lint or types.
pub fn commands(project: &Project, topic: Topic) -> Vec<String> {
    ask_toolchains(|toolchain| toolchain.detect_command(project, topic))
}

fn ask_toolchains<T>(detect: impl Fn(&dyn Toolchain) -> Option<T>) -> Vec<T> {
    let preferred = toolchains::all().filter(|toolchain| !toolchain.is_fallback());
    let found: Vec<T> = preferred.filter_map(&detect).collect();
    if !found.is_empty() {
        return found;
    }
    let fallbacks = toolchains::all().filter(|toolchain| toolchain.is_fallback());
    fallbacks.filter_map(&detect).collect()
}

/// Whether a check's name or command has a word that belongs to `topic`.
pub fn mentions_topic(text: &str, topic: Topic) -> bool {
    let is_known = |word: &str| {
        toolchains::names(|toolchain| toolchain.topic_words(topic))
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    text.split(|c: char| !c.is_alphanumeric()).any(is_known)
}
