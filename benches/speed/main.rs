//! Runs git-receipt and a baseline in turn, on repositories and stores that it makes itself, and
//! prints ratios.
//!
//! `cargo bench --bench speed [-- GROUP… | --repository PATH]`

mod ci;
mod fixtures;
mod inputs;
mod measure;
mod scale;
mod store;
#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod workspace;

/// The benchmarks use sshd and real test runners.
const TIER: support::Tier = support::Tier::Full;

const GROUPS: &[(&str, fn())] = &[
    ("run", workspace::run),
    ("agent", workspace::agent),
    ("output", workspace::output),
    ("replay", workspace::replay),
    ("check", store::check),
    ("store", store::large),
    ("push", store::push),
    ("disk", scale::disk),
    ("crowd", scale::crowd),
    ("rev", scale::one_commit),
    ("changes", scale::large_changes),
    ("warm", inputs::warm),
    ("carried", inputs::carried),
    ("jobs", inputs::jobs),
    ("cargo", inputs::cargo),
    ("ci", ci::proved),
];

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    println!(
        "| Work | Baseline | Ours | Baseline | Ratio (quartiles) | Target |\n|---|---|---|---|---|---|"
    );
    if let [flag, path] = &arguments[..]
        && flag == "--repository"
    {
        return workspace::real(path);
    }
    for name in &arguments {
        assert!(
            GROUPS.iter().any(|(group, _)| group == name),
            "the groups are {:?}",
            GROUPS.iter().map(|group| group.0).collect::<Vec<_>>()
        );
    }
    GROUPS
        .iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|wanted| wanted == name))
        .for_each(|(_, group)| group());
}
