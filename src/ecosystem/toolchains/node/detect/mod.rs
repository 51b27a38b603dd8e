//! Works out how a package or a workspace is tested: by its own script where that is fit to be a
//! check, and else by running the script of each package.

mod build;
mod fan_out;
mod package_manager;
pub mod packages;
mod repair;
mod script;
mod task_runner;
mod workspace;

pub use build::own_output_in_tests;

use super::package_json::{MANIFEST, PackageJson};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::topic::Topic;
use crate::ecosystem::{folders, scripts};
use crate::model::text;
use package_manager::Manager;
use script::{Flaw, Script};
use shell_words::quote;
use task_runner::TaskRunner;
use workspace::Workspace;

/// The usual names of a script that runs the tests once, the likeliest first.
const TEST_SCRIPTS: &[&str] = &[
    "test",
    "test:ci",
    "test-ci",
    "test:run",
    "test:once",
    "test:unit",
    "tests",
];

/// Runners that would watch for changes on a terminal run once with this.
const NO_WATCHING: &str = "CI=true";

pub fn tests(project: &Project) -> Vec<Detected> {
    let Some(manifest) = PackageJson::of(project) else {
        return Vec::new();
    };
    let (manager, why) = Manager::choose(project, &manifest);
    let workspace = Workspace::new(project, manifest, manager);

    let mut plans = Vec::from_iter(root_script(&workspace));
    match plans.first() {
        None => plans.extend(in_each_package(&workspace).or_else(|| without_script(&workspace))),
        Some(plan) if misses_packages(&workspace, &plan.script) => {
            plans.extend(in_each_package(&workspace));
        }
        Some(_) => {}
    }
    note_unreached_tests(&workspace, &plans);

    plans
        .into_iter()
        .map(|plan| complete(&workspace, plan, &why))
        .collect()
}

/// Says which tests of the root no plan runs.
fn note_unreached_tests(workspace: &Workspace, plans: &[Plan]) {
    let Workspace {
        project,
        root,
        manager,
        ..
    } = workspace;
    let Some(first) = plans.first() else { return };
    let is_reached = |name: &str| {
        plans
            .iter()
            .any(|plan| plan.script.names.iter().any(|it| it == name))
    };

    // A `test` script speaks for the whole suite. One such as `test:unit` does not.
    if !is_reached("test") {
        for name in root
            .script_names()
            .filter(|name| name.starts_with("test:") && !is_reached(name))
        {
            let script = Script::named(root, *manager, name);
            if script.is_some_and(|it| it.calls_runner() && it.flaw().is_none()) {
                project.leave_out(
                    format!("the script `{name}`"),
                    "only one test script is run",
                );
            }
        }
    }

    if first.script.names.is_empty() && first.script.reaches_packages() {
        let is_test = scripts::regex(r"^(?:tests?/.*|[^/]*[._](?:test|spec))\.[cm]?[jt]sx?$");
        if let Some(file) = project.own_files().find(|path| is_test.is_match(path)) {
            project.leave_out(file, "it is in no package, and no script runs it");
        }
    }
}

pub fn command(project: &Project, topic: Topic) -> Option<String> {
    let manifest = PackageJson::of(project)?;
    let (manager, _) = Manager::choose(project, &manifest);
    topic.script_names().iter().find_map(|name| {
        let script = Script::named(&manifest, manager, name)?;
        let is_fit = script.flaw_of_any_command().is_none();
        let variables = TaskRunner::called_by(&script).map_or(&[][..], TaskRunner::variables);
        let words = [variables, &[manager.name(), "run", name]].concat();
        is_fit.then(|| words.join(" "))
    })
}

/// A command that runs the tests, before what it needs is added.
struct Plan {
    run: String,
    why: String,
    script: Script,
}

impl Plan {
    fn new(workspace: &Workspace, run: String, why: String) -> Self {
        let script = Script::from_text(&workspace.root, workspace.manager, &run);
        Self { run, why, script }
    }
}

fn root_script(workspace: &Workspace) -> Option<Plan> {
    let Workspace {
        project,
        root,
        manager,
        ..
    } = workspace;
    let mut in_browser = None;
    let mut flawed = None;
    for name in TEST_SCRIPTS {
        let Some(script) = Script::named(root, *manager, name) else {
            continue;
        };
        if let Some(why) = objection(workspace, &script) {
            project.leave_out(format!("the script `{name}`"), why);
            flawed = flawed.or(script.calls_runner().then_some(name));
            continue;
        }

        let plan = Plan {
            run: manager.run(name),
            why: format!("{} has a `{name}` script", project.path_from_root(MANIFEST)),
            script,
        };
        if plan.script.needs_browser() {
            in_browser = in_browser.or(Some((name, plan)));
            continue;
        }
        if let Some((name, _)) = in_browser {
            project.leave_out(format!("the script `{name}`"), "it needs a browser");
        }
        // One for CI or for a part of the tests is a second choice.
        return flawed
            .and_then(|name| repaired(workspace, name))
            .or(Some(plan));
    }
    let plan = flawed.and_then(|name| repaired(workspace, name));
    match in_browser {
        // Where they are all the tests of a repository, its people have the browser.
        Some((_, in_browser)) if plan.is_none() && project.is_root() => Some(in_browser),
        Some((name, _)) => {
            project.leave_out(format!("the script `{name}`"), "it needs a browser");
            plan
        }
        None => plan,
    }
}

