//! Finds the nox session that runs the tests.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;

pub const NOXFILE: &str = "noxfile.py";
const TEST_SESSIONS: [&str; 6] = ["test", "tests", "unit", "unit_tests", "unittests", "pytest"];
/// Sessions often take their interpreter's name for a version number.
const VERSION_AT_HAND: &str =
    r#""$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')""#;

struct Session {
    name: String,
    /// It would run once for each of the interpreters that it names.
    names_interpreters: bool,
}

pub fn tests(project: &Project) -> Option<Detected> {
    let sessions = sessions(&project.read(project.first_shipped(&[NOXFILE])?)?);
    let session = TEST_SESSIONS
        .iter()
        .find_map(|name| sessions.iter().find(|session| session.name == *name))?;

    let mut run = format!("nox -s {}", session.name);
    let mut why = vec![format!("{NOXFILE} has the session `{}`", session.name)];
    if session.names_interpreters {
        run += &format!(" --force-python {VERSION_AT_HAND}");
        why.push("it runs once, with the interpreter at hand".to_owned());
    }
    if sessions.len() > 1 {
        project.leave_out(
            "nox's other sessions",
            format!("only `{}` is known to be tests", session.name),
        );
    }
    Some(Detected {
        kind: "nox",
        setup: Some(format!("{run} --install-only")),
        run,
        history: project.find_mention([NOXFILE], &scripts::READS_HISTORY),
        why,
        products: vec![".nox/"],
        ..Detected::default()
    })
}

fn sessions(noxfile: &str) -> Vec<Session> {
    let definition = scripts::regex(r"(?ms)^@(?:\w+\.)?session\b(.*?)^def (\w+)");
    let given_name = scripts::regex(r#"\bname *= *["']([^"']+)"#);
    let interpreters = scripts::regex(r#"\bpy(?:thon)? *=|["']python["']"#);

    let mut sessions = Vec::new();
    for found in definition.captures_iter(noxfile) {
        let (_, [decorators, function]) = found.extract();
        let name = given_name.captures(decorators);
        sessions.push(Session {
            name: name.map_or(function.to_owned(), |name| name[1].to_owned()),
            names_interpreters: interpreters.is_match(decorators),
        });
    }
    sessions
}
