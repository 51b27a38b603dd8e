//! The main job, end to end.

use crate::support::World;

#[test]
fn a_broken_commit_is_refused_although_the_uncommitted_fix_passes() {
    let world = World::new();
    let project = world.published_project("first");
    let published = project.git("rev-parse HEAD");
    project.write("answer.txt", "41\n");
    project.commit("Break");
    project.write("answer.txt", "42, fixed\n");
    project.verdict("run", "PROVEN", &[]);

    let refusal = project
        .sh("git push")
        .fails()
        .says("main is protected")
        .says("no-receipt")
        .says("changed since the last run here");
    refusal
        .says("answer.txt")
        .says("next: git receipt run --clean --rev");
    assert_eq!(world.remote().git("rev-parse main"), published);

    project.commit("Fix");
    project.git("push");
    assert_eq!(
        world.remote().git("rev-parse main"),
        project.git("rev-parse HEAD")
    );
}
