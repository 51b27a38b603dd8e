//! `git receipt completions`.
use crate::cli::terminal::Terminal;
use crate::model::text;
use clap::ValueEnum;
use std::process::ExitCode;

/// Git's own bash completion calls `_git_receipt`, with git and its options still among the words.
const BASH_AFTER_GIT: &str = r#"
_git_receipt() {
    local start=${__git_cmd_idx:-1}
    local word=${cur-} previous=${prev-}
    # shellcheck disable=SC2154 # git's completion sets words and cword
    local COMP_CWORD=$((cword - start)) COMP_WORDS=(git-receipt "${words[@]:start+1}")
    if [[ $word == --*=* ]]; then
        previous=${word%%=*} word=${word#*=}
        COMP_WORDS[COMP_CWORD++]=$previous
    fi
    _git__receipt git-receipt "$word" "$previous"
    # Git turns the space after a completion off.
    compopt +o nospace 2>/dev/null || true
}
"#;

/// Fish has a bridge of its own to `git-*` programs, which finds none of them in version 3.6.0.
const FISH_AFTER_GIT: &str = "
function __fish_git_receipt_after_git
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- receipt $words)]
    complete -C (string join ' ' -- git-receipt (string escape -- $words) \
    (commandline -ct | string collect -a))
end
complete -c git -n '__fish_git_using_command receipt' -f -a '(__fish_git_receipt_after_git)'
";

/// Print the script that completes `git receipt` in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git receipt completions bash > ~/.local/share/bash-completion/completions/git-receipt
  git receipt completions zsh > \"${fpath[1]}/_git-receipt\"
  git receipt completions fish > ~/.config/fish/conf.d/git-receipt.fish")]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: &Args, mut command: clap::Command, terminal: &Terminal) -> ExitCode {
    let (generator, ending) = match args.shell {
        Shell::Bash => (clap_complete::Shell::Bash, BASH_AFTER_GIT),
        Shell::Zsh => (clap_complete::Shell::Zsh, ""),
        Shell::Fish => (clap_complete::Shell::Fish, FISH_AFTER_GIT),
    };
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut command, "git-receipt", &mut script);
    // For bash, the generator spells a name with a dash in two ways, and then no subcommand
    // matches.
    let script = text::decode(&script).replace("git__subcmd__receipt", "git__receipt") + ending;
    terminal.document("script", script.as_bytes());
    ExitCode::SUCCESS
}
