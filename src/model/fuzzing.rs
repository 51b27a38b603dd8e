//! Seeded mutation for the parsers' tests. `FUZZ_ROUNDS` makes them run for longer.

use fastrand::Rng;

/// What tends to upset a parser: structure, extreme numbers and dates, escapes, and bytes that are
/// not UTF-8.
const TOKENS: &[&[u8]] = &[
    b"{",
    b"}",
    b"[",
    b"]",
    b"\"",
    b",",
    b":",
    b"\\",
    b"<",
    b">",
    b"/",
    b"&",
    b" ",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"null",
    b"-1",
    b"0",
    b"1e999",
    b"2147483647",
    b"9223372036854775807",
    b"18446744073709551615",
    b"99999999999999999999",
    b"9999-12-31T23:59:59-23:59",
    b"-9999-01-01",
    b"\\ud800",
    b"\x1b[",
    b"\xe2\x80\xba",
];

pub fn rounds(usual: usize) -> usize {
    std::env::var("FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

/// `sample` with one to three edits.
pub fn mutate(random: &mut Rng, sample: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..4) {
        if bytes.is_empty() {
            break;
        }
        let (at, token) = (
            random.usize(..bytes.len()),
            TOKENS[random.usize(..TOKENS.len())],
        );
        let near = bytes.len().min(at + random.usize(1..80));
        match random.u8(..10) {
            0 | 1 => bytes[at] = random.u8(..),
            2 | 3 => drop(bytes.splice(at..at, token.iter().copied())),
            4 => drop(bytes.drain(at..near)),
            5 => bytes.truncate(at),
            6 => drop(bytes.splice(at..at, bytes[at..near].to_vec())),
            _ => {
                let start = at
                    + bytes[at..]
                        .iter()
                        .take_while(|byte| !byte.is_ascii_digit())
                        .count();
                let digits = bytes[start..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                bytes.splice(start..start + digits, token.iter().copied());
            }
        }
    }
    bytes
}
