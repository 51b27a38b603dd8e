//! Times two things in turn, so that whatever else the machine does falls on both.

use crate::support::Place;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Does something once, and gives the seconds that its measured part took.
pub type Timed<'a> = &'a dyn Fn() -> f64;

/// Whether the build that `AGAINST` names is being timed just now, in place of ours.
static TIMING_OTHER_BUILD: AtomicBool = AtomicBool::new(false);

/// The folder of another build of `git-receipt`, which is then the baseline of every row.
fn other_build() -> Option<PathBuf> {
    std::env::var_os("AGAINST").map(PathBuf::from)
}

fn with_other_build(work: Timed) -> f64 {
    TIMING_OTHER_BUILD.store(true, Ordering::Relaxed);
    let seconds = work();
    TIMING_OTHER_BUILD.store(false, Ordering::Relaxed);
    seconds
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Runs `line` with no shell in between. It must succeed.
pub fn time(place: &Place, line: &str) -> f64 {
    time_with_input(place, line, "")
}

pub fn time_with_input(place: &Place, line: &str, input: &str) -> f64 {
    let words = shell_words::split(line).unwrap();
    let mut place = place.clone();
    if let Some(folder) = other_build() {
        // Hooks find git-receipt on PATH. Both builds take this step, so that it favours neither.
        let path = place.sh("printf %s \"$PATH\"").ok().stdout;
        if TIMING_OTHER_BUILD.load(Ordering::Relaxed) {
            place = place.with_env("PATH", format!("{}:{path}", folder.display()));
        }
    }
    let program = place.sh(&format!("command -v {}", words[0])).ok().stdout;
    let mut command = place.command(program.trim());
    command
        .args(&words[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::null());
    seconds(|| {
        let mut child = command.spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "{line}: {}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
    })
}

fn quartile(mut values: Vec<f64>, which: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * which / 4]
}

/// Prints a row. The first round warms the caches and is not counted.
pub fn compare(
    work: &str,
    baseline: &str,
    target: &str,
    rounds: usize,
    ours: Timed,
    theirs: Timed,
) {
    let same_work = || with_other_build(ours);
    let (baseline, target, theirs): (_, _, Timed) = match other_build() {
        Some(_) => ("the other build", "", &same_work),
        None => (baseline, target, theirs),
    };
    let pairs: Vec<(f64, f64)> = (0..=rounds).map(|_| (ours(), theirs())).collect();
    let column = |value: fn(&(f64, f64)) -> f64, which: usize| {
        quartile(pairs[1..].iter().map(value).collect(), which)
    };
    let [low, median, high] = [1, 2, 3].map(|which| column(|(ours, theirs)| ours / theirs, which));
    let (ours, theirs) = (
        column(|pair| pair.0, 2) * 1000.0,
        column(|pair| pair.1, 2) * 1000.0,
    );
    let digits = if median < 0.1 { 3 } else { 2 };
    println!(
        "| {work} | {baseline} | {ours:.1} ms | {theirs:.1} ms | {median:.digits$} ({low:.digits$}–{high:.digits$}) | {target} |"
    );
}

pub fn fact(work: &str, value: String, target: &str) {
    println!("| {work} | | {value} | | | {target} |");
}

/// Prints the most memory that `line` held at once.
pub fn peak_memory(work: &str, target: &str, place: &Place, line: &str) {
    let script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); \
                  print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let kib: u64 = place
        .sh(&format!("python3 -c '{script}' {line}"))
        .ok()
        .stdout
        .trim()
        .parse()
        .unwrap();
    fact(
        &format!("memory: {work}"),
        format!("{} MiB", kib >> 10),
        target,
    );
}
