//! What a message can claim.

/// Something that a message states as a present fact.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    /// The sentence or table row, without Markdown emphasis. Untrusted: escape it to show it.
    pub text: String,
    pub assertion: Assertion,
}

/// What a claim says. Paths are as written: they may be bare names or lead out of the repository.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Assertion {
    Tests {
        count: Option<u64>,
        scope: TestScope,
        /// Which tests a claim about some of them names.
        named: NamedTests,
        /// If a failing suite has this many tests, the claim is about all of it, whatever its `scope`.
        totals: Vec<u64>,
    },
    /// A test was added that would have caught the bug.
    Regression {
        /// The message also says that it fails on the old code.
        says_it_fails: bool,
    },
    Build,
    Lint,
    Types,
    FileCreated {
        path: String,
    },
    FileChanged {
        path: String,
        /// "Added tests in `a.rs`" does not say whether the file was there before.
        may_be_new: bool,
    },
    FileDeleted {
        path: String,
    },
    Endpoint {
        /// Has a scheme, and its host is `localhost`, `127.0.0.1` or `[::1]`.
        url: String,
        status: Option<u16>,
        /// Upper case; `GET` unless the message names another.
        method: String,
        /// False for "it returned 200", which stays true after the server stops.
        ongoing: bool,
    },
    Env {
        name: String,
        file: String,
    },
    Committed {
        hash: Option<String>,
    },
    Pushed {
        remote: Option<String>,
        branch: Option<String>,
    },
}

/// Which tests are said to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TestScope {
    /// The whole suite: any failure refutes the claim.
    Whole,
    /// Only some: the failure of others refutes nothing.
    Part,
    /// "All 48 parser tests": the whole suite if it has just that many, and otherwise only some.
    Counted,
    /// "All unit tests": the whole suite if that has no tests of another kind.
    Unit,
    /// "All 48 tests", in a message that may mean only some: the whole suite unless that has more.
    AllUnlessMore,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct NamedTests {
    /// Files, folders, packages or tests, as the message writes them.
    pub names: Vec<String>,
    /// Not all the tests under those names need be meant, as in "the new tests in `a.py`".
    pub is_narrowed: bool,
    /// How many tests they are said to be.
    pub count: Option<u64>,
}

impl Assertion {
    /// That tests pass, of which it names none.
    pub fn tests(count: Option<u64>, scope: TestScope) -> Self {
        Self::Tests {
            count,
            scope,
            named: NamedTests::default(),
            totals: Vec::new(),
        }
    }

    /// Which tests a claim about tests means.
    pub fn test_scope(&self) -> Option<TestScope> {
        match self {
            Self::Tests { scope, .. } => Some(*scope),
            _ => None,
        }
    }

    /// The name of this kind of claim in JSON.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tests { .. } => "tests",
            Self::Regression { .. } => "regression",
            Self::Build => "build",
            Self::Lint => "lint",
            Self::Types => "types",
            Self::FileCreated { .. } => "file-created",
            Self::FileChanged { .. } => "file-changed",
            Self::FileDeleted { .. } => "file-deleted",
            Self::Endpoint { .. } => "endpoint",
            Self::Env { .. } => "env",
            Self::Committed { .. } => "committed",
            Self::Pushed { .. } => "pushed",
        }
    }

    /// The path of a claim that a file was created, changed or deleted.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::FileCreated { path }
            | Self::FileChanged { path, .. }
            | Self::FileDeleted { path } => Some(path),
            _ => None,
        }
    }
}
