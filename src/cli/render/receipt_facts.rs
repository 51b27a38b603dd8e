//! What a receipt says, as labels and values, for the terminal and for HTML.

use super::size;
use crate::model::receipt::{Receipt, Signed, Snapshot};
use crate::model::verdict::Standing;

pub fn facts(signed: &Signed, standing: Option<&Standing>) -> Vec<(&'static str, String)> {
    let receipt = &signed.receipt;
    let signer = standing.and_then(signer_name).unwrap_or("not trusted");

    let mut facts = Facts::default();
    facts.add("receipt", signed.id());
    facts.add_related_receipts(receipt);
    facts.add_request(receipt);
    facts.add_files(receipt);
    facts.add_results(receipt);
    facts.add_origin(receipt);
    facts.add("signer", format!("{signer} · {}", signed.line.key));
    if receipt.output_bytes > 0 {
        facts.add("output", describe_output(signed));
    }
    facts.0
}

pub fn signer_name(standing: &Standing) -> Option<&str> {
    match standing {
        Standing::Listed { name, .. } => Some(name),
        Standing::Own => Some("you (trusted only here)"),
        Standing::Refused(_) => None,
    }
}

#[derive(Default)]
struct Facts(Vec<(&'static str, String)>);

impl Facts {
    /// An empty value is left out.
    fn add(&mut self, label: &'static str, value: impl ToString) {
        let value = value.to_string();
        if !value.is_empty() {
            self.0.push((label, value));
        }
    }

    fn add_if_set(&mut self, label: &'static str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(label, value);
        }
    }

    fn add_related_receipts(&mut self, receipt: &Receipt) {
        self.add_if_set("replay of", receipt.replay_of);
        self.add_if_set("retracts", receipt.retracts);
        for check in receipt.change.iter().flat_map(|it| &it.checks) {
            for id in &check.receipts {
                self.add("rests on", id);
            }
        }
        self.add_if_set("countersigns", receipt.countersigns);
        if let Some(session) = &receipt.session {
            self.add_if_set("follows", session.follows);
            self.add_if_set("rollback of", session.rollback_of);
        }
    }

    fn add_request(&mut self, receipt: &Receipt) {
        self.add_if_set("claim", receipt.claim.as_ref());
        self.add_if_set("task", receipt.task.as_ref());
        if let Some(definition) = &receipt.definition {
            self.add("command", definition.describe());
        }
    }

    fn add_files(&mut self, receipt: &Receipt) {
        let checkout = if receipt.clean {
            " (in a fresh checkout)"
        } else if receipt.whole_tree.is_some() {
            " (in a warm checkout)"
        } else {
            ""
        };
        self.add("tree", format!("{}{checkout}", receipt.workspace_before));
        self.add_if_set(
            "inputs of",
            receipt.whole_tree.map(|tree| format!("tree {tree}")),
        );
        if receipt.workspace_after != receipt.workspace_before {
            self.add("tree after", receipt.workspace_after);
        }
        self.add("HEAD", describe_head(receipt));
        self.add_if_set("snapshot", receipt.snapshot.map(describe_snapshot));
        self.add(
            "untracked",
            receipt.some_of("untracked", &receipt.untracked),
        );
    }

    fn add_results(&mut self, receipt: &Receipt) {
        if let Some(tests) = &receipt.tests {
            self.add("tests", format!("{} ({})", tests.counts(), tests.runner));
            for name in &tests.failing {
                self.add("failed", name);
            }
        }
        for observation in &receipt.observations {
            self.add("observed", &observation.detail);
        }
        for (path, digest) in &receipt.artifacts {
            self.add("artifact", format!("{path} {digest}"));
        }
    }

    /// When and where it was made, and by whom.
    fn add_origin(&mut self, receipt: &Receipt) {
        self.add_if_set("finished", receipt.finished_at.map(|at| at.brief()));

        let machine = &receipt.environment;
        self.add(
            "host",
            format!("{} ({} {})", machine.host, machine.os, machine.arch),
        );
        for version in machine.tools.values() {
            self.add("tool", version);
        }

        let actor = &receipt.actor;
        let known: Vec<&str> = [&actor.agent, &actor.session, &actor.trigger]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect();
        self.add("actor", known.join(" · "));
    }
}

fn describe_head(receipt: &Receipt) -> String {
    let commit = match receipt.revision {
        Some(commit) => commit.to_string(),
        None => "no commit yet".to_owned(),
    };
    match &receipt.branch {
        Some(branch) => format!("{commit} on {branch}"),
        None => commit,
    }
}

fn describe_snapshot(snapshot: Snapshot) -> &'static str {
    if snapshot == Snapshot::Kept {
        "uncommitted files, kept"
    } else {
        "uncommitted files, too large to keep"
    }
}

fn describe_output(signed: &Signed) -> String {
    let receipt = &signed.receipt;
    let mut amount = size(receipt.output_bytes);
    if receipt.output_cut > 0 {
        amount += &format!(", and {} cut from the middle", size(receipt.output_cut));
    }
    format!(
        "{amount} · git receipt show --output {}",
        signed.id().short()
    )
}