/// Why a script of the root cannot be the check as it stands.
fn objection(workspace: &Workspace, script: &Script) -> Option<&'static str> {
    if let Some(flaw) = script.flaw() {
        return Some(Flaw::describe(flaw));
    }
    let task = workspace.test_script()?;
    let mut of_packages = workspace
        .products()
        .filter_map(|it| workspace.script_of(it, task));
    let is_harmful = |it: Script| matches!(it.flaw(), Some(Flaw::Watches | Flaw::Rewrites));
    if script.reaches_packages() && of_packages.any(is_harmful) {
        return Some("it runs a package's script that never ends, or rewrites files");
    }

    let runner = TaskRunner::called_by(script)?;
    if runner.hides_output(workspace.project, script, task) {
        return Some("it hides the output of the tests");
    }
    let mut words = script.commands.iter().flatten();
    let has_list =
        words.any(|word| word.contains(',') && word.split([',', '=']).any(|it| it == task));
    (runner == TaskRunner::Nx && has_list).then_some("it runs other targets than the tests")
}

fn repaired(workspace: &Workspace, name: &str) -> Option<Plan> {
    let text = repair::repaired(&workspace.root, workspace.manager, name)?;
    Some(Plan {
        run: workspace.manager.shell(&text),
        why: format!("this is the script `{name}`, made fit to be a check"),
        script: Script::from_text(&workspace.root, workspace.manager, &text),
    })
}

/// Whether the root's script runs only tests of its own, while the packages have theirs.
fn misses_packages(workspace: &Workspace, script: &Script) -> bool {
    if script.reaches_packages() || workspace.test_script().is_none() {
        return false;
    }
    let searches_everywhere = [&["jest"][..], &["vitest"], &["bun", "test"]]
        .iter()
        .any(|it| script.calls(it));
    let mut words = script.commands.iter().flatten();
    let names_packages = words.any(|word| {
        let top = folders::tidy(word).split('/').next().unwrap_or_default();
        !top.is_empty()
            && workspace
                .packages
                .iter()
                .any(|it| folders::contains(top, &it.folder))
    });
    if script.calls_runner() && !searches_everywhere && !names_packages {
        return true;
    }
    let why = "the root's script is taken to run their tests";
    workspace
        .project
        .leave_out("the packages' own test scripts", why);
    false
}

fn in_each_package(workspace: &Workspace) -> Option<Plan> {
    let project = workspace.project;
    let Some(name) = workspace.test_script() else {
        return inferred_by_nx(workspace);
    };
    let selection = workspace.select(name);
    selection.chosen.first()?;

    let mut why = format!(
        "`{name}` is a script of {}",
        text::count(selection.chosen.len(), "package")
    );
    let run = match TaskRunner::for_task(project, name) {
        Some(runner) => {
            why += &format!(", which {} runs", runner.name());
            fan_out::through_task_runner(workspace, runner, &selection)
        }
        None => fan_out::through_manager(workspace, &selection),
    };
    Some(Plan {
        // A loop over folders must not be taken for a call of the root's script.
        script: Script::from_text(&PackageJson::default(), workspace.manager, &run),
        run,
        why,
    })
}

/// Nx also takes targets from `project.json` files and from its plugins.
fn inferred_by_nx(workspace: &Workspace) -> Option<Plan> {
    let selection = workspace.select("test");
    let runner = TaskRunner::for_task(workspace.project, "test")?;
    let run = fan_out::through_task_runner(workspace, runner, &selection);
    let why = "nx.json gives the projects their targets".to_owned();
    (runner == TaskRunner::Nx).then(|| Plan::new(workspace, run, why))
}

/// A runner that finds its tests by itself, where the test files show which one they need.
fn without_script(workspace: &Workspace) -> Option<Plan> {
    let project = workspace.project;
    let is_test = scripts::regex(r"(?:[._](?:test|spec)|^test/.*)\.[cm]?[jt]sx?$");
    let first = project.own_files().find(|path| is_test.is_match(path))?;
    let run = if project.mentions(first, "bun:test") {
        "bun test".to_owned()
    } else if project.mentions(first, "node:test") {
        "node --test".to_owned()
    } else if workspace.root.depends_on("vitest") {
        workspace.manager.exec("vitest run")
    } else if workspace.root.depends_on("jest") {
        workspace.manager.exec("jest")
    } else {
        project.leave_out(first, "no script runs it");
        return None;
    };
    Some(Plan::new(workspace, run, format!("no script runs {first}")))
}

