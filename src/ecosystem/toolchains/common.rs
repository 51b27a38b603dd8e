//! What belongs to no single toolchain, and languages of which only the file names are known.

use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct Common;

impl Toolchain for Common {
    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["test", "tests", "unit", "spec", "specs"],
            Topic::Build => &["build", "compile"],
            Topic::Lint => &["lint", "linter"],
            Topic::Types => &["types", "type", "typecheck", "typing"],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            // The user and the terminal
            "HOME",
            "PATH",
            "USER",
            "LOGNAME",
            "SHELL",
            "TERM",
            "TMPDIR",
            "LANG",
            "LANGUAGE",
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            // Version managers
            "ASDF_DIR",
            "ASDF_DATA_DIR",
            "MISE_DATA_DIR",
            // Proxies and certificate authorities
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "ALL_PROXY",
            "NO_PROXY",
            "SSL_CERT_FILE",
            "SSL_CERT_DIR",
            "NIX_SSL_CERT_FILE",
            "CURL_CA_BUNDLE",
            "GIT_SSL_CAINFO",
        ]
    }

    fn incidental_variables(&self) -> Names {
        &[
            "_",
            "PWD",
            "OLDPWD",
            "SHLVL",
            "LS_COLORS",
            "PS1",
            "COLORTERM",
            "MAIL",
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::TAP, runners::PROGRESS_MARKS]
    }

    fn build_output(&self) -> Names {
        &[
            "build/",
            "build[.-]*/",
            "dist/",
            "dist[.-]*/",
            "*.so",
            "*.dylib",
            "*.mo",
        ]
    }

    fn products(&self) -> Names {
        &[".DS_Store"]
    }

    /// Elixir, Dart and the tests of Perl.
    fn source_extensions(&self) -> Names {
        &["ex", "exs", "dart", "t"]
    }
}
