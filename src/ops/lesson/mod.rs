//! `lesson`: signed notes of what was learnt, which go stale when what they depend on changes.
//! No verdict reads them.

mod add;
mod list;
mod recheck;
mod scope;

pub use add::{Draft, add};
pub use list::{LessonStatus, State, list};
pub use recheck::recheck;
