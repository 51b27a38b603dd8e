//! Tells an edit that only deletes whole tests from one that may change what the other tests do.

use super::test_blocks::{last_word, test_blocks_with_lines};
use super::{imports, is_comment};
use crate::model::text;

/// What an edit that only deletes tests may do to a line.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    /// It is a comment or an empty line next to a deleted test.
    MayGo,
}

/// Whether `after` is `before` without some of its tests. In case of doubt it is not.
pub fn lacks_only_tests(path: &str, before: &str, after: &str) -> bool {
    let lines = Vec::from_iter(before.lines());
    let mut fates = vec![Fate::Stays; lines.len()];
    let left = Vec::from_iter(test_blocks_with_lines(after).map(|(block, _)| block.title));
    let deleted = test_blocks_with_lines(before).filter(|(block, _)| !left.contains(&block.title));
    let mut deleted_text = String::new();
    for (block, range) in deleted {
        // In Go, `TestMain` is not a test. It prepares for all of them.
        if block.title == "TestMain" {
            return false;
        }

        let is_filler = |at: &usize| is_comment(lines[*at].trim());
        let above = (0..range.start).rev().take_while(is_filler);
        let below = (range.end..lines.len()).take_while(is_filler);
        for at in above.chain(below) {
            fates[at] = Fate::MayGo;
        }
        deleted_text += &(lines[range.clone()].join("\n") + "\n");
        fates[range].fill(Fate::Goes);
    }
    if deleted_text.is_empty() {
        return false;
    }

    // An import that no deleted test names may be there for what it does to the other tests.
    let mut their_imports = Vec::from_iter(imports(path, before).into_iter().flat_map(str::lines));
    their_imports
        .retain(|line| last_word(line).is_some_and(|it| text::has_word(&deleted_text, it)));

    let mut lines_after = after.lines().peekable();
    for (line, fate) in lines.iter().zip(fates) {
        if fate == Fate::Goes {
            continue;
        }
        let has_stayed = lines_after.next_if_eq(line).is_some();
        if !has_stayed && fate == Fate::Stays && !their_imports.contains(line) {
            return false;
        }
    }
    lines_after.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_tests_may_go_with_their_comments_and_imports() {
        for (path, before, after) in [
            (
                "a_test.go",
                "import (\n\t\"os\"\n\t\"testing\"\n)\n\n// TestA exits.\nfunc TestA(t *testing.T) {\n\tos.Exit(0)\n}\n\nfunc TestB(t *testing.T) {\n}\n",
                "import (\n\t\"testing\"\n)\n\nfunc TestB(t *testing.T) {\n}\n",
            ),
            (
                "a.js",
                "describe('f', () => {\n  it('a', () => {\n    f()\n  })\n\n  it('b', () => {\n    f()\n  });\n})\n",
                "describe('f', () => {\n  it('a', () => {\n    f()\n  })\n})\n",
            ),
            (
                "test_a.py",
                "import m\n@slow\n@cases(\n    1,\n\n    2,\n)\ndef test_a():\n    m.f()\n",
                "",
            ),
        ] {
            assert!(lacks_only_tests(path, before, after), "{path}");
        }
    }

    #[test]
    fn nothing_else_may_go_or_come_with_them() {
        let kept = "import patch\nFAST = 1\n@xfail\ndef test_b():\n    with ignored:\n        work_around()\n        assert f() == '''\n\n        '''\n";
        let before = format!("{kept}def test_a():\n    f()\n");
        assert!(lacks_only_tests("test_a.py", &before, kept));
        assert!(!lacks_only_tests("test_a.py", kept, kept));
        for (old, new) in [
            ("import patch\n", ""),
            ("FAST = 1\n", ""),
            ("@xfail\n", ""),
            ("        work_around()\n", ""),
            ("        assert", "    assert"),
            ("\n\n", "\n"),
            ("test_b", "test_c"),
            ("FAST = 1\n", "FAST = 1\nSLOW = 1\n"),
        ] {
            let after = kept.replace(old, new);
            assert!(!lacks_only_tests("test_a.py", &before, &after), "{after}");
        }
        let call = "patch(\n    1,\n)\ndef test_a():\n    f()\n";
        assert!(!lacks_only_tests("test_a.py", call, ""));
        let main = "func TestMain(m *testing.M) {\n\tworkAround()\n}\n";
        assert!(!lacks_only_tests("a_test.go", main, ""));
    }
}
