//! The real runners' output, as `tests/fixtures/capture-reports` recorded it.

use super::{brief, captured, names, on_terminal, output_scanner, piped, reports};
use crate::ecosystem::output::OnFailure;

/// Scenarios, and the report that each of them must give. Where a runner tells more or less on a
/// terminal, that report follows a `|`.
const EXPECTED: &str = "
cargo: pass pass-quiet noisy noisy-shown = cargo 3/0/1
cargo: fail fail-noisy = cargo 1/1/1 [subtracts]
cargo: none = cargo 0/0/0
cargo: skipped = cargo 0/0/1
cargo: broken = cargo 0/0/0 broken 1
cargo: hang hang-quiet = cargo 0/1/0 [subtracts]
cargo: pass-nextest pass-nextest-all noisy-nextest = nextest 3/0/1
cargo: fail-nextest fail-noisy-nextest = nextest 2/1/1 [sample subtracts]
cargo: none-nextest = nextest 0/0/4
cargo: hang-nextest hang-nextest-terminated = nextest 0/1/0 [sample subtracts]
pytest: pass pass-quiet pass-verbose noisy noisy-shown = pytest 2/0/1
pytest: pass-silent = unrecognised
pytest: fail fail-xdist fail-noisy fail-noisy-quiet = pytest 1/1/1 [test_sample.py::test_subtracts]
pytest: none = pytest 0/0/0
pytest: skipped = pytest 0/0/1
pytest: broken = pytest 0/0/0 broken 1
pytest: hang = pytest 0/1/0
pytest: hang-quiet = 0/1/0
pytest: hang-interrupted = pytest 0/1/0 [test_sample.py::test_subtracts]
pytest: unusual = pytest 2/1/1 [unusual.py::test_needs_fixture]
unittest: pass pass-verbose noisy noisy-verbose = unittest 2/0/1
unittest: fail fail-verbose fail-noisy = unittest 1/1/1 [test_sample.Sample.test_subtracts]
unittest: none = unittest 0/0/0
unittest: skipped = unittest 0/0/1
unittest: broken = unittest 0/0/0 broken 1
unittest: hang hang-interrupted = 0/1/0
unittest: hang-verbose = unittest 0/1/0 [test_sample.Sample.test_subtracts]
unittest: unusual = unittest 1/0/2
go: pass pass-json noisy = go 2/0/1
go: pass-cached = go 2/0/1 cached
go: pass-plain = unrecognised
go: fail fail-json fail-noisy crash = go 1/1/1 [example.com/sample::TestSubtracts]
go: fail-plain = go 0/1/0 [example.com/sample::TestSubtracts]
go: none = go 0/0/0
go: skipped = go 0/0/1
go: broken = go 0/0/0 broken 1
go: hang hang-interrupted = go 0/1/0 [TestSubtracts]
go: subtests = go 3/0/2
node: pass pass-spec noisy = node 2/0/1
node: fail fail-noisy = node 1/1/1 [subtracts]
node: none = node 0/0/0
node: skipped = node 0/0/3
node: broken = node 0/0/0 broken 1
node: hang hang-interrupted hang-terminated = node 0/1/0 [subtracts]
tap: pass = tap 2/0/1
tap: fail = tap 1/1/1 [subtracts]
tap: none = tap 0/0/0
tap: hang = tap 0/1/0 [subtracts]
jest: pass pass-verbose noisy = jest 2/0/1
jest: fail fail-noisy = jest 1/1/1 [sample › subtracts]
jest: none = jest 0/0/0
jest: skipped = jest 0/0/3
jest: broken = jest 0/0/0 broken 1
jest: hang = jest 0/1/0 [sample › subtracts]
vitest: pass pass-verbose noisy = vitest 2/0/1
vitest: fail fail-noisy fail-junit = vitest 1/1/1 [subtracts]
vitest: none = vitest 0/0/0
vitest: skipped = vitest 0/0/3
vitest: broken = vitest 0/0/0 broken 1
vitest: hang = vitest 0/1/0 [subtracts]
mocha: pass pass-dot noisy = mocha 2/0/1
mocha: pass-tap = tap 2/0/1
mocha: fail fail-noisy = mocha 1/1/1 [subtracts]
mocha: none = mocha 0/0/0
mocha: skipped = mocha 0/0/1
mocha: broken = mocha 0/0/0 broken 1
mocha: hang hang-interrupted = mocha 0/1/0 [subtracts]
rspec: pass pass-documentation noisy = rspec 2/0/1
rspec: fail fail-noisy = rspec 1/1/1 [sample subtracts]
rspec: none = rspec 0/0/0
rspec: skipped = rspec 0/0/1
rspec: broken = rspec 0/0/0 broken 1
rspec: hang = rspec 0/1/0 [subtracts]
ctest: pass pass-parallel pass-repeat noisy flaky = ctest 2/0/2
ctest: pass-progress = ctest 2/0/2 | ctest 2/0/2
ctest: fail fail-noisy fail-crash fail-timeout fail-repeat = ctest 1/1/2 [subtracts]
ctest: none = ctest 0/0/0
ctest: skipped = ctest 0/0/1
ctest: listed = unrecognised
ctest: broken = ctest 2/0/2 broken 1
ctest: hang = ctest 0/1/0 [subtracts]
prove: pass = prove 2/0/1
prove: pass-plain pass-parallel pass-quiet = prove 3/0/0
prove: fail = prove 1/1/1 [subtracts]
prove: fail-plain = prove 2/1/0 [t/subtracts.t]
prove: dubious = prove 2/1/1 [t/subtracts.t]
prove: short dubious-plain bailed = prove 3/1/0 [t/subtracts.t]
prove: none = prove 0/0/2
prove: hang = prove 0/1/0 [t/subtracts.t]
bun: pass pass-agent pass-dots flaky = bun 2/0/1
bun: fail fail-agent fail-bail = bun 1/1/1 [sample > subtracts]
bun: none none-named exits = bun 0/0/0
bun: skipped = bun 0/0/1
bun: broken = bun 0/0/0 broken 1
bun: hang = bun 0/1/0 [sample > subtracts]
bats: pass pass-timed = tap 2/0/1 | bats 2/0/1
bats: fail fail-noisy = tap 1/1/1 [subtracts] | bats 1/1/1 [subtracts]
bats: none = tap 0/0/0 | unrecognised
bats: exits = tap 1/0/1 | bats 1/0/1
gotestsum: pass pass-names pass-verbose pass-quiet = go 2/0/1
gotestsum: flaky flaky-names flaky-verbose flaky-quiet = go 2/0/1
gotestsum: pass-cached = go 2/0/1 cached
gotestsum: fail fail-names fail-quiet fail-rerun fail-hidden-summed = go 1/1/1 [TestSubtracts]
gotestsum: fail-verbose fail-hidden fail-hidden-json = go 1/1/1 [example.com/sample::TestSubtracts]
gotestsum: fail-twin fail-twin-rerun = go 2/1/1 [TestSubtracts]
gotestsum: none = go 0/0/0
gotestsum: skipped = go 0/0/1
gotestsum: broken = go 0/0/0 broken 1
gotestsum: exits = go 1/0/1
gotestsum: exits-json = unrecognised
java: pass-maven flaky-maven = maven 2/0/1
java: fail-maven fail-once-maven fail-quiet-maven = maven 1/1/1 [SampleTest.subtracts]
java: none-maven = maven 0/0/0
java: broken-maven exits-maven = maven 0/0/0 broken 1
java: pass-gradle = unrecognised
java: cached-gradle = gradle 0/0/0 cached
java: pass-logged-gradle = gradle 2/0/1
java: fail-gradle = gradle 0/1/0 [SampleTest > subtracts] | gradle 1/1/1 [SampleTest > subtracts]
java: fail-quiet-gradle = gradle 1/1/1
java: broken-gradle = gradle 0/0/0 broken 1 | gradle 0/0/0 broken 1
phpunit: pass pass-testdox = phpunit 3/0/1
phpunit: pass-one = phpunit 1/0/0
phpunit: fail = phpunit 2/1/1 [SampleTest::testSubtracts]
phpunit: none = phpunit 0/0/0
phpunit: skipped = phpunit 0/0/1
phpunit: listed exits = unrecognised
minitest: pass pass-verbose noisy = minitest 2/0/1
minitest: fail fail-error = minitest 1/1/1 [SampleTest#test_subtracts]
minitest: none = minitest 0/0/0
minitest: interrupted = minitest 1/0/0
minitest: exits = unrecognised
test-unit: pass pass-verbose = test-unit 2/0/1
test-unit: fail fail-error = test-unit 1/1/1 [test_subtracts(SampleTest)]
test-unit: exits = unrecognised
";

pub(super) fn expected() -> impl Iterator<Item = (String, &'static str)> {
    EXPECTED.trim().lines().flat_map(|row| {
        let (project, row) = row.split_once(": ").unwrap();
        let (scenarios, report) = row.split_once(" = ").unwrap();
        (scenarios.split(' ')).map(move |name| (format!("{project}/{name}"), report))
    })
}

#[test]
fn every_scenario_gives_its_report_in_pipes_and_on_a_terminal() {
    let mut wrong = Vec::new();
    for (scenario, report) in expected() {
        let (piped, on_terminal) = (piped(&[&scenario]), on_terminal(&[&scenario]));
        let is_right = match report.split_once(" | ") {
            Some(reports) => reports == (&brief(&piped), &brief(&on_terminal)),
            None => brief(&piped) == report && piped == on_terminal,
        };
        if !is_right {
            wrong.push(format!(
                "{scenario}: {piped:?}\n  terminal: {on_terminal:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_captured_scenario_has_an_expected_report() {
    let known: Vec<_> = expected().map(|row| reports().join(row.0)).collect();
    let projects = std::fs::read_dir(reports()).unwrap();
    let files = projects.filter_map(|entry| std::fs::read_dir(entry.unwrap().path()).ok());
    for file in files.flatten().map(|entry| entry.unwrap().path()) {
        let is_console = file.extension().unwrap() == "pty";
        assert!(
            !is_console || known.contains(&file.with_extension("")),
            "{file:?}"
        );
    }
}

#[test]
fn tests_are_named_only_when_all_of_them_are() {
    let plain = "adds Passed, divides Skipped, subtracts Failed";
    for scenario in ["cargo/fail", "node/fail", "jest/fail", "mocha/fail"] {
        assert_eq!(names(&piped(&[scenario])).unwrap(), plain, "{scenario}");
    }
    for (scenario, prefix) in [
        ("pytest/pass-verbose", "test_sample.py::test_"),
        ("unittest/noisy-verbose", "test_sample.Sample.test_"),
        ("vitest/pass-verbose", "sample.test.mjs > sample > "),
        ("mocha/pass-tap", "sample "),
    ] {
        let all = format!("{prefix}adds Passed, {prefix}divides Skipped, {prefix}subtracts Passed");
        assert_eq!(names(&piped(&[scenario])).unwrap(), all);
    }
    assert_eq!(
        names(&piped(&["cargo/noisy"])).unwrap(),
        "adds Passed, adds Passed, divides Skipped, subtracts Passed"
    );
    assert_eq!(
        names(&piped(&["cargo/pass-nextest-all"])).unwrap(),
        "sample adds Passed, sample divides Skipped, sample subtracts Passed, \
         sample::outside adds Passed"
    );
    assert_eq!(
        names(&piped(&["go/noisy"])).unwrap(),
        "example.com/sample::TestAdds Passed, example.com/sample::TestDivides Skipped, \
         example.com/sample::TestSubtracts Passed"
    );
    for scenario in [
        "cargo/pass-nextest",
        "cargo/hang",
        "pytest/pass",
        "rspec/pass",
    ] {
        assert_eq!(names(&piped(&[scenario])), None, "{scenario}");
    }
}

#[test]
fn chunking_and_the_order_of_the_pipes_change_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for (scenario, _) in expected() {
        for (extensions, whole) in [
            (&["stdout", "stderr"][..], piped(&[&scenario])),
            (&["pty"], on_terminal(&[&scenario])),
        ] {
            let mut streams: Vec<_> = extensions.iter().map(|e| captured(&scenario, e)).collect();
            let mut scanner = output_scanner();
            while streams.iter().any(|rest| !rest.is_empty()) {
                let stream = random.usize(..streams.len());
                let length = random.usize(1..30).min(streams[stream].len());
                scanner.feed(stream, streams[stream].drain(..length).as_slice());
            }
            assert_eq!(
                scanner.finish(OnFailure::MayGoOn).tests,
                whole,
                "{scenario}"
            );
        }
    }
}

#[test]
fn any_two_runs_in_one_command_add_up() {
    let projects = [
        "cargo",
        "pytest",
        "unittest",
        "go",
        "node",
        "tap",
        "jest",
        "vitest",
        "mocha",
        "rspec",
        "ctest",
        "prove",
        "bun",
        "bats",
        "gotestsum",
        "phpunit",
        "minitest",
    ];
    let mut scenarios = ["pass", "fail", "none"]
        .map(|name| projects.map(|project| format!("{project}/{name}")))
        .concat();
    let others = [
        "cargo/pass-nextest",
        "pytest/pass-quiet",
        "pytest/fail-noisy-quiet",
        "mocha/pass-dot",
        "rspec/pass-documentation",
        "prove/pass-plain",
        "bun/pass-agent",
        "gotestsum/flaky-verbose",
        "gotestsum/fail-names",
        "gotestsum/fail-quiet",
        "gotestsum/pass-quiet",
        "java/pass-maven",
        "java/fail-maven",
        "java/pass-logged-gradle",
        "test-unit/pass",
        "test-unit/fail",
    ];
    scenarios.extend(others.map(String::from));
    let mut wrong = Vec::new();
    for read in [piped, on_terminal] {
        let counts = |scenarios: &[&str]| {
            read(scenarios).map_or([0; 3], |r| [r.passed, r.failed, r.skipped])
        };
        let alone: Vec<_> = scenarios.iter().map(|s| (&**s, counts(&[s]))).collect();
        for (first, a) in &alone {
            for (second, b) in &alone {
                let together = counts(&[first, second]);
                if together != [0, 1, 2].map(|index| a[index] + b[index]) {
                    wrong.push(format!("{first} then {second}: {together:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn shuffled_and_damaged_output_never_panics_or_miscounts_names() {
    let all: Vec<_> = expected()
        .flat_map(|(name, _)| captured(&name, "pty"))
        .collect();
    let lines: Vec<_> = all.split_inclusive(|&byte| byte == b'\n').collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let mut scanner = output_scanner();
        for _ in 0..20 {
            let first = random.usize(..lines.len() - 20);
            let piece = lines[first..first + random.usize(1..20)].concat();
            let end = if random.bool() {
                piece.len()
            } else {
                random.usize(..piece.len())
            };
            scanner.feed(random.usize(..2), &piece[..end]);
        }
        if let Some(report) = scanner.finish(OnFailure::MayGoOn).tests
            && let Some(outcomes) = &report.outcomes
        {
            assert_eq!(outcomes.len() as u64, report.counts().total(), "{report:?}");
        }
    }
}
