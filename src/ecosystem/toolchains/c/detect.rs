//! Works out how a CMake project is configured, built and tested.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest, scripts};

pub const MANIFEST: &str = "CMakeLists.txt";
const PRESETS: &str = "CMakePresets.json";

pub fn tests(project: &Project) -> Option<Detected> {
    let text = project.read(project.first_shipped(&[MANIFEST])?)?;
    let name = project_name(&text)?;
    let files: Vec<&str> = project
        .own_files()
        .filter(|path| folders::has_name(path, &[MANIFEST, "*.cmake"]))
        // Those further down are often a library's, whose options and tests are its own.
        .filter(|path| path.matches('/').count() <= 1 || path.starts_with("cmake/"))
        .collect();

    let enables = scripts::regex(r"(?i)\benable_testing\b|\binclude *\( *CTest *\)");
    let Some(sign) = project.find_mention(files.iter().copied(), &enables) else {
        project.leave_out(MANIFEST, "it gives ctest no tests");
        return None;
    };
    if project.mentions(PRESETS, "testPresets") {
        project.leave_out(PRESETS, "which preset suits a machine cannot be told");
    }

    let options = test_options(project, &files, &name);
    let mut why = vec![sign];
    why.extend(
        options
            .iter()
            .map(|it| format!("the option {it} builds the tests")),
    );
    why.push("ctest builds nothing, so the command does that first".to_owned());

    let describes = scripts::regex(r#"(?i)git\w*\}?"? +(?:.* )?describe\b|\bgit_describe\w* *\("#);
    Some(Detected {
        kind: "CMake",
        run: command(project, &options),
        tools: vec!["cmake --version"],
        reports_tests: true,
        history: project.find_mention(files, &describes),
        why,
        programs: vec!["cmake", "ctest"],
        covers: vec![String::new()],
        ..Detected::default()
    })
}

/// Nothing for a file that only another one includes.
fn project_name(text: &str) -> Option<String> {
    let found = scripts::regex(r#"(?im)^\s*project\s*\(\s*"?([^\s")]+)"#).captures(text)?;
    Some(found[1].to_owned())
}

fn command(project: &Project, options: &[String]) -> String {
    let mut steps = Vec::new();
    // It is not the user's own build folder, whose settings a fresh checkout would lack.
    let mut folder = "build/receipt";
    if !project.is_ignored("build/") {
        folder = "build-receipt";
        steps.push(format!(
            "mkdir -p {folder} && echo '*' >{folder}/.gitignore"
        ));
    }
    let options: String = options.iter().map(|it| format!(" -D{it}=ON")).collect();
    steps.extend([
        // It would keep the old value of an option whose default has changed.
        format!("rm -f {folder}/CMakeCache.txt"),
        format!("cmake -S . -B {folder}{options}"),
        format!("cmake --build {folder} -j \"$(getconf _NPROCESSORS_ONLN)\""),
        format!("ctest --test-dir {folder} --output-on-failure --no-tests=error"),
    ]);
    steps.join(" && ")
}

/// The options that switch the tests on, and may be off by default.
fn test_options(project: &Project, files: &[&str], project_name: &str) -> Vec<String> {
    let declaration = scripts::regex(r#"(?i)option\s*\(\s*([\w-]+)\s+"[^"]*"\s*([^\s)]*)"#);
    let mut options = Vec::new();
    for text in files.iter().filter_map(|path| project.read(path)) {
        let code: Vec<&str> = manifest::code_lines(&text).collect();
        let code = code.join("\n").replace("${PROJECT_NAME}", project_name);
        for found in declaration.captures_iter(&code) {
            let is_on = found[2].eq_ignore_ascii_case("on");
            if !is_on && is_test_switch(&found[1], project_name) {
                options.push(found[1].to_owned());
            }
        }
    }
    options.sort();
    options.dedup();
    options
}

/// `FOO_BUILD_TESTS` and `FOO_TEST` are. `FOO_CUDA_TEST` and `BUILD_FUZZ_TESTS` are not.
fn is_test_switch(option: &str, project_name: &str) -> bool {
    let name = regex::escape(project_name);
    let verb = "(?:build|enable|with)";
    let tests = "(?:unit_?)?test(?:s|ing)?";
    let pattern = format!(
        "(?i)(?:^|_){verb}_?(?:{name}_)?{tests}$|^(?:{name}_|[^_]+_)?{tests}(?:_enabled?)?$"
    );
    let is_negative = scripts::regex("(?i)(?:^|_)(?:no|skip|disable|without|install)_");
    scripts::regex(&pattern).is_match(option) && !is_negative.is_match(option)
}
