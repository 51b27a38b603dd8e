//! Package managers, scripts and workspaces.

use super::{Files, Init, init};
use serde_json::{Value, json};

const TESTED: &str = r#"{"name": "a", "scripts": {"test": "node --test"}}"#;
const SPELT_OUT: &str = "export PATH=\"$PWD/node_modules/.bin:$PATH\" && ";

fn with_scripts(scripts: Value) -> Init {
    init(&[("package.json", &json!({ "scripts": scripts }).to_string())])
}

/// `packages/a` has tests.
fn workspace(scripts: Value, files: Files) -> Init {
    let root =
        json!({ "workspaces": ["packages/*", "examples/*"], "scripts": scripts }).to_string();
    init(
        &[
            &[
                ("package.json", root.as_str()),
                ("packages/a/package.json", TESTED),
            ],
            files,
        ]
        .concat(),
    )
}

#[test]
fn the_lock_file_chooses_the_manager_unless_one_is_declared() {
    for (declared, file, text, run, setup) in [
        (
            "",
            "README",
            "",
            "npm test",
            "npm install --no-package-lock",
        ),
        ("", "npm-shrinkwrap.json", "", "npm test", "npm ci"),
        (
            "",
            "bun.lockb",
            "",
            "bun run test",
            "bun install --frozen-lockfile",
        ),
        (
            "",
            "yarn.lock",
            "",
            "yarn test",
            "yarn install --frozen-lockfile",
        ),
        (
            "",
            "yarn.lock",
            "__metadata:",
            "yarn test",
            "yarn install --immutable",
        ),
        (
            "yarn@4.1.0",
            "yarn.lock",
            "",
            "yarn test",
            "yarn install --immutable",
        ),
        (
            "bun@1.2.0",
            "README",
            "",
            "bun run test",
            "bun install --no-save",
        ),
        (
            "pnpm@9.0.0",
            "package-lock.json",
            "",
            "pnpm test",
            "pnpm install --no-lockfile",
        ),
    ] {
        let manifest = json!({ "packageManager": declared, "scripts": { "test": "jest" } });
        init(&[("package.json", &manifest.to_string()), (file, text)])
            .has("run", run)
            .has("setup", setup);
    }
}

#[test]
fn a_fit_script_is_run_as_it_stands() {
    for test in [
        "mocha -u tdd --ui tdd",
        "jest -w 2 --watchAll=false",
        "npm run lint && jest",
        "echo 'try --watch or --fix' && jest",
        "npm install --prefix test/fixture && mocha",
        "node scripts/test.js",
    ] {
        with_scripts(json!({ "test": test, "lint": "eslint ." })).has("run", "npm test");
    }
    with_scripts(json!({ "test": "vitest" })).mentions("env", "CI=true");
    with_scripts(json!({ "test": "react-scripts test" })).mentions("env", "CI=true");
}

#[test]
fn a_flawed_script_is_spelt_out_without_the_flaw() {
    for (scripts, run) in [
        (
            json!({ "test": "jest --watchAll --coverage" }),
            "jest --coverage",
        ),
        (json!({ "test": "A=1 vitest watch -u" }), "A=1 vitest run"),
        (json!({ "test": "ng test" }), "ng test --watch=false"),
        (json!({ "test": "xo && ava" }), "xo && ava --tap"),
        (
            json!({ "pretest": "prettier --write .", "test": "mocha 'a/*.js'" }),
            "mocha 'a/*.js'",
        ),
        (
            json!({ "test": "npm run lint -- --fix && mocha", "lint": "eslint ." }),
            "mocha",
        ),
        (
            json!({ "test": "run-s test:*", "test:a": "eslint --fix", "test:b": "jest" }),
            "jest",
        ),
        (
            json!({ "test": "jest && npm install --prefix e2e" }),
            "jest",
        ),
    ] {
        with_scripts(scripts)
            .has("run", &format!("{SPELT_OUT}{run}"))
            .reports("left_out", "the script `test`");
    }
    with_scripts(json!({ "test": "nodemon t.js", "test:ci": "node t.js" }))
        .has("run", "npm run test:ci");
    with_scripts(json!({ "test": "jest && cypress run", "test:unit": "jest" }))
        .has("run", "npm run test:unit");
}

