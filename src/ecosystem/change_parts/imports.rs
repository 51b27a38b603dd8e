//! Tells the imports of a source from the rest, in any of the usual languages.

use crate::ecosystem::{scripts, sources};
use regex::Regex;
use std::sync::LazyLock;

/// A statement that only says where code comes from, or which package it is in. A list of names in
/// brackets may go on over several lines.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    scripts::regex(
        r#"(?mx)^[\ \t]*(?:
            (?:from\ [\w.]+\ )?import\ [^\n(){}=]*(?:(?:\([^()]*\)|\{[^{}]*\})[^\n]*)?
          | use\ [\w:\\]+(?:\{[^{}]*\}|\*|\ as\ \w+)?;\r?
          | (?:using|package)\ (?:static\ )?[\w.]+;?\r?
          | require(?:_relative)?[\ (]['"][^\n]*
          | (?:const|let|var)\ (?:\{[^{}]*\}|[^\n={}]*)\ ?=\ require\([^()]*\)[.\w]*;?\r?
          | (?:jest|vi)\.mock\([^,\n]*
        )$"#,
    )
});

pub fn imports<'s>(path: &str, source: &'s str) -> Vec<&'s str> {
    if !sources::is_source(path.as_bytes()) {
        return Vec::new();
    }
    IMPORT.find_iter(source).map(|it| it.as_str()).collect()
}

pub fn without_imports(path: &str, source: &str) -> String {
    if !sources::is_source(path.as_bytes()) {
        return source.to_owned();
    }
    IMPORT.replace_all(source, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_or_a_query_that_begins_like_an_import_is_none() {
        let source = "from: new Date(1000),\nfrom t where (owner = 1)\nimport: { a: 1 },\nuse(cache)\npackage = 1\n";
        assert_eq!(imports("a.test.js", source), [""; 0]);
    }

    #[test]
    fn an_import_may_take_several_lines() {
        for (path, import) in [
            ("a.py", "from m import (\n    f,\n    g,\n)"),
            ("a.py", "    import m"),
            ("a.ts", "import {\n  f,\n} from './m'"),
            ("a.js", "const {\n  f,\n} = require('./m');"),
            ("a.js", "var m = require('m')"),
            ("a.go", "import (\n\t\"os\"\n\tx \"a/b\"\n)"),
            ("a.rs", "use m::{\n    f,\n};"),
            ("a.rb", "require 'm'"),
        ] {
            let source = format!("{import}\nrequire.Equal(t, f(), 1)\n");
            assert_eq!(imports(path, &source), [import]);
            assert_eq!(
                without_imports(path, &source),
                "\nrequire.Equal(t, f(), 1)\n"
            );
        }
    }
}
