//! Finds the places in a text where a secret starts.
//!
//! An anchor is the first bytes of a known value, or the prefix of a shape. The text is searched
//! for anchors, and is examined closely only where one lies.

use super::token_shapes::SHAPES;
use super::window::{SecretMatch, StreamState};
use crate::model::error::OrLog;
use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use std::sync::OnceLock;

/// Only this much of a value goes into the searcher, which keeps it small.
const ANCHOR_BYTES: usize = 8;
/// In a text up to this long, trying every place costs less than building the searcher.
const SHORT_TEXT_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct SecretFinder {
    /// Sorted, so that those with one first byte lie together.
    pub values: Vec<Vec<u8>>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl SecretFinder {
    pub fn new(mut values: Vec<Vec<u8>>) -> Self {
        values.sort();
        values.dedup();
        Self {
            values,
            searcher: OnceLock::new(),
        }
    }

    /// The first place at or after `from` where a whole anchor lies.
    pub fn next_anchor(&self, text: &[u8], from: usize) -> Option<usize> {
        if (text.len() > SHORT_TEXT_BYTES || self.searcher.get().is_some())
            && let Some(searcher) = self.searcher()
        {
            let found = searcher.find(Input::new(text).range(from..))?;
            return Some(found.start());
        }
        (from..text.len()).find(|&at| self.starts_with_anchor(&text[at..]))
    }

    /// The first place at or after `from` where the end of `text` cuts an anchor short.
    pub fn cut_anchor(&self, text: &[u8], from: usize) -> Option<usize> {
        let longest = self.anchors().map(<[u8]>::len).max().unwrap_or(0);
        let earliest = text.len().saturating_sub(longest).max(from);
        (earliest..text.len()).find(|&at| self.may_grow_into_anchor(&text[at..]))
    }

    /// What each value and each shape finds at this place. The spans count from `at`.
    pub fn matches_at(
        &self,
        text: &[u8],
        at: usize,
        state: StreamState,
    ) -> impl Iterator<Item = SecretMatch> {
        let (before, rest) = text.split_at(at);
        let first = self
            .values
            .partition_point(|value| value.first() < rest.first());
        let values = self.values[first..]
            .iter()
            .take_while(move |value| value.first() == rest.first())
            .map(move |value| match_value(value, rest, state));
        let shapes = SHAPES
            .iter()
            .filter(move |shape| begins_with(rest, shape.prefix.as_bytes()))
            .map(move |shape| shape.examine(before, rest, state));
        values.chain(shapes)
    }

    fn anchors(&self) -> impl Iterator<Item = &[u8]> {
        let of_values = self
            .values
            .iter()
            .map(|value| &value[..value.len().min(ANCHOR_BYTES)]);
        let of_shapes = SHAPES.iter().map(|shape| shape.prefix.as_bytes());
        of_values.chain(of_shapes)
    }

    fn starts_with_anchor(&self, text: &[u8]) -> bool {
        self.anchors().any(|anchor| begins_with(text, anchor))
    }

    fn may_grow_into_anchor(&self, tail: &[u8]) -> bool {
        self.anchors()
            .any(|anchor| anchor.len() > tail.len() && anchor.starts_with(tail))
    }

    fn searcher(&self) -> Option<&AhoCorasick> {
        let build = || {
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .kind(Some(AhoCorasickKind::DFA))
                .build(self.anchors())
                .or_log("build the searcher for secrets")
        };
        self.searcher.get_or_init(build).as_ref()
    }
}

fn match_value(value: &[u8], text: &[u8], state: StreamState) -> SecretMatch {
    if begins_with(text, value) {
        SecretMatch::Secret(0..value.len())
    } else if state == StreamState::Open && begins_with(value, text) {
        SecretMatch::Undecided
    } else {
        SecretMatch::Nothing
    }
}

/// `starts_with`, without a call to `memcmp` for the usual mismatch.
fn begins_with(text: &[u8], prefix: &[u8]) -> bool {
    text.first() == prefix.first() && text.starts_with(prefix)
}
