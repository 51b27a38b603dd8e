//! `git receipt publish`.

use crate::cli::render::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Page};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::publish::{PublishRequest, Published, Sent, State, publish};
use std::process::ExitCode;

/// Post the verdicts on a commit to GitHub, GitLab, Gitea or Forgejo, as commit statuses
///
/// It judges by the policy of the remote's default branch, and your own key counts only if that
/// lists it. It exits 0 whatever the verdict is; `check` is the gate.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt publish --dry-run\n  \
        git push && git receipt publish")]
pub struct Args {
    /// A commit; or a range, to ask for every commit in it
    #[arg(value_name = "REV|RANGE", default_value = "HEAD")]
    revision: String,
    /// Judge by this revision's checks and signers
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// The page that each status leads to, such as a CI job's log
    #[arg(long, value_name = "URL", value_parser = parse_link)]
    link: Option<String>,
    /// Show the statuses; it needs no token, and sends nothing
    #[arg(long)]
    dry_run: bool,
}

fn parse_link(text: &str) -> Result<String, String> {
    if text.starts_with("https://") || text.starts_with("http://") {
        Ok(text.to_owned())
    } else {
        Err("it must start with https:// or http://".to_owned())
    }
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let request = PublishRequest {
        revisions: args.revision.clone(),
        policy: args.policy.clone(),
        link: args.link.clone(),
        dry_run: args.dry_run,
    };
    let published = publish(context, &request)?;
    terminal.report(&published, |page| report(page, &published, args.dry_run));
    Ok(ExitCode::SUCCESS)
}

fn report(page: &mut Page, published: &Published, is_dry_run: bool) {
    let row = |Sent { status, .. }: &Sent| {
        let style = match status.state {
            State::Success => GOOD,
            State::Pending => DOUBTFUL,
            State::Failure => BAD,
        };
        vec![
            (style, status.state.name().to_owned()),
            (BOLD, status.context.clone()),
            (PLAIN, status.description.clone()),
        ]
    };
    page.table(&published.statuses.iter().map(row).collect::<Vec<_>>());

    let place = format!("commit {} of {}", published.commit.short(), published.url);
    let all = published.statuses.len();
    page.line(
        match published.statuses.iter().filter(|it| it.posted).count() {
            _ if is_dry_run => format!("Nothing was posted. These would go on {place}."),
            0 => format!("Nothing is new on {place}."),
            new if new == all => format!("Posted on {place}."),
            new => format!("Posted {new} of these on {place}; it had the others."),
        },
    );
    page.styled(&[(DIM, &format!("policy: {}", published.policy))]);
}
