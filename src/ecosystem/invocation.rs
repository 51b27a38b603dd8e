//! The words of a check's command, and the files that they name.

use crate::model::receipt::Definition;

pub struct Invocation {
    pub words: Vec<String>,
}

impl Invocation {
    pub fn all_in(definition: &Definition) -> Vec<Self> {
        let command = definition.command_line();
        let words = command.split_whitespace().map(str::to_owned).collect();
        vec![Self { words }]
    }

    /// Whether one of the words leads to `path`, which is from the root.
    pub fn names(&self, path: &str) -> bool {
        self.words
            .iter()
            .any(|word| word.trim_start_matches("./") == path)
    }
}
