//! Go.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{FilterVariable, Names, Toolchain};
use crate::ecosystem::topic::Topic;
use detect::MANIFEST;

pub struct Go;

impl Toolchain for Go {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        if !project.has_file(MANIFEST) {
            return None;
        }
        let command = match topic {
            Topic::Lint => "go vet ./...",
            Topic::Build | Topic::Types => "go build -o /dev/null ./...",
            Topic::Tests => return None,
        };
        Some(command.to_owned())
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["vet"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "GOROOT",
            "GOPATH",
            "GOCACHE",
            "GOMODCACHE",
            "GOTOOLCHAIN",
            "GOPROXY",
            "GOPRIVATE",
            "GONOPROXY",
            "GONOSUMDB",
            "GOSUMDB",
            "GOINSECURE",
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::GO, runners::GO_JSON]
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[FilterVariable {
            runner: runners::GO.runner,
            name: "GOFLAGS",
            options: &["-run", "--run", "-skip", "--skip", "-short", "--short"],
        }]
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn lock_files(&self) -> Names {
        &["go.sum"]
    }

    fn source_extensions(&self) -> Names {
        &["go"]
    }

    fn names_items_by_folder(&self) -> bool {
        true
    }

    fn test_patterns(&self) -> Names {
        &[r"func Test"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\bt\.[sS]kip\w*\("]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &[".golangci."],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }
}
