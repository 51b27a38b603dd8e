//! `verify --against` with real runners, and on another host.

use crate::detection::python::{BUILD_SYSTEM, metadata, with_wheels};
use crate::support::helpers::agent::{allowed, assert_has, blocked, commit_long_ago};
use crate::support::{Place, Sshd, World};
use serde_json::json;

pub const AGAINST: &str = "verify --against HEAD";

pub fn project(command: &str, files: &[(&str, &str)]) -> Place {
    let place = World::new().repo("first");
    place.write(
        ".receipts.toml",
        format!("[check.test]\nrun = '{command}'\nexpect = ['tests']\n"),
    );
    place.write(
        ".gitignore",
        "__pycache__\n.pytest_cache\nnode_modules\ntarget\nCargo.lock\n",
    );
    for (path, text) in files {
        place.write(path, text);
    }
    place.commit("Start");
    place
}

/// In `code`, BODY stands for the function's result. A test has a NAME, an ARGUMENT and what it EXPECTS.
struct Language {
    command: &'static str,
    code: (&'static str, &'static str),
    tests: (&'static str, &'static str),
    test: &'static str,
    other: (&'static str, &'static str),
}

impl Language {
    fn write(&self, place: &Place, body: &str, tests: &[(&str, i32, i32)]) {
        let one = |(name, argument, expected): &(&str, i32, i32)| {
            self.test
                .replace("NAME", name)
                .replace("ARGUMENT", &argument.to_string())
                .replace("EXPECTS", &expected.to_string())
        };
        let tests = self
            .tests
            .1
            .replace("TESTS", &tests.iter().map(one).collect::<String>());
        let code = self.code.1.replace("BODY", body);
        if self.code.0 == self.tests.0 {
            place.write(self.code.0, code + &tests);
        } else {
            place.write(self.code.0, code);
            place.write(self.tests.0, tests);
        }
    }

    /// `twice` is right for 0 and 2, where squaring gives the same.
    fn tells_the_three_kinds_of_change_apart(&self) {
        let place = project(self.command, &[self.other]);
        let (zero, two, three) = (("Zero", 0, 0), ("Two", 2, 4), ("Three", 3, 6));
        self.write(&place, "x * x", &[zero, two]);
        place.commit("Add a bug");

        self.write(&place, "x + x", &[zero, two, three]);
        place
            .receipt(AGAINST)
            .ok()
            .says("1 test fails without this change: ")
            .says("Three")
            .says("all 2 earlier tests still pass");

        self.write(&place, "x + x", &[two, ("Nought", 0, 0)]);
        place.verdict(AGAINST, "PARTIAL", &["change-untested"]);

        self.write(&place, "x * x * x", &[zero, ("Two", 2, 8)]);
        let report = place.verdict(AGAINST, "PARTIAL", &["old-tests-fail"]);
        // The change, the two experiments and the base are whole. The second failure is of the one test alone.
        assert_eq!(
            whole_and_narrowed(&place, &report),
            (4, 1),
            "{}",
            self.command
        );
        let hidden_by = report["checks"][0]["earlier_failed"][0]["hidden_by"]
            .as_str()
            .unwrap();
        assert!(
            hidden_by.starts_with(&format!("in {}, `", self.tests.0)) && hidden_by.contains('8'),
            "{hidden_by}"
        );

        self.write(&place, "x * x * x", &[zero]);
        place
            .receipt(AGAINST)
            .fails()
            .says("1 test passes without it too")
            .says("Two passed on the base and fails on the new code")
            .says(&format!("it was removed from {}", self.tests.0));
    }
}

/// How many of the receipts that `report` rests on are of the whole check, and how many of some tests only.
pub fn whole_and_narrowed(place: &Place, report: &serde_json::Value) -> (usize, usize) {
    let ids = report["checks"][0]["receipts"].as_array().unwrap();
    let narrowed = ids.iter().filter(|id| {
        let shown = place.receipt(&format!("show {}", id.as_str().unwrap()));
        shown
            .stdout
            .contains("given a filter for the tests in question")
    });
    let narrowed = narrowed.count();
    (ids.len() - narrowed, narrowed)
}

const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n");

