//! Output behind the prefixes of wrappers, and the signs in it.

use super::captured::expected;
use super::{brief, captured, output_scanner, piped, scan};
use crate::ecosystem::output::OnFailure;
use crate::ecosystem::output::signs::compile;
use crate::ecosystem::output::{Console, Meaning};
use crate::ecosystem::test_runners::all_signs;

/// Each makes the prefix of a package's line with this number.
const WRAPPERS: &[fn(&str, usize) -> String] = &[
    |package, _| format!("packages/{package} test: "),
    |package, _| format!("@scope/{package}:test: "),
    |package, _| format!("\x1b[36m[{package}]\x1b[0m "),
    |package, _| format!("{package}-1  | "),
    |package, _| format!("{package}\t"),
    |package, _| format!("{package} "),
    |package, _| format!("{package}|"),
    |package, _| format!("outer:test: {package} test: "),
    |package, line| format!("2026-01-31T12:00:{:02}.{line}Z {package}: ", line % 60),
    |package, line| format!("[{package}] [9:{:02}:07] ", line % 60),
    |package, line| format!("#{package} {}.{:03} ", line / 2, line % 1000),
];

fn lines_of(scenario: &str, package: &str, wrapper: fn(&str, usize) -> String) -> Vec<String> {
    let output = [captured(scenario, "stdout"), captured(scenario, "stderr")].concat();
    let output = String::from_utf8(output).unwrap();
    let lines = output.lines().enumerate();
    lines
        .map(|(number, line)| format!("{}{line}\n", wrapper(package, number)))
        .collect()
}

fn interleaved(mut outputs: Vec<Vec<String>>, random: &mut fastrand::Rng) -> String {
    let mut text = String::new();
    outputs.retain(|lines| !lines.is_empty());
    while !outputs.is_empty() {
        let index = random.usize(..outputs.len());
        text += &outputs[index].remove(0);
        outputs.retain(|lines| !lines.is_empty());
    }
    text
}

fn counts(output: &str) -> [u64; 4] {
    scan(&[output.as_bytes()]).map_or([0; 4], |it| {
        [it.passed, it.failed, it.skipped, it.build_errors]
    })
}

fn console(output: &str) -> Console {
    let mut scanner = output_scanner();
    scanner.feed(0, output.as_bytes());
    scanner.finish(OnFailure::MayGoOn)
}

fn passing_and_failing() -> Vec<String> {
    let scenarios = expected().map(|(scenario, _)| scenario);
    scenarios
        .filter(|name| {
            ["/pass", "/fail", "/noisy"]
                .iter()
                .any(|kind| name.contains(kind))
        })
        .collect()
}

#[test]
fn two_packages_side_by_side_add_up_behind_any_prefix() {
    let scenarios = passing_and_failing();
    let mut random = fastrand::Rng::with_seed(3);
    let mut wrong = Vec::new();
    for first in &scenarios {
        for (number, wrapper) in WRAPPERS.iter().enumerate() {
            let second = random.choice(&scenarios).unwrap();
            let [a, b] =
                [first, second].map(|it| counts(&lines_of(it, "", |_, _| String::new()).concat()));
            let outputs = vec![
                lines_of(first, "a", *wrapper),
                lines_of(second, "ab", *wrapper),
            ];
            let together = counts(&interleaved(outputs, &mut random));
            if together != [0, 1, 2, 3].map(|index| a[index] + b[index]) {
                wrong.push(format!(
                    "{first} and {second} behind {number}: {together:?}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn failures_are_named_with_their_package_and_outcomes_are_not() {
    for (wrapper, label) in [
        (0, "packages/api test"),
        (1, "@scope/api:test"),
        (2, "api"),
        (8, "api"),
    ] {
        let report = scan(&[lines_of("mocha/fail", "api", WRAPPERS[wrapper])
            .concat()
            .as_bytes()]);
        assert_eq!(brief(&report), format!("mocha 1/1/1 [{label}: subtracts]"));
        assert_eq!(
            report.unwrap().outcomes,
            piped(&["mocha/fail"]).unwrap().outcomes
        );
    }
}

#[test]
fn a_prefixed_run_that_a_test_prints_is_not_counted() {
    let nested = lines_of("pytest/fail", "child", WRAPPERS[2]).concat();
    let output = String::from_utf8(captured("cargo/pass", "stdout")).unwrap();
    let output = output.replacen(
        "test adds ... ok\n",
        &format!("test adds ... ok\n{nested}"),
        1,
    );
    assert!(output.contains("[child]"));
    assert_eq!(counts(&output), [3, 0, 1, 0]);
}

#[test]
fn words_that_quote_a_runner_are_no_prefix() {
    assert_eq!(counts("expected: 1 failed in 0.12s\n"), [0; 4]);
    assert_eq!(
        counts("+ echo 1..1\n1..1\n+ echo ok 1\nok 1\n"),
        [1, 0, 0, 0]
    );
    assert_eq!(
        console("note: running 3 tests\nnote: done\n"),
        Console::default()
    );
}

#[test]
fn node_runs_side_by_side_add_up_with_no_prefix_too() {
    let output = String::from_utf8(captured("node/pass", "stdout")).unwrap();
    let (header, rest) = output.split_once('\n').unwrap();
    let (tests, summary) = rest.split_at(rest.rfind("\n1..").unwrap() + 1);
    for parts in [
        [header, "\n", header, "\n", tests, summary, tests, summary],
        [header, "\n", tests, header, "\n", tests, summary, summary],
        [header, "\n", tests, header, "\n", summary, tests, summary],
    ] {
        let console = console(&parts.concat());
        assert_eq!(
            (brief(&console.tests), console.signs),
            ("node 4/0/2".into(), vec![])
        );
    }
}

#[test]
fn a_sign_counts_unless_a_test_printed_it() {
    let sign = "!!! _pytest.outcomes.Exit: x !!!\n";
    let run = |inside: &str| format!("1..2\nok 1\n{inside}ok 2\n");
    assert_eq!(console(&(run("") + sign)).signs, [Meaning::Stopped]);
    assert_eq!(console(&run(sign)).signs, []);

    let beside = format!("a: 1..2\na: ok 1\nb: {sign}a: ok 2\n");
    assert_eq!(console(&beside).signs, [Meaning::Stopped]);
    assert_eq!(console(&beside.replace("b: ", "a: ")).signs, []);
}

#[test]
fn past_the_limit_on_prefixes_a_run_is_not_whole() {
    let packages = |count| {
        (0..count)
            .map(|n| format!("p{n}: 1..1\np{n}: ok 1\n"))
            .collect::<String>()
    };
    assert_eq!(counts(&packages(1000))[0], 1000);
    assert_eq!(console(&packages(1000)).signs, []);
    assert_eq!(console(&packages(1001)).signs, [Meaning::Stopped]);
}

#[test]
fn every_sign_has_a_pattern_that_compiles() {
    for sign in all_signs() {
        assert!(compile(sign).is_some(), "{:?}", sign.meaning);
    }
}

#[test]
fn a_sign_is_found_wherever_the_chunks_are_cut() {
    let output = "some words\n!!! _pytest.outcomes.Exit: x !!!\nmore words\n".as_bytes();
    for size in 1..output.len() {
        let mut scanner = output_scanner();
        for chunk in output.chunks(size) {
            scanner.feed(0, chunk);
        }
        assert_eq!(
            scanner.finish(OnFailure::Stops).signs,
            [Meaning::Stopped],
            "{size}"
        );
    }
}
