//! A test command that was worked out from a project's manifests.

#[derive(Default)]
pub struct Detected {
    /// `Cargo`, `Python`, `npm` and so on.
    pub kind: &'static str,
    pub run: String,
    pub setup: Option<String>,
    pub env: Vec<&'static str>,
    /// Commands that print the versions of its tools.
    pub tools: Vec<&'static str>,
    /// A makefile's target may print no report.
    pub reports_tests: bool,
    /// Folders that its tools fill, which belong in `.gitignore`.
    pub products: Vec<&'static str>,
}
