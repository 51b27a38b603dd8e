//! A random dirty start, random actions, a rollback: every byte is as at the start.

use crate::support::World;
use crate::support::helpers::session::{Bot, files, settle, text};
use fastrand::Rng;

const PATHS: &[&str] = &[
    "a",
    "b.txt",
    "c d",
    "dir",
    "dir/e",
    "dir/f.txt",
    "dir/sub/g",
    "a/h",
    "é",
];

const CONTENTS: &[&str] = &[
    "",
    "one\\n",
    "one\\r\\n",
    "one\\r\\ntwo\\n",
    "two\\r\\nthree\\r\\n",
    "\\000\\377\\r\\n",
    "no end",
];

const CONVERSIONS: &[&str] = &[
    "true",
    "git config core.autocrlf true",
    "echo '* text=auto' > .gitattributes",
    "echo '*.txt text eol=crlf' > .gitattributes",
    "git config core.autocrlf input; git config core.fileMode false",
];

/// A script that does something to one path, and that path.
fn mutation(rng: &mut Rng) -> (String, &'static str) {
    let [path, other] = [(); 2].map(|()| *rng.choice(PATHS).unwrap());
    let content = rng.choice(CONTENTS).unwrap();
    let clear_folders = r#"d=$p; while d=$(dirname "$d"); [ "$d" != . ]; do [ -d "$d" ] && [ ! -L "$d" ] || rm -f "$d"; done"#;
    let prepare = format!(r#"p='{path}'; {clear_folders}; mkdir -p "$(dirname "$p")""#);
    let deed = match rng.u8(..9) {
        0..3 => {
            format!(r#"[ -f "$p" ] && [ ! -L "$p" ] || rm -rf "$p"; printf '{content}' > "$p""#)
        }
        3 => format!(r#"[ ! -f "$p" ] || [ -L "$p" ] || printf '{content}' >> "$p""#),
        4 => r#"rm -rf "$p""#.to_owned(),
        5 => format!(r#"rm -rf "$p"; ln -s 'to {other}' "$p""#),
        6 => format!(
            r#"[ ! -f "$p" ] || chmod {} "$p""#,
            rng.choice(["600", "755", "644", "750"]).unwrap()
        ),
        7 => format!(r#"mv '{other}' "$p" 2>/dev/null || true"#),
        _ => "git add -A".to_owned(),
    };
    (format!("{prepare}; {deed}"), path)
}

#[test]
fn rollback_restores_every_byte() {
    for seed in 0..15 {
        let (rng, place) = (&mut Rng::with_seed(seed), World::new().repo("dev"));
        let mut mutate = |times| {
            place
                .sh(&(0..times)
                    .map(|_| mutation(rng).0 + "\n")
                    .collect::<String>())
                .ok()
        };
        place
            .sh(CONVERSIONS[seed as usize % CONVERSIONS.len()])
            .ok();
        mutate(14);
        place.commit("Start");
        mutate(4);
        settle(&place);

        let (start, bot) = (files(&place), Bot::start(&place, "s"));
        for _ in 0..8 {
            let (script, path) = mutation(rng);
            let is_write = script.contains("printf") && !path.contains('/');
            let (r#type, target) = if is_write {
                ("file:write", path)
            } else {
                ("shell:exec", script.as_str())
            };
            if rng.bool() {
                bot.event("before", r#type, target);
            }
            place.sh(&script).ok();
            bot.event("action", r#type, target);
        }
        let (id, end) = (bot.stop(), files(&place));
        let undo = place.verdict(&format!("rollback {id}"), "PROVEN", &[]);
        assert_eq!(files(&place), start, "seed {seed}");
        if start != end {
            place.verdict(
                &format!("rollback {}", text(&undo["receipt"])),
                "PROVEN",
                &[],
            );
            assert_eq!(files(&place), end, "seed {seed}");
        }
    }
}
