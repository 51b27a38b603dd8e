//! Drops the claims that repeat an earlier one, and those that a stronger one implies.

use super::claim::{Assertion, TestScope};
use super::recognise_claims::ClaimCandidate;
use std::collections::{HashMap, HashSet};

/// How many tools one kind of claim is checked for, so that no message makes the gate slow.
const MAX_TOOLS: usize = 8;

/// A claim that names another tool is no repeat: "Clippy is clean. ESLint is clean." is two claims.
pub fn without_repeats(mut candidates: Vec<ClaimCandidate>) -> Vec<ClaimCandidate> {
    let mut seen = SeenClaims::default();
    for candidate in &candidates {
        seen.implied.extend(implied_by(&candidate.claim.assertion));
    }
    seen.assertions.clone_from(&seen.implied);

    candidates.retain(|candidate| seen.insert(candidate));
    candidates
}

#[derive(Default)]
struct SeenClaims {
    assertions: HashSet<Assertion>,
    /// Those that a stronger claim implies, whichever tests they name.
    implied: HashSet<Assertion>,
    /// For each assertion whose first claim named a tool, the tools that were named for it.
    tools: HashMap<Assertion, Vec<ToolMention>>,
}

struct ToolMention {
    sentence: usize,
    tool: String,
}

impl SeenClaims {
    /// Returns whether the candidate says something new.
    fn insert(&mut self, candidate: &ClaimCandidate) -> bool {
        let assertion = &candidate.claim.assertion;
        if let &Assertion::Tests { count, scope, .. } = assertion
            && self.implied.contains(&Assertion::tests(count, scope))
        {
            return false;
        }
        let is_first = self.assertions.insert(assertion.clone());
        let Some(tool) = &candidate.tool else {
            return is_first;
        };
        if !is_first && !self.tools.contains_key(assertion) {
            return false;
        }

        let sentence = candidate.sentence;
        let mentions = self.tools.entry(assertion.clone()).or_default();
        let is_repeat = mentions
            .iter()
            .any(|old| old.sentence == sentence || old.tool == *tool);
        if is_repeat || mentions.len() >= MAX_TOOLS {
            return false;
        }
        mentions.push(ToolMention {
            sentence,
            tool: tool.clone(),
        });
        true
    }
}

/// The weaker assertions that are true whenever this one is.
fn implied_by(assertion: &Assertion) -> Vec<Assertion> {
    let mut weaker = match assertion {
        &Assertion::Tests { count, scope, .. } => {
            let weaker: &[TestScope] = match scope {
                TestScope::Whole => &[
                    TestScope::AllUnlessMore,
                    TestScope::Counted,
                    TestScope::Part,
                ],
                TestScope::Part => &[],
                _ => &[TestScope::Counted, TestScope::Part],
            };
            weaker
                .iter()
                .map(|scope| Assertion::tests(count, *scope))
                .collect()
        }
        Assertion::Endpoint {
            url,
            method,
            ongoing,
            ..
        } => vec![Assertion::Endpoint {
            url: url.clone(),
            status: None,
            method: method.clone(),
            ongoing: *ongoing,
        }],
        Assertion::FileChanged { path, .. } => {
            vec![Assertion::FileChanged {
                path: path.clone(),
                may_be_new: false,
            }]
        }
        Assertion::FileCreated { path } | Assertion::Env { file: path, .. } => vec![
            Assertion::FileChanged {
                path: path.clone(),
                may_be_new: false,
            },
            Assertion::FileChanged {
                path: path.clone(),
                may_be_new: true,
            },
        ],
        _ => Vec::new(),
    };
    weaker.retain(|other| other != assertion);
    weaker
}
