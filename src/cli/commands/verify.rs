//! `git receipt verify`.
use crate::cli::exit::exit_code;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::cli::values::parse_duration;
use crate::model::error::Result;
use crate::model::text;
use crate::model::verdict::Summary;
use crate::ops::context::Context;
use crate::ops::verify::against::{AgainstRequest, Compared, verify_against};
use crate::ops::verify::{self, Sample, Shard, Untrusted, Verified, VerifySubject};
use serde::Serialize;
use serde_json::json;
use std::process::ExitCode;
use std::time::Duration;

/// Replay a run in a clean checkout, here or on other hosts, and compare
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt verify --host ci-box\n  \
        git receipt verify --against origin/main\n  \
        git receipt verify HEAD --sample 10\n  \
        git receipt verify 7c1e09a4b2d3 --local --explain")]
pub struct Args {
    /// A commit, for the policy's checks on it, or one receipt [default: the working tree]
    #[arg(value_name = "REV|RECEIPT")]
    name: Option<String>,
    /// Find out whether the tests notice the change since BASE, and whether BASE's tests still pass
    #[arg(long, value_name = "BASE", conflicts_with_all = ["pending", "sample", "explain", "keep", "allow_untrusted"])]
    against: Option<String>,
    /// Only this check [default: all that are required]
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
    /// Replay there, over SSH; repeat it for several [default: git config receipt.host, else this
    /// machine]
    #[arg(long)]
    host: Vec<String>,
    /// Replay on this machine
    #[arg(long)]
    local: bool,
    /// Find the cause of a divergence by experiment, on this machine
    #[arg(long)]
    explain: bool,
    /// Leave the checkout in place, to look at
    #[arg(long)]
    keep: bool,
    /// End each command after this long [default: the check's timeout]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Run the command of a receipt whose signer the policy does not trust
    #[arg(long)]
    allow_untrusted: bool,
    /// Take the checks and signers from this revision, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// Replay here whatever on the fetched branches still lacks a replica
    #[arg(long, conflicts_with_all = ["name", "host", "allow_untrusted"])]
    pending: bool,
    /// Take only share I of N of what is pending
    #[arg(long, value_name = "I/N", requires = "pending", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Replay only this share of the checks that are PROVEN, drawn at random, and any that lacks a replica
    #[arg(long, value_name = "PERCENT", conflicts_with_all = ["pending", "allow_untrusted"], value_parser = parse_percent)]
    sample: Option<f64>,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<&'a Sample>,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or_else(|| "write a number from 0 to 100".to_owned())
}

fn describe_sample(sample: &Sample) -> String {
    let mut line = format!(
        "The sample has {} of {}",
        sample.drawn.len(),
        text::count(sample.proven, "PROVEN check")
    );
    if !sample.lacking_replica.is_empty() {
        line += &format!(
            "; a replica was wanted for {}",
            text::list(&sample.lacking_replica)
        );
    }
    if !sample.left_out.is_empty() {
        line += &format!(
            "; not PROVEN, and so left out: {}",
            text::list(&sample.left_out)
        );
    }
    line + "."
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    let shard = text.split_once('/').and_then(|(number, count)| {
        Some(Shard {
            number: number.parse().ok()?,
            count: count.parse().ok()?,
        })
    });
    shard
        .filter(|shard| (1..=shard.count).contains(&shard.number))
        .ok_or_else(|| "write it as 2/4, counting from 1".to_owned())
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    if let Some(base) = &args.against {
        return compare(args, base, context, terminal);
    }
    match verify::verify(context, &args.request())? {
        Verified::Replayed {
            report,
            places,
            sample,
        } => {
            let summary = &report.summary;
            terminal.report(
                &Output {
                    summary,
                    sample: sample.as_ref(),
                },
                |page| {
                    render::summary(page, summary, &report.places);
                    if places.len() > 1 {
                        render::host_table(page, summary, &places);
                    }
                    if let Some(sample) = &sample {
                        page.line(describe_sample(sample));
                    }
                },
            );
            Ok(exit_code(summary.overall.verdict()))
        }
        Verified::NothingDrawn { policy, sample } => {
            terminal.report(
                &json!({ "policy": policy, "checks": [], "sample": sample }),
                |page| page.line(describe_sample(&sample) + " Nothing was replayed."),
            );
            Ok(ExitCode::SUCCESS)
        }
        Verified::NothingPending { policy } => {
            terminal.report(&json!({ "policy": policy, "checks": [] }), |page| {
                page.line(
                    "Nothing on the fetched branches lacks a replica that this key and machine \
                     could give.",
                )
            });
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn compare(args: &Args, base: &str, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let request = AgainstRequest {
        revision: args.name.clone(),
        base: base.to_owned(),
        checks: args.check.clone(),
        hosts: args.host.clone(),
        local: args.local,
        timeout: args.timeout,
    };
    let Compared {
        policy,
        target,
        change,
    } = verify_against(context, &request)?;
    let mut report = json!(change);
    report["policy"] = json!(policy);
    report["commit"] = json!(target.commit);
    report["tree"] = json!(target.tree);
    terminal.report(&report, |page| render::change(page, &change));
    Ok(exit_code(change.judgement.verdict()))
}

impl Args {
    fn request(&self) -> verify::VerifyRequest {
        let subject = match &self.name {
            Some(name) => VerifySubject::Named(name.clone()),
            None if self.pending => VerifySubject::Pending(self.shard.unwrap_or(Shard {
                number: 1,
                count: 1,
            })),
            None => VerifySubject::WorkingTree,
        };
        verify::VerifyRequest {
            subject,
            checks: self.check.clone(),
            hosts: self.host.clone(),
            local: self.local,
            explain: self.explain,
            keep: self.keep,
            timeout: self.timeout,
            sample: self.sample,
            untrusted: if self.allow_untrusted {
                Untrusted::Run
            } else {
                Untrusted::Refuse
            },
        }
    }
}
