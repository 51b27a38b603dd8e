//! What `init` reports.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Outcome {
    pub done: Vec<String>,
    /// What is left to the user.
    pub advice: Vec<String>,
}
