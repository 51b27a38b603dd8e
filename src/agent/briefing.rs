//! What an agent is told at the start of a session.

use crate::model::error::{OrLog, Result};
use crate::model::policy::Check;
use crate::ops::context::Context;
use crate::ops::lesson::{self, LessonStatus, State};
use crate::trust::config;

pub struct Briefing {
    pub checks: Vec<Check>,
    /// Those that a trusted key signed, and that hold for the files as they are.
    pub lessons: Vec<LessonStatus>,
}

/// Nothing in a repository with no policy, where a hook in the user's own settings fires too.
pub fn briefing(context: &Context) -> Result<Option<Briefing>> {
    let Some(policy) = config::definitions(&context.repo, None)? else {
        return Ok(None);
    };
    let mut lessons = lesson::list(context, None)
        .or_log("list the lessons")
        .unwrap_or_default();
    lessons.retain(|lesson| lesson.state == State::Current);
    Ok(Some(Briefing {
        checks: policy.checks,
        lessons,
    }))
}
