//! Follows which program the words of a command go to, since `-p` is a password only to a few.
//!
//! Any program may start another, as `sudo`, `docker exec` and a project's own scripts do. So the
//! name of a client counts in any place, except among the arguments of a test runner.

use super::shell::Word;

/// Their arguments name tests, packages and folders, which may be called `login` or `mysql`.
const RUNNERS: &[&str] = &[
    "behave",
    "cargo",
    "cross",
    "ctest",
    "go",
    "gradle",
    "gradlew",
    "jest",
    "make",
    "mocha",
    "mvn",
    "mvnw",
    "nx",
    "playwright",
    "py.test",
    "pytest",
    "rspec",
    "tox",
    "tsc",
    "vitest",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    Unknown,
    Runner,
    Container,
    Curl,
    Httpie,
    /// Takes a password only if it is joined to `-p`.
    Mysql,
    /// Takes a password after this option.
    Client(&'static str),
}

impl Program {
    /// The one that gets each of the words.
    pub fn of_each(words: &[Word]) -> Vec<Self> {
        let mut programs = vec![Self::Unknown];
        for index in 0..words.len() {
            programs.push(programs[index].after(words, index));
        }
        programs.pop();
        programs
    }

    /// Who gets the words that follow `words[index]`.
    fn after(self, words: &[Word], index: usize) -> Self {
        let earlier = |back: usize| index.checked_sub(back).map_or("", |at| &*words[at].text);
        let Some(name) = program_name(&words[index].text, index == 0) else {
            return self;
        };
        match (self, name) {
            (Self::Runner, "--") => Self::Unknown,
            _ if matches!(earlier(1), "--name" | "--project-name") => self,
            (Self::Container, _) if earlier(1) == "-p" => self,
            (_, "curl" | "$CURL" | "${CURL}") => Self::Curl,
            // What sshpass starts has a `-p` of its own.
            (Self::Client(_), "ssh" | "scp" | "sftp" | "rsync")
                if !earlier(1).starts_with("--") =>
            {
                Self::Unknown
            }
            (Self::Runner | Self::Curl, _) => self,
            (_, "login") if earlier(1) == "test" && !earlier(2).starts_with('-') => self,
            (_, "login" | "mongo" | "mongodump" | "mongorestore" | "mongosh" | "sshpass") => {
                Self::Client("-p")
            }
            (Self::Unknown | Self::Container, "http" | "https" | "xh" | "xhs")
                if !earlier(1).starts_with("--") =>
            {
                Self::Httpie
            }
            (_, "redis-cli") => Self::Client("-a"),
            (_, "sqlcmd") => Self::Client("-P"),
            (Self::Client(_) | Self::Mysql, _) => self,
            _ if name.starts_with("mysql") || name.starts_with("mariadb") => Self::Mysql,
            (_, "docker" | "docker-compose" | "podman") => Self::Container,
            // `go` is a user in `sudo -u go mysql`.
            _ if earlier(1).starts_with('-') && !matches!(earlier(1), "-m" | "--") => self,
            _ if RUNNERS.contains(&name) => Self::Runner,
            _ => self,
        }
    }
}

/// None for a path such as `tests/mysql`, which is no program unless the command starts with it.
fn program_name(word: &str, is_first: bool) -> Option<&str> {
    let Some((folder, name)) = word.rsplit_once('/') else {
        return Some(word);
    };
    (is_first || folder == "." || folder.ends_with("bin")).then_some(name)
}
