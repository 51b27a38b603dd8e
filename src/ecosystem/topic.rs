//! What a command checks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Tests,
    Build,
    Lint,
    Types,
}

impl Topic {
    pub const ALL: [Self; 4] = [Self::Tests, Self::Types, Self::Lint, Self::Build];

    /// The usual name of its check.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "test",
            Self::Build => "build",
            Self::Lint => "lint",
            Self::Types => "types",
        }
    }

    /// The usual names of a script or a make target for it, the likeliest first.
    pub(super) fn script_names(self) -> &'static [&'static str] {
        match self {
            Self::Tests => &["test", "check", "tests"],
            Self::Build => &["build"],
            Self::Lint => &["lint"],
            Self::Types => &["typecheck", "type-check", "check-types", "types"],
        }
    }
}
