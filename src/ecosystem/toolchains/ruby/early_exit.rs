//! When an example calls `exit`, RSpec prints its usual summary, with that example among the
//! passes and without the later ones. So RSpec is asked to load a file that tells.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::output::{Meaning, Sign};
use crate::ecosystem::toolchain::HELPER_FILE;
use crate::model::error::OrLog;
use crate::sys::process::Launch;
use std::fs;
use std::path::Path;

pub const OPTIONS_VARIABLE: &str = "SPEC_OPTS";

/// It puts the variable back, so that an RSpec which an example starts is left alone. A child that
/// an example forks runs this too, and may exit as it likes.
const WATCHER: &str = r#"theirs = ENV["SPEC_OPTS"].to_s.sub(/\A--require .*?git_receipt_helper\.rb'? ?/, "")
ENV["SPEC_OPTS"] = theirs.empty? ? nil : theirs
runner = Process.pid
at_exit do
  by_example = $!.is_a?(SystemExit) && $!.backtrace.to_a.any? { |line| line.include?("/rspec/core/example") }
  [STDOUT, STDERR].each { |stream| stream.puts "\ngit-receipt: an example ended RSpec early" } if by_example && Process.pid == runner
end
"#;

pub const SIGN: Sign = Sign::new(
    "an example ended",
    "git-receipt: an example ended RSpec early",
    Meaning::Stopped,
);

pub fn watch(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    if !may_run_rspec(run) || run.has_default_for(OPTIONS_VARIABLE) {
        return;
    }
    let file = folder.join(HELPER_FILE).with_extension("rb");
    if fs::write(&file, WATCHER)
        .or_log("write a file for RSpec")
        .is_some()
    {
        let theirs = launch.variable(OPTIONS_VARIABLE);
        let options = format!(
            "--require {} {theirs}",
            shell_words::quote(&file.to_string_lossy())
        );
        launch
            .variables
            .insert(OPTIONS_VARIABLE.into(), options.into());
    }
}

fn may_run_rspec(run: &CheckRun) -> bool {
    run.may_start("rspec") || run.is_below_any(&[".rspec", "spec/spec_helper.rb"])
}