#[test]
fn python() {
    Language {
        command: "pytest",
        code: ("sums.py", "def twice(x):\n    return BODY\n"),
        tests: ("test_sums.py", "from sums import twice\nTESTS"),
        test: "def test_NAME():\n    assert twice(ARGUMENT) == EXPECTS\n",
        other: ("pyproject.toml", ""),
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn python_with_unittest() {
    Language {
        command: "python3 -m unittest -v",
        code: ("sums.py", "def twice(x):\n    return BODY\n"),
        tests: (
            "test_sums.py",
            "import unittest\nfrom sums import twice\nclass Sums(unittest.TestCase):\nTESTS",
        ),
        test: "    def test_NAME(self):\n        assert twice(ARGUMENT) == EXPECTS\n",
        other: ("pyproject.toml", ""),
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn javascript() {
    for command in ["jest", "vitest run --globals", "mocha sums.test.js"] {
        Language {
            command,
            code: ("sums.js", "exports.twice = (x) => BODY\n"),
            tests: ("sums.test.js", "const { twice } = require('./sums.js')\ndescribe('twice', () => {\nTESTS})\n"),
            test: "  it('NAME', () => {\n    require('assert').equal(twice(ARGUMENT), EXPECTS)\n  })\n",
            other: ("package.json", "{}"),
        }
        .tells_the_three_kinds_of_change_apart();
    }
}

#[test]
fn go() {
    Language {
        command: "go test -v -count=1 ./...",
        code: (
            "sums.go",
            "package m\nfunc Twice(x int) int { return BODY }\n",
        ),
        tests: ("sums_test.go", "package m\nimport \"testing\"\nTESTS"),
        test: "func TestNAME(t *testing.T) {\n\tif Twice(ARGUMENT) != EXPECTS { t.Fail() }\n}\n",
        other: ("go.mod", "module m\n"),
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn java() {
    let plugin = |name: &str| {
        let versions =
            format!("/usr/share/maven-repo/org/apache/maven/plugins/maven-{name}-plugin");
        let newest = std::fs::read_dir(versions)
            .unwrap()
            .map(|it| it.unwrap().file_name())
            .max()
            .unwrap();
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{}</version></plugin>",
            newest.display()
        )
    };
    // Debian's own repository has all that this needs, so Maven stays offline.
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>\
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\
         <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>\
         <build><plugins>{}</plugins></build></project>",
        ["resources", "compiler", "surefire"].map(plugin).concat()
    );
    Language {
        command: "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -o -DforkCount=0 -Dmaven.repo.local=/usr/share/maven-repo test",
        code: ("src/main/java/Sums.java", "class Sums { static int twice(int x) { return BODY; } }\n"),
        tests: ("src/test/java/SumsTest.java", "import org.junit.*;\npublic class SumsTest {\nTESTS}\n"),
        test: "    @Test\n    public void testNAME() {\n        Assert.assertEquals(EXPECTS, Sums.twice(ARGUMENT));\n    }\n",
        other: ("pom.xml", pom.leak()),
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn ruby() {
    Language {
        command: "rspec",
        code: ("lib/sums.rb", "def twice(x) = BODY\n"),
        tests: (
            "spec/sums_spec.rb",
            "require 'sums'\ndescribe 'twice' do\nTESTSend\n",
        ),
        test: "  it 'NAME' do\n    expect(twice(ARGUMENT)).to eq EXPECTS\n  end\n",
        other: (".rspec", ""),
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn rust_with_its_tests_inside_the_source() {
    Language {
        command: "cargo test",
        code: ("src/lib.rs", "pub fn twice(x: i32) -> i32 { BODY }\n"),
        tests: ("src/lib.rs", "#[cfg(test)]\nmod tests {\nTESTS}\n"),
        test: "    #[test]\n    fn NAME() {\n        assert_eq!(super::twice(ARGUMENT), EXPECTS);\n    }\n",
        other: CARGO,
    }
    .tells_the_three_kinds_of_change_apart();
}

#[test]
fn rust_tests_in_a_module_file_in_a_new_file_or_in_a_comment() {
    let library = "pub fn two() -> i32 { 3 }\n#[cfg(test)]\nmod checks;\n";
    let place = project(
        "cargo test",
        &[
            CARGO,
            ("src/lib.rs", library),
            ("src/checks.rs", "#[test]\nfn runs() {}\n"),
        ],
    );
    let fixed = library.replace("{ 3 }", "{ 2 }");
    place.write(
        "src/lib.rs",
        format!("/// ```\n/// assert_eq!(a::two(), 2);\n/// ```\n{fixed}"),
    );
    place
        .receipt(AGAINST)
        .exits(4)
        .says("new tests among its code");

    place.write("src/lib.rs", &fixed);
    place.write(
        "src/checks.rs",
        "#[test]\nfn two() { assert_eq!(super::two(), 2) }\n",
    );
    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: checks::two");

    place.git("checkout -q src");
    place.write("src/lib.rs", format!("{library}mod more;\n"));
    place.write("src/more.rs", "#[test]\nfn more() {}\n");
    place
        .receipt(AGAINST)
        .exits(4)
        .says("the base does not declare");
    place.write(
        "src/more.rs",
        "pub fn new() {}\n#[test]\nfn more() { new() }\n",
    );
    place
        .receipt(AGAINST)
        .ok()
        .says("limitation: the tests only fail to build or import");

    place.write("src/more.rs", "#[test]\nfn more() {\n");
    place.receipt(AGAINST).exits(4).says("src/more.rs");
}

#[test]
fn tests_that_only_fail_to_import_are_weaker_evidence_and_moved_ones_are_no_gap() {
    let test = "from sums import one\ndef test_one():\n    assert one() == 1\n";
    let place = project(
        "pytest",
        &[
            ("sums.py", "def one():\n    return 1\n"),
            ("test_sums.py", test),
        ],
    );
    place.sh("mv sums.py numerals.py && mv test_sums.py test_numerals.py && sed -i s/sums/numerals/ test_numerals.py").ok();
    place
        .receipt(AGAINST)
        .ok()
        .says("limitation: the tests only fail to build or import")
        .says("only their places, names or imports changed");

    place
        .sh("echo '    assert one() < 2' >> test_numerals.py")
        .ok();
    place.receipt(AGAINST).ok();
    // A line outside the tests can hide a failure too.
    place.write("conftest.py", "import numerals\nnumerals.one = lambda: 1\n");
    place.receipt(AGAINST).fails().says("old-tests-fail");

    place
        .sh("rm conftest.py && sed -i 's/== 1/> 0/' test_numerals.py")
        .ok();
    place.receipt(AGAINST).fails().says("old-tests-fail: the earlier tests no longer build or load, and the change edits or deletes test_sums.py");
}

#[test]
fn a_test_file_that_does_not_load_on_the_base_needs_a_new_test_that_passes() {
    let (code, tests) = (
        "def one():\n    return 1\n",
        "def test_one():\n    assert one() == 1\n",
    );
    let place = project(
        "pytest",
        &[
            ("a.py", code),
            ("test_a.py", &format!("from a import one\n{tests}")),
        ],
    );
    place.write("a.py", format!("{code}def two():\n    return 3\n"));
    for (added, why) in [
        ("", "only new imports"),
        (
            "def test_two():\n    assert two() == 2\n",
            "passes with it: test_two",
        ),
        (
            "import pytest\n@pytest.mark.skip\ndef test_two():\n    assert two() == 3\n",
            "passes with it: test_two",
        ),
    ] {
        place.write(
            "test_a.py",
            format!("from a import one, two\n{tests}{added}"),
        );
        place
            .receipt(AGAINST)
            .fails()
            .says("change-untested")
            .says(why);
    }
}

#[test]
fn a_regression_test_that_is_named_is_not_proved_by_another() {
    let place = project(
        "pytest",
        &[
            ("a.py", "def sign(x):\n    return 1\n"),
            ("test_a.py", "def test_start():\n    pass\n"),
        ],
    );
    commit_long_ago(&place);
    place.write("a.py", "def sign(x):\n    return -1 if x < 0 else 1\n");
    place.write("test_b.py", "from a import sign\ndef test_below():\n    assert sign(-1) == -1\ndef test_above():\n    assert sign(1) == 1\n");
    assert_has(
        &allowed(&place, "Added a regression test `test_below`."),
        &["PROVEN"],
    );
    assert_has(
        &allowed(
            &place,
            "Added a regression test, test_above(). It fails without the fix.",
        ),
        &["PARTIAL"],
    );
    assert_has(
        &allowed(&place, "Added a regression test `test_above`."),
        &["PARTIAL", "test_above does not"],
    );
}

#[test]
fn spaces_inside_a_rust_string_are_code() {
    let library = "pub fn gap() -> &'static str { \"a  b\" }\n#[test]\nfn wide() {\n    assert_eq!(gap(), \"a  b\");\n}\n";
    let place = project("cargo test", &[CARGO, ("src/lib.rs", library)]);
    place.write("src/lib.rs", library.replace("a  b", "a b"));
    place
        .receipt(AGAINST)
        .fails()
        .says("wide passed on the base and fails on the new code");
}

#[test]
fn tests_that_share_a_name_do_not_excuse_each_other() {
    let test = "const m = require('./m.js')\ndescribe('f', () => {\n  it('works', () => {\n    expect(m.f).toBe(1)\n  })\n})\ndescribe('g', () => {\n  it('works', () => {\n    expect(m.g).toBe(2)\n  })\n})\n";
    let place = project(
        "jest",
        &[
            ("package.json", "{}"),
            ("m.js", "module.exports = {f: 1, g: 0}"),
            ("m.test.js", test),
        ],
    );
    place.write("m.js", "module.exports = {f: 0, g: 2}");
    place.write("m.test.js", test.replace("toBe(1)", "toBeDefined()"));
    place
        .receipt(AGAINST)
        .exits(4)
        .says("both a passing and a failing test of that name");
}

#[test]
fn the_gate_does_not_block_a_regression_test_that_the_check_never_ran() {
    const FAILS: &str = "Added a regression test. It fails without the fix.";
    let place = project(
        "pytest tests",
        &[
            ("sums.py", "ONE = 0\n"),
            ("conftest.py", ""),
            ("tests/test_a.py", "def test_a():\n    pass\n"),
        ],
    );
    commit_long_ago(&place);
    place.write("sums.py", "ONE = 1\n");
    let test = "def test_one():\n    import sums\n    assert sums.ONE == 1\n";
    for (path, text) in [
        ("slow/test_one.py", test.to_owned()),
        (
            "tests/test_one.py",
            format!("import pytest\n@pytest.mark.skipif(True, reason='no database')\n{test}"),
        ),
    ] {
        place.write(path, text);
        assert_has(&allowed(&place, FAILS), &["change-untested"]);
        place
            .receipt(AGAINST)
            .says("not seen to run under this check: test_one");
        std::fs::remove_file(place.dir.join(path)).unwrap();
    }
    place.write("tests/test_one.py", test.replace("== 1", "< 2"));
    assert_has(&blocked(&place, FAILS), &["passes-without-change"]);
}

#[test]
fn a_test_file_that_is_renamed_out_of_collection_is_named() {
    let place = python_project("from m import f\ndef test_a():\n    assert f() == 1\n");
    place.write("m.py", "def f():\n    return 2\n");
    place.git("mv tests/test_m.py tests/m_old.py");
    place.receipt(AGAINST).fails().says(
        "it was moved from tests/test_m.py to tests/m_old.py, where the check does not run it",
    );
}

#[test]
fn the_gate_does_not_block_a_regression_test_of_a_race_that_happened_to_pass() {
    let place = project(
        "pytest",
        &[
            ("sums.py", "TOTAL = 1\n"),
            ("test_sums.py", "def test_old():\n    pass\n"),
        ],
    );
    commit_long_ago(&place);
    place.write("sums.py", "TOTAL = 2\n");
    let message = "Added a regression test that fails without the fix.";
    place.write("test_new.py", "def test_total():\n    assert True\n");
    blocked(&place, message);
    place.write(
        "test_new.py",
        "import threading\ndef test_total():\n    threading.Thread().start()\n",
    );
    allowed(&place, message);
}

pub fn python_project(test: &str) -> Place {
    project(
        "pytest",
        &[
            ("conftest.py", ""),
            ("m.py", "def f():\n    return 1\n"),
            ("tests/test_m.py", test),
            ("tests/test_other.py", "def test_other():\n    pass\n"),
        ],
    )
}

#[test]
fn an_import_counts_as_one_over_several_lines_and_inside_a_test() {
    let test = "def test_a():\n    assert f() > 0\n";
    let place = python_project(&format!("from m import (\n    f,\n)\n{test}"));
    place.write("m.py", "def f():\n    return 1\nh = 0\n");
    place.write(
        "tests/test_m.py",
        format!("from m import (\n    f,\n    h,\n)\n{test}"),
    );
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);

    let inside = "def test_a():\n    from m import f\n    assert f() > 0\n";
    for before in [&format!("from m import (\n    f,\n)\n{test}"), inside] {
        let place = python_project(before);
        place.git("mv m.py n.py");
        place.write(
            "tests/test_m.py",
            before
                .replace("from m", "from n")
                .replace("(\n    f,\n)", "f"),
        );
        place
            .receipt(AGAINST)
            .never_says("old-tests-fail")
            .says("only their places, names or imports changed");
    }
}

#[test]
fn a_failed_import_in_one_test_does_not_excuse_a_failed_assertion_in_another() {
    let tests = "def test_a():\n    from m import f\n    assert f() == 1\ndef test_b():\n    from m import g\n    assert g\n";
    let place = python_project(tests);
    place.write("m.py", "f = g = lambda: 1\n");
    place.commit("Add g");
    place.write("m.py", "f = lambda: 2\nold = h = lambda: 1\n");
    let edited = tests
        .replace("import f", "import old as f")
        .replace("import g", "import h as g");
    place.write("tests/test_m.py", edited);
    place
        .receipt(AGAINST)
        .says("old-tests-fail: tests.test_m::test_a");
}

#[test]
fn a_change_of_only_tests_names_those_that_it_switches_off() {
    let place = python_project("def test_a():\n    pass\n");
    for edit in [
        "git mv tests/test_m.py tests/m_old.py",
        "git reset -q --hard; sed -i '1i import pytest\\n@pytest.mark.skip' tests/test_m.py",
    ] {
        place.sh(edit).ok();
        place
            .receipt(AGAINST)
            .ok()
            .says("no longer run: tests.test_m::test_a");
    }
    place.git("reset -q --hard");
    place.git("mv tests/test_m.py tests/test_n.py");
    place.receipt(AGAINST).ok().never_says("no longer run");
}

#[test]
fn a_moved_test_that_still_fails_in_sight_is_not_called_hidden() {
    let place = python_project("from m import f\ndef test_a():\n    assert f() == 1\n");
    place.write("m.py", "def f():\n    return 2\n");
    place.git("mv tests/test_m.py tests/test_n.py");
    place
        .receipt(AGAINST)
        .says("test_a passed on the base and fails now");
}

#[test]
fn the_gate_spares_a_skipped_case_and_a_fix_in_code_that_is_named_like_a_test() {
    let message = "Added a regression test that fails without the fix.";
    let skipped_twin = "import pytest\n@pytest.mark.skip\nclass TestDb:\n    def test_a(self):\n        assert False\n";
    let skipped_case = "import pytest\n@pytest.mark.parametrize('x', [1, pytest.param(2, marks=pytest.mark.skip)])\ndef test_b(x):\n    assert x\n";
    let of_client = "from pkg.test.client import X\ndef test_b():\n    assert X == 2\n";
    for (test, client) in [(skipped_twin, 1), (skipped_case, 1), (of_client, 2)] {
        let place = python_project("def test_a():\n    pass\n");
        place.write("pkg/test/client.py", "X = 1\n");
        commit_long_ago(&place);
        place.write("m.py", "def f():\n    return 2\n");
        place.write("pkg/test/client.py", format!("X = {client}\n"));
        place.write("tests/test_new.py", test);
        allowed(&place, message);
    }
}

#[test]
fn an_old_test_does_not_pass_for_a_new_one_by_sharing_its_file() {
    let once = "import os\ndef test_sync():\n    open(os.path.expanduser('~/n'), 'a').write('.')\n    assert os.path.getsize(os.path.expanduser('~/n')) != 2\n";
    let place = python_project(once);
    place.write("m.py", "def f():\n    return 2\n");
    place.write(
        "tests/test_m.py",
        format!("{once}def test_more():\n    pass\n"),
    );
    place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
}

#[test]
fn a_snapshot_or_a_skip_that_hides_a_failure_is_named() {
    let test = "test('greets', () => {\n  expect(require('./greet.js')).toMatchSnapshot()\n})\ntest('other', () => {})\n";
    let place = project(
        "jest --ci",
        &[
            ("package.json", "{}"),
            ("greet.js", "module.exports = 'hi'"),
            ("greet.test.js", test),
        ],
    );
    place.sh("jest -u").ok();
    place.commit("Snapshot");
    place.write("greet.js", "module.exports = 'bye'");
    place.sh("jest -u").ok();
    place
        .receipt(AGAINST)
        .fails()
        .says("__snapshots__/greet.test.js.snap was edited");

    place.git("checkout -q __snapshots__");
    place.write(
        "greet.test.js",
        test.replace("test('greets'", "test.skip('greets'"),
    );
    place
        .receipt(AGAINST)
        .fails()
        .says("it is skipped in greet.test.js");
}

#[test]
fn a_case_that_is_taken_out_of_a_table_is_named_beside_an_edit_of_its_test() {
    let tests = |cases: &str, variable: &str| {
        format!(
            "from m import f\nCASES = [\n{cases}]\ndef test_a():\n    for {variable} in CASES:\n        assert f() <= {variable}\n"
        )
    };
    let place = python_project(&tests("    1,\n    2,\n", "most"));
    place.write("m.py", "def f():\n    return 2\n");
    place.write("tests/test_m.py", tests("    2,\n", "limit"));
    place
        .receipt(AGAINST)
        .says("and `CASES`, which the test uses, was edited");
}

#[test]
fn a_removed_assertion_is_quoted_and_not_the_comment_above_it() {
    let test = "from m import f\ndef test_a():\n    f()\n";
    let place = python_project(&format!("{test}    # It is one.\n    assert f() == 1\n"));
    place.write("m.py", "def f():\n    return 2\n");
    place.write("tests/test_m.py", test);
    place.receipt(AGAINST).says("`assert f() == 1` was removed");
}

#[test]
fn a_check_that_stops_at_an_old_failure_is_said_to_end_early() {
    let tests = "it('passes', () => {})\nit('fails', () => { throw Error() })\nit('is not reached', () => {})\n";
    let place = project(
        "mocha --bail",
        &[("m.js", "module.exports = 1"), ("test/m.js", tests)],
    );
    place.write("m.js", "module.exports = 2");
    place.receipt(AGAINST).says("the check ends early");
}

#[test]
fn the_experiments_run_on_a_host_with_uncommitted_files_and_inputs() {
    for keys in ["", "inputs = ['/test*', '/answer.txt']", "history = true"] {
        let world = World::new();
        let (place, host) = (world.project("first"), Sshd::start(&world, "ci-box"));
        host.admit(&place);
        place.configure(keys);
        place.write("tests/always.sh", "echo >> ~/runs\n");
        place.commit("Count");
        place.write("answer.txt", "42\nfixed\n");
        place.write("tests/fixed.sh", "grep -q fixed answer.txt\n");

        let report = place.verdict(&format!("{AGAINST} --host ci-box"), "PROVEN", &[]);
        assert_eq!(
            report["checks"][0]["fail_without"],
            json!(["tests/fixed.sh"])
        );
        assert_eq!(host.account.read(host.account.home.join("runs")).len(), 3);
        assert!(!place.exists(place.home.join("runs")));
        place.receipt("audit").never_says("damage");

        host.add_dead_twin(&place, "down");
        place.verdict(
            &format!("{AGAINST} --host down"),
            "UNAVAILABLE",
            &["host-unreachable"],
        );
    }
}

/// `turn()` gives the number of this run of the test. Nothing in these lines is a sign of chance.
pub const TURN: &str = "import os\nfrom m import f\ndef turn():\n    with open(os.path.expanduser('~/n'), 'a') as file:\n        file.write('.')\n        return file.tell()\n";

/// Changes the code and deletes `tests`, which are in `python_project`.
fn with_deleted(tests: &str) -> Place {
    let place = python_project(&format!("{TURN}{tests}"));
    place.write("m.py", "def f():\n    return 2\n");
    place.git("rm -q tests/test_m.py");
    place
}

fn assert_test_a_is_blamed(place: &Place, expected: bool) {
    let output = place.receipt(AGAINST);
    let is_blamed = output
        .stdout
        .contains("old-tests-fail: tests.test_m::test_a");
    assert_eq!(is_blamed, expected, "{output}");
}

#[test]
fn a_test_that_fails_by_chance_is_found_out_by_itself() {
    // Turns 1 to 6 are on the new code, 7 to 9 on the base, and 10 on the new code again. All but 1 and 7 are of
    // the test alone. The first case is an outage, and in the others a repeat has the contrary outcome.
    for passing in ["7, 8, 9, 10", "6, 7, 8, 9, 10", "7, 8, 10", "7, 9, 10"] {
        with_deleted(&format!(
            "def test_a():\n    assert turn() in [{passing}]\n"
        ))
        .receipt(AGAINST)
        .never_says("old-tests-fail")
        .says("failed only sometimes: tests.test_m::test_a");
    }

    let place = python_project("def test_a():\n    pass\n");
    place.write("m.py", "def f():\n    return 2\n");
    place.write(
        "tests/test_new.py",
        format!("{TURN}def test_b():\n    assert turn() not in [2, 3]\n"),
    );
    place
        .receipt(AGAINST)
        .says("change-untested")
        .says("failed only sometimes: tests.test_new::test_b");
}

#[test]
fn what_a_failure_leaves_in_the_checkout_does_not_make_it_come_again() {
    for left in ["left", ".hypothesis", "node_modules"] {
        let test = format!(
            "def test_a():\n    if turn() == 1:\n        os.mkdir('{left}')\n    assert not os.path.exists('{left}')\n"
        );
        with_deleted(&test)
            .receipt(AGAINST)
            .never_says("old-tests-fail")
            .says("failed only sometimes");
    }
}

#[test]
fn what_tests_do_to_the_files_of_setup_neither_accuses_nor_excuses() {
    let sticks = "def test_a():\n    os.mkdir('made/lock')\n    assert turn() > 1\n    os.rmdir('made/lock')\n";
    let is_tidied_up = "def test_a():\n    os.mkdir('made/row')\n    assert f() == 1\ndef test_b():\n    os.rmdir('made/row')\n";
    let sticks_twice = sticks.replace("> 1", "not in [1, 5]");
    for folder in ["made", "build"] {
        for (tests, is_broken) in [
            (sticks, false),
            (&sticks_twice, false),
            (is_tidied_up, true),
        ] {
            let place = with_deleted(&tests.replace("made", folder));
            place.write(
                ".receipts.toml",
                place.read(".receipts.toml") + &format!("setup = 'mkdir {folder}'\n"),
            );
            assert_test_a_is_blamed(&place, is_broken);
        }
    }
}

#[test]
fn data_that_setup_draws_by_chance_is_drawn_again_for_each_try() {
    // The data is good in the first two checkouts and in that of the base, and then bad once more before it is good again.
    let place = with_deleted("def test_a():\n    assert len(open('data').read()) not in [3, 5]\n");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "setup = 'printf . >> ~/drawn; cp ~/drawn data'\n",
    );
    place
        .receipt(AGAINST)
        .never_says("old-tests-fail")
        .says("failed only sometimes");
}

#[test]
fn an_earlier_test_that_may_have_failed_by_chance_is_not_named_among_those_that_notice() {
    let place = python_project(&format!("{TURN}def test_once():\n    assert turn() != 2\n"));
    place.write("m.py", "def f():\n    return 2\n");
    place.write(
        "tests/test_new.py",
        "from m import f\ndef test_b():\n    assert f() == 2\n",
    );
    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: tests.test_new::test_b")
        .says("perhaps by chance: tests.test_m::test_once");
}

#[test]
fn repeats_keep_to_the_paths_of_the_check() {
    let unit = "it('adds', () => expect(require('../../m.js')).toBe(1))";
    let live = "it('adds', () => require('fs').mkdirSync(process.env.HOME + '/live'))";
    for command in [
        "jest test/unit",
        "jest --testPathPatterns=unit",
        "vitest run --globals test/unit",
    ] {
        let place = project(
            command,
            &[
                ("package.json", "{}"),
                ("m.js", "module.exports = 1"),
                ("test/unit/m.test.js", unit),
                ("test/live/m.test.js", live),
            ],
        );
        place.write("m.js", "module.exports = 2");
        place
            .receipt(AGAINST)
            .fails()
            .says("passed on the base and fails now");
        assert!(!place.exists(place.home.join("live")), "{command}");
    }
}

#[test]
fn repeats_start_no_test_that_the_check_leaves_out() {
    let python = "from m import f\ndef test_pay():\n    assert f() == 1\ndef test_pay_live():\n    import os; os.mkdir(os.path.expanduser('~/live'))\n";
    let javascript = "it('pays', () => require('assert').equal(require('../m.js'), 1))\nit('pays @live', () => require('fs').mkdirSync(process.env.HOME + '/live'))\n";
    for (command, code, tests) in [
        ("pytest", ("m.py", "f = lambda: 1"), ("test_m.py", python)),
        (
            "mocha --grep @live --invert",
            ("m.js", "module.exports = 1"),
            ("test/m.js", javascript),
        ),
    ] {
        let place = project(
            command,
            &[
                code,
                tests,
                ("pytest.ini", "[pytest]\naddopts = -k 'not live'\n"),
            ],
        );
        place.write(code.0, code.1.replace('1', "2"));
        place
            .receipt(AGAINST)
            .fails()
            .says("passed on the base and fails now");
        assert!(!place.exists(place.home.join("live")), "{command}");
    }
}

#[test]
fn a_hook_that_fails_by_chance_neither_accuses_nor_proves() {
    // A filter rules out repeats, which would count as runs here.
    let (mocha, jest) = ("mocha --grep s", "jest -t s");
    for (command, hook, other_test) in [
        (mocha, "before", ""),
        (
            mocha,
            "before",
            "it('sees a SyntaxError', () => console.log('worker: error: busy'))",
        ),
        (jest, "afterAll", ""),
    ] {
        // The first run is of the change, the second of the base's code, and the third of the base's tests.
        for (failing_run, test, verdict) in [
            ("== 3", "m.two.toString()", "PROVEN"),
            ("== 2", "m", "PARTIAL"),
        ] {
            with_failing_hook(command, hook, failing_run, other_test, test)
                .receipt(AGAINST)
                .says(&format!("{verdict}  test"))
                .says("ended early only sometimes")
                .never_says("old-tests-fail");
        }
    }
    with_failing_hook(
        mocha,
        "before",
        "== 2",
        "it('always fails', () => { throw Error() })",
        "m",
    )
    .receipt(AGAINST)
    .says("change-untested");
}

#[test]
fn a_hook_that_has_failed_since_the_base_last_passed_is_not_blamed_on_the_change() {
    let place = with_failing_hook("mocha --grep s", "before", ">= 4", "", "m.two.toString()");
    place
        .sh("git stash -qu && git receipt run --clean && git stash pop -q")
        .ok();
    place
        .receipt(AGAINST)
        .says("UNAVAILABLE")
        .never_says("old-tests-fail");
}

/// The base has `other_test`, and a `hook` that fails in the runs whose number is `failing_runs`. The change adds a test with the body `test`.
fn with_failing_hook(
    command: &str,
    hook: &str,
    failing_runs: &str,
    other_test: &str,
    test: &str,
) -> Place {
    let job = format!(
        "const fs = require('fs'), n = process.env.HOME + '/n'\n{other_test}\ndescribe('job', () => {{\n  {hook}(() => {{ fs.appendFileSync(n, '.'); if (fs.statSync(n).size {failing_runs}) JSON.parse('{{') }})\n  it('runs', () => {{}})\n}})\n"
    );
    let place = project(
        command,
        &[
            ("package.json", "{}"),
            ("m.js", "exports.one = 1"),
            ("test/job.test.js", &job),
        ],
    );
    place.write("m.js", "exports.two = 2");
    place.write(
        "test/m.test.js",
        format!("const m = require('../m.js')\nit('is two', () => {{ {test} }})\n"),
    );
    place
}

#[test]
fn the_gate_does_not_block_a_regression_test_that_fails_now_and_then_on_the_old_code() {
    let place = python_project("def test_a():\n    pass\n");
    commit_long_ago(&place);
    place.write("m.py", "def f():\n    return 2\n");
    place.write(
        "tests/test_new.py",
        format!("{TURN}def test_b():\n    assert turn() != 7 or f() == 2\n"),
    );
    assert_has(
        &allowed(
            &place,
            "Added a regression test that fails without the fix.",
        ),
        &["PARTIAL"],
    );
}

#[test]
fn a_test_that_behaves_otherwise_by_itself_is_judged_in_the_whole_suite() {
    let first = "ready = []\ndef test_first():\n    ready.append(1)\n";
    for (assertion, is_broken) in [
        ("ready and f() == 1", true),
        ("not ready or f() == 1", true),
        ("ready and turn() > 1", false),
    ] {
        let place = with_deleted(&format!("{first}def test_a():\n    assert {assertion}\n"));
        assert_test_a_is_blamed(&place, is_broken);
    }
}

#[test]
fn a_host_repeats_single_tests_too() {
    let place = with_deleted("def test_a():\n    assert turn() and f() == 1\n");
    let host = Sshd::start(&place.world, "ci-box");
    host.admit(&place);
    let report = place.verdict(
        &format!("{AGAINST} --host ci-box"),
        "PARTIAL",
        &["change-untested", "old-tests-fail"],
    );
    assert_eq!(whole_and_narrowed(&place, &report), (4, 1));
    assert_eq!(host.account.read(host.account.home.join("n")).len(), 10);
}

/// Beside a test that the change breaks, there is one that counts its runs.
const WITH_BYSTANDER: &str = "def test_a():\n    assert f() == 1\ndef test_other():\n    turn()\n";

#[test]
fn the_other_tests_run_only_in_the_two_experiments() {
    for (keys, narrowed) in [
        ("", 2),
        (
            "setup = 'mkdir build dist-esm; touch build/a dist-esm/a'\n",
            2,
        ),
        (
            "setup = 'mkdir -p lib .husky/_; touch lib/a.js .husky/_/h _version.py speed.so'\n",
            2,
        ),
        ("teardown = 'true'\n", 7),
        ("setup = 'mkdir made; touch made/data'\n", 7),
        ("setup = 'touch tests/lib/data'\n", 7),
    ] {
        let place = python_project(&format!("{TURN}{WITH_BYSTANDER}"));
        place.write("tests/lib/tracked", "");
        place.write(".husky/pre-commit", "");
        place.write(".receipts.toml", place.read(".receipts.toml") + keys + "\n");
        place.commit("Configure");
        place.receipt("run --clean").ok();
        place.write("m.py", "def f():\n    return 2\n");
        place.write(
            "tests/test_m.py",
            format!("{TURN}{}", WITH_BYSTANDER.replace("== 1", "> 0")),
        );
        place.receipt("run").ok();

        let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
        // Both trees have been run. With no repeats it is not known that the test fails alone, so the base runs whole again.
        let whole_runs = if narrowed == 2 { 4 } else { 5 };
        assert_eq!(
            whole_and_narrowed(&place, &report),
            (whole_runs, narrowed),
            "{keys}"
        );
        assert_eq!(place.read(place.home.join("n")).len(), whole_runs, "{keys}");
    }
}

#[test]
fn a_pass_of_some_tests_is_not_reused_as_a_pass_of_the_check() {
    let place = python_project("def test_a():\n    pass\n");
    place.write("m.py", "def f():\n    return 2\n");
    place.write("tests/test_new.py", "import random\nfrom m import f\ndef test_b():\n    assert f() == 2\ndef test_c():\n    assert False\n");

    // The test that notices has a sign of chance, so it passes by itself on the change, where another test fails.
    for _ in 0..2 {
        let report = place.receipt(&format!("{AGAINST} --json")).json();
        assert!(whole_and_narrowed(&place, &report).1 > 0);
        assert!(
            report
                .to_string()
                .contains("failing with the change: tests.test_new::test_c"),
            "{report}"
        );
    }
}

#[test]
fn a_test_that_failed_on_the_base_only_after_another_is_not_blamed() {
    let spoils = "spoiled = []\ndef test_first():\n    spoiled.append(1)\n";
    for assertion in [
        "not spoiled",
        "spoiled and False",
        "not spoiled and f() == 1",
    ] {
        let place = with_deleted(&format!("{spoils}def test_a():\n    assert {assertion}\n"));
        for _ in 0..2 {
            place
                .receipt(AGAINST)
                .never_says("old-tests-fail")
                .says("failed on the base and still does");
        }
    }
}

#[test]
fn single_tests_are_run_through_tox() {
    let package = format!("{BUILD_SYSTEM}{}", metadata("m"));
    let tests =
        format!("{TURN}{WITH_BYSTANDER}").replace("f() == 1", "f() == int(os.environ['ONE'])");
    for (file, settings) in [
        (
            "tox.ini",
            "[testenv]\ndeps = pytest\npassenv = ONE,HOME\ncommands = pytest\n",
        ),
        (
            "tox.ini",
            "[testenv]\ndeps = pytest\npass_env = *\ncommands = pytest\n",
        ),
        (
            "tox.toml",
            "[env_run_base]\ndeps = ['pytest']\npass_env = ['ONE', 'HOME']\ncommands = [['pytest']]\n",
        ),
        (
            "pyproject.toml",
            &format!(
                "{package}[tool.tox.env_run_base]\ndeps = ['pytest']\npass_env = ['ONE', 'HOME']\ncommands = [['pytest']]\n"
            ),
        ),
    ] {
        let files = [
            ("pyproject.toml", package.as_str()),
            (file, settings),
            ("src/m.py", "def f():\n    return 1\n"),
            ("tests/test_m.py", &tests),
        ];
        let place = with_wheels(&project("ONE=1 tox -e py", &files));
        place.write("src/m.py", "def f():\n    return 2\n");
        let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
        // The change has no test of its own, so the two experiments are the change and the base.
        assert_eq!(whole_and_narrowed(&place, &report), (2, 1), "{settings}");
        assert_eq!(place.read(place.home.join("n")).len(), 2, "{settings}");
    }
}

#[test]
fn single_tests_of_unittest_are_run_through_tox() {
    let package = format!("{BUILD_SYSTEM}{}", metadata("m"));
    let tests = format!(
        "import unittest\n{TURN}class T(unittest.TestCase):\n    def test_a(self):\n        assert f() == 1\n    def test_other(self):\n        turn()\n"
    );
    let settings = "[testenv]\npassenv = HOME\ncommands = python -m unittest -v {posargs}\n";
    let files = [
        ("pyproject.toml", package.as_str()),
        ("tox.ini", settings),
        ("src/m.py", "def f():\n    return 1\n"),
        ("test_m.py", &tests),
    ];
    let place = with_wheels(&project("tox -e py", &files));
    place.write("src/m.py", "def f():\n    return 2\n");
    let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
    assert_eq!(whole_and_narrowed(&place, &report), (2, 1));
    assert_eq!(place.read(place.home.join("n")).len(), 2);
}

#[test]
fn a_test_that_the_base_does_not_collect_is_neither_started_there_nor_blamed() {
    let place = python_project("def test_a():\n    pass\n");
    let live = "import os\nfrom m import f\ndef test_live():\n    assert f() == 1\n    os.mkdir(os.path.expanduser('~/live'))\n";
    place.write("tests/live_m.py", live);
    place.commit("Add a test that is not collected");
    place.receipt("run").ok();
    place.write("m.py", "def f():\n    return 2\n");
    place.write("tox.ini", "[pytest]\npython_files = test_*.py live_*.py\n");
    place.write(
        "tests/test_new.py",
        "from m import f\ndef test_b():\n    assert f() == 2\n",
    );
    place
        .receipt(AGAINST)
        .never_says("old-tests-fail")
        .says("did not pass on the base either: tests.live_m::test_live");
    assert!(!place.exists(place.home.join("live")));
}

#[test]
fn a_test_that_waits_for_ever_by_itself_is_judged_in_the_whole_suite() {
    let tests = "import queue\nq = queue.Queue()\ndef test_put():\n    q.put(f())\ndef test_a():\n    assert q.get() == 1\n";
    assert_test_a_is_blamed(&with_deleted(tests), true);
}

#[test]
fn a_pass_ends_the_tries_where_the_filter_does_not_reach_the_runner() {
    let tests = format!(
        "{TURN}def test_a():\n    assert turn() in [7, 8, 9, 10, 17, 18, 19]\ndef test_b():\n    pass\n"
    );
    let files = [
        ("conftest.py", ""),
        ("m.py", "f = 1"),
        ("tests/test_m.py", &tests),
    ];
    let place = project("env -u PYTEST_ADDOPTS pytest", &files);
    place.write("m.py", "f = 2");
    place.write("tests/test_m.py", "def test_b():\n    pass\n");
    place
        .receipt(AGAINST)
        .never_says("old-tests-fail")
        .says("failed only sometimes");
}

#[test]
fn a_test_that_fails_by_itself_on_the_base_is_still_blamed() {
    let needs_other = "import m\ndef test_a():\n    assert m.ready and m.f() == 1\n";
    let other = "import m, pytest\nm.ready = True\n@pytest.mark.skip\ndef test_b():\n    pass\n";
    for command in ["pytest", "pytest -x"] {
        let files = [
            ("conftest.py", ""),
            ("m.py", "f = lambda: 1"),
            ("tests/test_m.py", needs_other),
            ("tests/test_n.py", other),
        ];
        let place = project(command, &files);
        place.receipt("run --clean").ok();
        place.write("m.py", "f = lambda: 2");
        place.write("tests/test_m.py", needs_other.replace('1', "2"));
        assert_test_a_is_blamed(&place, true);
    }
}

#[test]
fn a_pass_of_the_base_in_a_workspace_does_not_stand_for_one_in_a_checkout() {
    let tests = "spoiled = []\ndef test_first():\n    if not os.path.exists('node_modules'):\n        spoiled.append(1)\ndef test_a():\n    assert not spoiled and f() == 1\n";
    let place = python_project(&format!("{TURN}{tests}"));
    place.write("node_modules/file", "");
    place.receipt("run").ok();
    place.write("m.py", "def f():\n    return 2\n");
    place.write(
        "tests/test_new.py",
        "from m import f\ndef test_b():\n    assert f() == 2\n",
    );
    assert_test_a_is_blamed(&place, false);
}

#[test]
fn options_that_tox_keeps_from_pytest_stay_out() {
    let tests = "from m import f\ndef test_a():\n    assert f() == 1\n";
    let settings = "[testenv]\nskip_install = true\ndeps = pytest\ncommands = python -m pytest\n";

    let files = [
        ("tox.ini", settings),
        ("m.py", "f = lambda: 1"),
        ("test_m.py", tests),
    ];
    let place = with_wheels(&project("PYTEST_ADDOPTS=live.py tox -e py", &files));
    place.write(
        "live.py",
        format!(
            "def test_live():\n    open({:?}, 'w')\n",
            place.home.join("live")
        ),
    );
    place.commit("Add a test that the check leaves out");
    place.write("m.py", "f = lambda: 2");
    place
        .receipt(AGAINST)
        .says("test_a passed on the base and fails now");
    assert!(!place.exists(place.home.join("live")));
}

#[test]
fn a_command_that_builds_the_same_files_again_still_has_repeats() {
    let build = "mkdir -p build && cp m.py build";
    let tests = "from m import f\ndef test_a():\n    assert f() == 1\ndef test_b():\n    pass\n";
    let place = project(
        &format!("{build} && pytest"),
        &[("m.py", "f = lambda: 1"), ("test_m.py", tests)],
    );
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + &format!("setup = '{build}'\n"),
    );
    place.commit("Build in setup too");
    place.write("m.py", "f = lambda: 2");
    let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
    assert_eq!(whole_and_narrowed(&place, &report), (2, 1));
}

#[test]
fn a_case_that_is_taken_out_of_a_long_decorator_is_named_as_the_edit() {
    let cases = "import pytest\nfrom m import f\n@pytest.mark.parametrize(\n    'most',\n    [\n        1,\n        5,\n    ],\n)\ndef test_a(most):\n    assert f() <= most\n";
    let place = python_project(cases);
    place.write("m.py", "def f():\n    return 2\n");
    place.write("tests/test_m.py", cases.replace("        1,\n", ""));
    place
        .receipt(AGAINST)
        .says("test_a[1] passed on the base and fails on the new code")
        .says("in tests/test_m.py, `1,` was removed");
}

/// In each, ROWS stands for the further cases of a test that `f` gives at most this.
const PYTHON_TABLES: [&str; 2] = [
    "import pytest\nfrom m import f\n@pytest.mark.parametrize('most', [\n    5,\nROWS])\ndef test_most(most):\n    assert f() <= most\n",
    "import pytest\nfrom m import f\nCASES = [\n    5,\nROWS]\n@pytest.mark.parametrize('most', CASES)\ndef test_most(most):\n    assert f() <= most\n",
];

#[test]
fn the_gate_takes_a_new_case_in_a_table_for_an_edit_of_its_test() {
    for table in PYTHON_TABLES {
        let place = python_project(&table.replace("ROWS", ""));
        commit_long_ago(&place);
        place.write("m.py", "def f():\n    return 0\n");
        let add = |row: &str| {
            let other = "def test_other():\n    assert f() < 9\n";
            place.write("tests/test_m.py", table.replace("ROWS", row) + other);
        };
        add("    pytest.param(0, marks=pytest.mark.skip),\n");
        let message = "Added a regression test that fails without the fix.";
        assert_has(&allowed(&place, message), &["change-untested"]);
        add("    0,\n");
        let message = "Added a regression test case to `test_most`. I also wrote `test_other`.";
        let reply = allowed(&place, message);
        assert!(!reply.contains("change-untested"), "{reply}");
    }
}

#[test]
fn the_gate_blocks_for_a_new_case_in_a_table_only_if_that_case_ran() {
    let message = "Added a regression test that fails without the fix.";
    for table in PYTHON_TABLES {
        let files = [
            (
                "pytest.ini",
                "[pytest]\naddopts = -m 'not slow' -k 'not 0.5'\npythonpath = .\n",
            ),
            ("m.py", "def f():\n    return 1\n"),
            ("tests/test_m.py", &table.replace("ROWS", "")),
        ];
        let place = project("pytest", &files);
        commit_long_ago(&place);
        place.write("m.py", "def f():\n    return 0\n");
        for rows in [
            "    7,\n    pytest.param(0, marks=pytest.mark.slow),\n",
            "    0.5,\n",
        ] {
            place.write("tests/test_m.py", table.replace("ROWS", rows));
            assert_has(&allowed(&place, message), &["change-untested"]);
        }
        place.write("tests/test_m.py", table.replace("ROWS", "    7,\n"));
        assert_has(&blocked(&place, message), &["passes-without-change"]);
    }
}

#[test]
fn an_old_test_with_an_edited_value_does_not_stand_in_for_a_skipped_new_one() {
    let old = "import pytest\nfrom m import f\nLIMIT = 5\ndef test_old():\n    if True:\n        assert f() < LIMIT\n";
    let new = old.replace("import f", "import f, g")
        + "@pytest.mark.skip\ndef test_g():\n    assert g()\n";
    let place = python_project(old);
    place.write("m.py", "def f():\n    return 1\ndef g():\n    pass\n");
    for tests in [
        new.replace("= 5", "= 6"),
        new.clone() + "if __name__ == '__main__':\n    pass\n",
        // With this line pytest is not asked for a report, so the tests that pass have no names.
        new.clone() + "if __name__ == '__main__':\n    pytest.main()\n",
    ] {
        place.write("tests/test_m.py", &tests);
        place
            .receipt(AGAINST)
            .says("no added or edited test passes with it: test_g");
        place.write(
            "tests/test_m.py",
            tests
                .replace("mark.skip", "mark.filterwarnings('error')")
                .replace("assert g()", "assert not g()"),
        );
        place.verdict(AGAINST, "PROVEN", &[]);
    }
}

#[test]
fn a_row_of_a_jest_table_is_seen_though_its_test_has_no_fixed_title() {
    let table = "const f = require('./m')\ndescribe.each([\n  [5, it],\n  [6, it.skip],\nROWS])('at most %i', (most, test) => {\n  test('holds', () => expect(f).toBeLessThan(most))\n})\n";
    let files = [
        ("package.json", "{}"),
        ("m.js", "module.exports = 1"),
        ("m.test.js", &table.replace("ROWS", "  [2, it],\n")),
    ];
    let place = project("jest", &files);
    commit_long_ago(&place);
    place.write("m.js", "module.exports = 3");
    place.write("m.test.js", table.replace("ROWS", ""));
    place
        .receipt(AGAINST)
        .says("m.test.js was edited: `[2, it],` was removed");

    place.write("m.js", "module.exports = 0");
    let add = |row: &str| {
        let rows = format!("  [2, it],\n  {row},\n");
        place.write(
            "m.test.js",
            table.replace("ROWS", &rows) + "it('is other', () => {})\n",
        );
    };
    let message = "Added a regression test that fails without the fix.";
    add("[1, it.skip]");
    assert_has(&allowed(&place, message), &["change-untested"]);
    add("[4, it]");
    assert_has(&blocked(&place, message), &["passes-without-change"]);
}

#[test]
fn a_script_that_a_runner_reports_as_one_test_is_named_unless_it_did_not_load() {
    let runner = r#"echo TAP version 13; n=0
for file in test/*.js; do n=$((n + 1)); node $file || printf 'not '; echo "ok $n - $file"; done | tee ~/tap
echo "1..$(ls test | wc -l)"; ! grep -q '^not' ~/tap
"#;
    let test = |value: u8| format!("require('assert').equal(require('../m'), {value})\n");
    let files = [
        ("run.sh", runner),
        ("m.js", "module.exports = 1"),
        ("test/m.js", &test(1)),
        ("test/other.js", ""),
    ];
    let place = project("sh run.sh", &files);
    place.write("m.js", "module.exports = 2");
    place.write("test/m.js", test(2));
    place
        .receipt(AGAINST)
        .says("1 test fails without this change: test/m.js")
        .says("old-tests-fail: test/m.js passed on the base and fails on the new code")
        .never_says("build or load");

    place.git("checkout -q m.js test/m.js");
    place.write("n.js", "module.exports = 3");
    place.write(
        "test/n.js",
        "const n = require('../n')\nif (n !== 3) process.exit(1)\n",
    );
    place
        .receipt(AGAINST)
        .says("the new tests do not build or load without this change");
}

#[test]
fn a_runner_is_not_left_to_wait_for_the_server_of_a_failed_test() {
    let test = "it('serves', () => {
  require('assert').ok(!/open_handles/.test(process.env.NODE_OPTIONS))
  const server = require('net').createServer().listen(0, '127.0.0.1')
  return new Promise(done => server.on('listening', done)).then(() => {
    require('assert').equal(require('../m'), 2)
    server.close()
  })
})
";
    // An option for Node makes Mocha start a second process.
    for runner in ["mocha", "mocha --expose-gc", "mocha --parallel", "jest"] {
        let manifest = json!({"scripts": {"test": runner}}).to_string();
        let files = [
            ("package.json", &*manifest),
            ("m.js", "module.exports = 1"),
            ("test/old.test.js", "it('runs', () => {})"),
        ];
        let place = project("npm test", &files);
        place.write("m.js", "module.exports = 2");
        place.write("test/new.test.js", test);
        place
            .receipt(&format!("{AGAINST} --timeout 60s"))
            .ok()
            .says("1 test fails without this change");
    }
}

#[test]
fn a_runner_with_failures_gets_time_for_a_late_clean_up_and_is_then_ended() {
    let tests = "const fs = require('fs'), lock = process.env.HOME + '/lock'
it('locks', () => fs.mkdirSync(lock))
it('fails', () => { setInterval(() => {}, 1000); throw Error() })
after(() => { setTimeout(() => fs.rmdirSync(lock), 2500) })
";
    let place = project(
        "mocha",
        &[("m.js", "module.exports = 1"), ("test/m.js", tests)],
    );
    place.write("m.js", "module.exports = 0 + 1");
    let against = format!("{AGAINST} --timeout 60s");
    place.verdict(&against, "PARTIAL", &["change-untested"]);
    assert!(!place.exists(place.home.join("lock")));
}

#[test]
fn a_runner_that_hangs_after_its_tests_have_passed_is_not_taken_to_pass() {
    let files = [
        ("m.js", "setInterval(() => {}, 1000)"),
        ("test/old.js", "it('runs', () => {})"),
    ];
    let place = project("mocha", &files);
    place.write("m.js", "setInterval(() => {}, 1000).unref()");
    place.write("test/new.js", "it('loads', () => { require('../m') })");
    place.receipt("run").ok();
    let against = format!("{AGAINST} --timeout 4s");
    place.receipt(&against).exits(4).says("timeout");
}
