//! The way on where the policy asks for a particular signer.

use super::commands::either;
use crate::model::verdict::{Situation, StoredSituation};

/// For `check-changed`. A run under the old definition comes last, since that may be what no longer works.
pub fn adopt_definition(situation: &Situation) -> String {
    let waive = |situation: &Situation| {
        format!("{} --waive check-changed", situation.about_check("accept"))
    };
    let Some(stored) = &situation.stored else {
        return format!(
            "to adopt the new definition, a human signer: {}",
            waive(situation)
        );
    };
    if situation.policy.is_none() {
        // The tree defines the check as the policy does, and the run was of something else.
        return situation.run(&[]);
    }

    let mut ways = Vec::new();
    if stored.commit.is_none() && !stored.humans.includes_reader && !stored.humans.others.is_empty()
    {
        ways.push(format!("to adopt the new definition, commit it; `git receipt check` then says what to ask of {}", either(&stored.humans.others)));
    } else if let Some(waiver) = stored.humans.to_give(situation, waive) {
        let first = if stored.humans.includes_reader {
            ":"
        } else {
            ", push it to another branch, where"
        };
        ways.push(format!("to adopt the new definition{first} {waiver}"));
    } else if !stored.on_server {
        let revision = situation.revision.as_deref().unwrap_or("HEAD");
        ways.push(format!(
            "to adopt the new definition: git -c receipt.policy={revision} push"
        ));
    }
    if !stored.policy_definition_failed {
        ways.push(format!(
            "to prove it under the old definition: {}",
            situation.run(&[])
        ));
    }
    if ways.is_empty() {
        ways.push(appoint_human(stored));
    }
    ways.join("; or, ")
}

fn appoint_human(stored: &StoredSituation) -> String {
    let name = stored.signers.others.first().map_or("NAME", String::as_str);
    format!(
        "only a signer with the `human` role can adopt a new definition here, and there is none; \
         on a commit that keeps the old definition, {name} can push the result of: git receipt key trust {} --human",
        shell_words::quote(name)
    )
}

/// For `untrusted-signer`.
pub fn trust_key(situation: &Situation) -> String {
    let stored = situation.stored.clone().unwrap_or_default();
    let run = situation.run(&[]);
    let add = "add that key on the default branch (git receipt key trust NAME KEY)";
    match stored.signers.others.as_slice() {
        [] if stored.on_server => format!("whoever runs this server must {add}"),
        [] => format!("{run}; or {add}"),
        names if stored.signers.includes_reader => format!("{run}; or {} can {add}", either(names)),
        names => format!(
            "{} can {add}, or can run: {}; git receipt push",
            either(names),
            situation.elsewhere().run(&[])
        ),
    }
}

/// For `needs-replica`.
pub fn get_replica(situation: &Situation) -> String {
    let stored = situation.stored.clone().unwrap_or_default();
    let verify = situation.about_check("verify");
    let by_person = stored.replayers.to_give(situation, |situation| {
        situation.about_check("verify") + " --local"
    });
    match (&stored.untrusted_host, &situation.host, by_person) {
        (Some(host), _, _) => {
            format!("add the key of {host} on the default branch, with the command above")
        }
        (None, Some(host), _) => format!("{verify} --host {}", shell_words::quote(host)),
        (None, None, Some(by_person)) => by_person,
        (None, None, None) => format!("{verify} --host HOST"),
    }
}
