//! What the log of a failed command says of why its tests could not start.

use crate::ecosystem::scripts;

const MISSING_PACKAGE: &str = r"No module named|Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|Failed to (?:resolve import|load url)|cannot load such file|no required module provides|missing go\.sum entry|unlinked crate|undeclared crate|can't find crate|package \S+ does not exist|fixture '\w+' not found";
const OTHER_BUILD_ERRORS: &str = r"\b(?:ImportError|SyntaxError)\b|error TS\d|does not provide an export|is not exported by|error\[E\d|could not compile|\[(?:build|setup) failed\]|cannot find symbol|COMPILATION ERROR|Compilation failed|uninitialized constant|undefined reference|:\d+: (?:fatal )?error[: ]";
/// A hook that fails, or any program, may print these too.
const POSSIBLE_BUILD_ERRORS: &str =
    r"\bSyntaxError\b|Exception during run|Test suite failed to run|: (?:fatal )?error[: ]";

/// JavaScript also has a SyntaxError for data that it cannot parse.
const BAD_JSON: &str = r"SyntaxError.*\bJSON\b";

/// The package may also be one of the project's own.
pub fn lacks_package(log: &str) -> bool {
    scripts::regex(MISSING_PACKAGE).is_match(log)
}

/// Whether something could not be compiled, linked or imported.
pub fn names_build_error(log: &str) -> bool {
    let rest = scripts::regex(BAD_JSON).replace_all(log, "").into_owned();
    lacks_package(log) || scripts::regex(OTHER_BUILD_ERRORS).is_match(&rest)
}

/// The same, or an error that may be one.
pub fn shows_build_error(log: &str) -> bool {
    names_build_error(log) || scripts::regex(POSSIBLE_BUILD_ERRORS).is_match(log)
}

/// Whether something failed that may be a service, and not the code.
pub fn shows_outage(log: &str) -> bool {
    const OUTAGE: &str = r"(?i)connection (?:refused|reset|timed out)|(?-i:\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|ADDRINUSE)\b)|(?:could not|cannot|can't|unable to|failed to) connect|\bConnectionError\b|no such host|name resolution|address already in use|service unavailable|no space left";
    scripts::regex(OUTAGE).is_match(log)
}

/// Whether some test got as far as a comparison, and failed there.
pub fn shows_failed_assertion(log: &str) -> bool {
    scripts::regex(r"(?im)assertion ?(?:error|fail)|^E +assert |^\s*expected\b").is_match(log)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_syntax_error_about_json_is_in_doubt() {
        assert!(names_build_error(
            "a.ts(1,2): error TS2339: Property 'toJSON' does not exist"
        ));
        assert!(names_build_error("SyntaxError: Unexpected token '}'"));
        let of_data = "SyntaxError: Unexpected end of JSON input";
        assert!(!names_build_error(of_data) && shows_build_error(of_data));
    }
}