/// The plan as a check, with what installs and runs it.
fn with_tools(workspace: &Workspace, plan: &Plan) -> Detected {
    let Workspace {
        project, manager, ..
    } = workspace;
    let mut detected = Detected {
        kind: manager.name(),
        run: plan.run.clone(),
        setup: Some(manager.install(project)),
        env: variables(workspace, &plan.script),
        tools: vec![if *manager == Manager::Bun {
            "bun --version"
        } else {
            "node --version"
        }],
        reports_tests: true,
        history: history(&plan.script),
        why: vec![plan.why.clone()],
        programs: vec![manager.name()],
        covers: workspace
            .packages
            .iter()
            .map(|it| it.folder.clone())
            .collect(),
        ..Detected::default()
    };
    if !project.has_file(".pnp.cjs") {
        detected.products.push("node_modules/");
    }

    detected
}

fn complete(workspace: &Workspace, plan: Plan, why_manager: &str) -> Detected {
    let project = workspace.project;
    let mut detected = with_tools(workspace, &plan);
    detected.why.push(why_manager.to_owned());

    let mut is_built = plan.script.builds();
    if let Some(runner) = TaskRunner::called_by(&plan.script) {
        detected.env.extend(runner.variables());
        detected.products.extend(runner.products());
        detected
            .why
            .push(format!("the cache of {} is switched off", runner.name()));
        is_built |= runner.builds_before(project, workspace.test_script().unwrap_or("test"));
    }
    if !is_built && let Some(build) = build::needed(workspace) {
        add_build(&mut detected, build);
    }
    add_entered_folders(workspace, &plan.script, &mut detected);
    detected
}

fn add_build(detected: &mut Detected, build: build::Build) {
    for variable in build
        .task_runner
        .into_iter()
        .flat_map(TaskRunner::variables)
    {
        if !detected.env.contains(variable) {
            detected.env.push(variable);
        }
    }
    // With `&&`, a failed build would skip only the first statement of a loop's script.
    let separator = if detected.run.contains(';') {
        " || exit;"
    } else {
        " &&"
    };
    detected.run = format!("{}{separator} {}", build.command, detected.run);
    detected.why.push(build.why);
}

/// A script such as `cd client && npm test` needs that folder's dependencies too.
fn add_entered_folders(workspace: &Workspace, script: &Script, detected: &mut Detected) {
    let Workspace { project, root, .. } = workspace;
    let enters = scripts::regex(r"(?:\bcd|--prefix|--cwd|--dir|-C)[ =]+([\w./-]+)");
    let texts = script.names.iter().filter_map(|name| root.script(name));
    for found in texts.flat_map(|text| enters.captures_iter(text)) {
        let path = folders::tidy(&found[1]).to_owned();
        if path.is_empty() || path.contains("..") || detected.covers.contains(&path) {
            continue;
        }
        let folder = project.folder(&path);
        if let Some(manifest) = PackageJson::of(&folder)
            && let Some(setup) = &mut detected.setup
        {
            let (manager, _) = Manager::choose(&folder, &manifest);
            *setup += &format!(
                " && (cd {} && {})",
                quote(&format!("./{path}")),
                manager.install(&folder)
            );
            detected.covers.push(path);
            if !detected.env.contains(&NO_WATCHING) {
                detected.env.push(NO_WATCHING);
            }
        }
    }
}

fn variables(workspace: &Workspace, script: &Script) -> Vec<&'static str> {
    let name = workspace.test_script().unwrap_or("test");
    let of_packages: Vec<Script> = workspace
        .products()
        .filter_map(|it| workspace.script_of(it, name))
        .collect();
    let any = |holds: fn(&Script) -> bool| holds(script) || of_packages.iter().any(holds);

    let mut variables = Vec::new();
    // On a terminal these would watch for changes, and pnpm would fold each package's output away.
    let may_watch = |it: &Script| {
        let runs_once = it.calls(&["vitest", "run"]) || it.calls(&["vitest", "--run"]);
        (it.calls(&["vitest"]) && !runs_once)
            || it.calls(&["react-scripts"])
            || it.calls(&["craco"])
    };
    let has_several_scripts = script.names.len() > 2 && workspace.manager == Manager::Pnpm;
    if any(may_watch) || script.reaches_packages() || has_several_scripts {
        variables.push(NO_WATCHING);
    }
    // With colours, Bun redraws the screen and shows only the last lines of each package.
    if workspace.manager == Manager::Bun
        && script.reaches_packages()
        && TaskRunner::called_by(script).is_none()
    {
        variables.push("NO_COLOR=1");
    }
    if any(|it| it.commands.iter().any(|words| words[0] == "tap")) {
        variables.push("TAP_REPORTER=tap");
    }
    variables
}

fn history(script: &Script) -> Option<String> {
    let mut lines = script.commands.iter().map(|words| words.join(" "));
    let line = lines.find(|line| scripts::READS_HISTORY.is_match(line))?;
    Some(format!("a script runs `{line}`"))
}
