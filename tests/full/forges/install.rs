//! How the action gets git-receipt. A tiny program of that name stands in for it.

use crate::support::{Place, Ran, SOURCE, World};

fn install(place: &Place, variables: &str) -> Ran {
    place.sh(&format!(
        "rm -rf ~/temp ~/path; RUNNER_TEMP=~/temp GITHUB_PATH=~/path {variables} {SOURCE}/ci/install && \"$(cat ~/path)/git-receipt\""
    ))
}

#[test]
fn a_release_is_taken_by_its_checksum_and_source_is_built_only_where_there_is_none() {
    let place = World::new().repo("runner");
    place.write(
        "Cargo.toml",
        "[package]\nname = 'git-receipt'\nversion = '0.1.0'\nedition = '2021'\n",
    );
    place.write("src/main.rs", "fn main() { println!(\"from source\") }");
    place.sh("cargo generate-lockfile --offline").ok();
    place.commit("Source");
    let source = "RECEIPT_SOURCE=file://$PWD RECEIPT_REV=$(git rev-parse HEAD)";
    let release = format!("RECEIPT_RELEASE=file://$PWD/release {source}");
    install(&place, &release).ok().says("from source");

    place.write_script("release/git-receipt", "echo released");
    let archive = "git-receipt-$(uname -m)-unknown-linux-gnu.tar.gz";
    let sum = place
        .sh(&format!(
            "cd release && tar -czf {archive} git-receipt && sha256sum {archive}"
        ))
        .ok()
        .stdout;
    install(
        &place,
        &format!("{release} RECEIPT_CHECKSUM={}", &sum[..64]),
    )
    .ok()
    .says("released")
    .never_says("from source");
    install(&place, &release).fails().says("no checksum");
    place
        .sh(&format!("echo '{sum}' >release/{archive}.sha256"))
        .ok();
    install(&place, &release).ok().says("released\n");
    install(
        &place,
        &format!("{release} RECEIPT_CHECKSUM={}", "0".repeat(64)),
    )
    .fails()
    .says("not the one expected")
    .never_says("from source");
}
