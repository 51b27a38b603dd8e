//! Where a client keeps its hooks, and how `hook agent` is entered there.

use jsonc_parser::cst::CstRootNode;

pub struct Settings {
    /// The value of `init --agent`.
    pub agent: &'static str,
    /// A JSON file, from the root of the repository.
    pub file: &'static str,
    pub layout: &'static dyn Layout,
    /// The client's names for the events that the hook is registered for.
    pub events: &'static [&'static str],
    pub command: &'static str,
    /// The client's own command.
    pub program: &'static str,
    /// What the person must do before the client runs the hook, if it does not ask by itself.
    pub needs_trust: Option<&'static str>,
}

/// How hooks are written in a settings file.
pub trait Layout: Sync {
    /// Adds the hook for `event`, and returns false if it is there already. The error says what in
    /// the file has the wrong form.
    fn add(
        &self,
        file: &CstRootNode,
        event: &str,
        command: &str,
        timeout_seconds: u64,
    ) -> Result<bool, String>;

    /// Removes the hook from every event, and returns whether there was any.
    fn remove(&self, file: &CstRootNode) -> bool;
}

/// Whether a hook's command is ours, even if the person has changed its path or its options.
pub fn is_our_command(command: &str) -> bool {
    command.contains("receipt hook agent")
}
