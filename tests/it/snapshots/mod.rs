//! Snapshots of what the main commands print, how they exit, and the bytes that they sign.
//!
//! Each scenario is played twice, for text and for `--json`, and has three files under `expected/`.
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test it snapshots` and read
//! `git diff`.

mod normalise;
mod scenarios;
mod transcript;