#[test]
fn a_script_that_runs_no_tests_is_no_check() {
    for test in [
        "echo \"Error: no test specified\" && exit 1",
        "eslint . && tsc",
        "",
        "npm test",
    ] {
        with_scripts(json!({ "test": test }))
            .has_checks(&[])
            .reports("left_out", "it runs no tests");
    }
}

#[test]
fn a_script_that_enters_a_folder_gets_its_dependencies() {
    init(&[
        (
            "package.json",
            r#"{"scripts": {"test": "cd client && npm test"}}"#,
        ),
        ("client/package.json", TESTED),
        ("client/package-lock.json", "{}"),
    ])
    .has_checks(&[("test", "")])
    .has(
        "setup",
        "npm install --no-package-lock && (cd ./client && npm ci)",
    );
}

#[test]
fn packages_that_are_unfit_are_excluded_by_name() {
    workspace(
        json!({}),
        &[
            (
                "pnpm-workspace.yaml",
                "packages:\n  - '*/*' # all\n  - '!packages/old'\n",
            ),
            (
                "packages/old/package.json",
                r#"{"scripts": {"test": "exit 1"}}"#,
            ),
            (
                "packages/new/package.json",
                r#"{"scripts": {"test": "exit 1"}}"#,
            ),
            ("examples/b/package.json", TESTED),
        ],
    )
    .has(
        "run",
        "pnpm -r --stream --no-bail --filter '!./examples/b' --filter '!./packages/new' run test",
    )
    .reports("left_out", "in packages/new/");
}

#[test]
fn a_root_script_that_misses_the_packages_gets_a_second_check() {
    workspace(json!({ "test": "mocha test/" }), &[]).has_checks(&[("test", ""), ("test-npm", "")]);
    for test in [
        "vitest run",
        "npm test --workspaces",
        "mocha packages/*/test",
    ] {
        workspace(json!({ "test": test }), &[])
            .has_checks(&[("test", "")])
            .has("run", "npm test");
    }
}

#[test]
fn a_task_runner_runs_every_test_and_shows_it() {
    let turbo = ("turbo.json", "// Tasks\n{\"tasks\": {\"test\": {},}}");
    let quiet = (
        "turbo.json",
        r#"{"pipeline": {"test": {"outputMode": "errors-only"}}}"#,
    );
    let direct = "npx --no-install turbo run test --force --continue --output-logs=full";
    workspace(
        json!({ "test": "npm run all", "all": "turbo test" }),
        &[turbo],
    )
    .has("run", "npm test")
    .mentions("env", "TURBO_FORCE=true");
    workspace(json!({ "test": "turbo run test --affected" }), &[turbo]).has("run", direct);
    workspace(json!({ "test": "turbo run test" }), &[quiet]).has("run", direct);

    for test in ["nx affected -t test", "nx run-many --targets=lint,test"] {
        workspace(json!({ "test": test }), &[("nx.json", "{}")])
            .has(
                "run",
                "npx --no-install nx run-many -t test --skip-nx-cache --output-style=stream",
            )
            .mentions("env", "NX_DAEMON=false");
    }
    workspace(json!({ "test": "lerna run test" }), &[]).mentions("env", "NX_SKIP_NX_CACHE=true");
}

#[test]
fn imported_build_output_is_built_first_and_once() {
    let library = |name: &str, dependency: &str| {
        json!({ "name": name, "exports": { ".": { "import": "./dist/index.js" } },
            "scripts": { "build": "tsc", "test": "jest" }, "dependencies": { dependency: "*" } })
        .to_string()
    };
    let (a, b, c) = (library("a", "b"), library("b", "c"), library("c", "other"));
    let files = [
        (".gitignore", "dist\n"),
        ("packages/a/package.json", &a),
        ("packages/b/package.json", &b),
        ("packages/c/package.json", &c),
    ];
    workspace(json!({ "test": "jest" }), &files).has(
        "run",
        "npm run build -w ./packages/c -w ./packages/b && npm test",
    );
    workspace(json!({ "test": "jest" }), &files[1..]).has("run", "npm test");
    workspace(
        json!({ "test": "jest", "pretest": "npm run build", "build": "x" }),
        &files,
    )
    .has("run", "npm test");

    let single = |test| init(&[files[0], ("package.json", &a), ("test/a.js", test)]);
    single("import a from '../dist/index.js'").has("run", "npm run build && npm test");
    single("const a = require('..')").has("run", "npm run build && npm test");
    single("import a from '../src/index.js'").has("run", "npm test");
}
