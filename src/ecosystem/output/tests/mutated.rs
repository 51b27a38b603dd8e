//! Real reports with a few bytes changed: whatever is read from them holds together.

use super::{GoRepeats, TestReport, read_report, reports, scan};
use crate::model::fuzzing::{mutate, rounds};
use crate::model::text;
use crate::sys::files;

fn samples(is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    let mut paths = Vec::new();
    files::walk(&reports(), &mut |path, _| paths.push(path.to_owned()));
    paths.retain(|path| {
        path.extension()
            .and_then(|extension| extension.to_str())
            .is_some_and(&is_wanted)
    });
    paths.sort();
    paths
        .iter()
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

fn fuzz(seed: u64, samples: &[Vec<u8>], read: impl Fn(&[u8]) -> Option<TestReport>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let rounds = rounds(4000);
    let mut recognised = 0;
    for _ in 0..rounds {
        let sample = &samples[random.usize(..samples.len())];
        let bytes = mutate(&mut random, sample);
        let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&bytes)));
        let Some(report) = read.unwrap_or_else(|_| panic!("on {}", text::decode_output(&bytes)))
        else {
            continue;
        };
        recognised += 1;
        let total =
            u128::from(report.passed) + u128::from(report.failed) + u128::from(report.skipped);
        let named = report
            .outcomes
            .map_or(total, |outcomes| outcomes.len() as u128);
        assert_eq!(named, total, "on {}", text::decode_output(&bytes));
    }
    assert!(
        recognised > rounds / 20 && recognised < rounds,
        "{recognised} of {rounds}"
    );
}

#[test]
fn mutated_output_names_as_many_tests_as_it_counts() {
    fuzz(9, &samples(|extension| extension != "xml"), |bytes| {
        scan(&[bytes])
    });
}

#[test]
fn mutated_junit_names_as_many_tests_as_it_counts() {
    fuzz(10, &samples(|extension| extension == "xml"), |bytes| {
        read_report(bytes, GoRepeats::MayBeRetries).ok()
    });
}
