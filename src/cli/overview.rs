//! The help of `git receipt -h`: the commands in groups, by the job that they do.

use clap::Command;
use clap::builder::StyledStr;
use std::fmt::Write;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Every day", &["init", "run", "check", "verify", "status"]),
    ("Look at receipts", &["log", "show", "ledger", "audit"]),
    (
        "Work with a coding agent",
        &["claims", "rollback", "lesson", "guard", "mcp"],
    ),
    ("Share", &["push", "fetch", "publish", "export", "import"]),
    ("Decide what counts", &["key", "accept", "retract"]),
    (
        "Set up and tidy",
        &["demo", "doctor", "purge", "completions", "man"],
    ),
    ("Called by other programs", &["hook", "serve"]),
];

/// Clap knows only one list of commands. So each group is rendered as the list of a command of its own.
pub fn with_grouped_commands(parser: Command) -> Command {
    let heading = *parser.get_styles().get_header();
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        let members = names.iter().enumerate().map(|(position, name)| {
            let member = parser
                .find_subcommand(name)
                .expect("a group lists only commands");
            member.clone().display_order(position)
        });
        let list = Command::default()
            .subcommands(members)
            .disable_help_subcommand(true)
            .max_term_width(super::arguments::MAX_HELP_WIDTH)
            .help_template("{subcommands}")
            .render_help();
        write!(template, "\n{heading}{title}:{heading:#}\n{}", list.ansi())
            .expect("it is a string");
    }
    write!(
        template,
        "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    )
    .expect("it is a string");
    parser.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::arguments::Cli;
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let parser = Cli::command();
        let mut commands = Vec::from_iter(parser.get_subcommands().map(Command::get_name));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}
