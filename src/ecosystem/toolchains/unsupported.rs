//! Build systems for which `init` writes no check. It says that it saw them.

use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::{Detected, Project, folders};

/// The files that show one, its name, and its usual test command.
const SYSTEMS: &[(Names, &str, &str)] = &[
    (
        &["meson.build"],
        "Meson",
        "meson setup build && meson test -C build",
    ),
    (
        &["MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"],
        "Bazel",
        "bazel test //...",
    ),
    (&[".buckconfig"], "Buck", "buck2 test //..."),
    (&["pants.toml"], "Pants", "pants test ::"),
    (
        &["configure.ac"],
        "Autotools",
        "autoreconf -i && ./configure && make check",
    ),
    (&["SConstruct"], "SCons", "scons test"),
    (&["xmake.lua"], "xmake", "xmake test"),
    (&["build.zig"], "Zig", "zig build test"),
    (&["Package.swift"], "Swift", "swift test"),
    (&["mix.exs"], "Mix", "mix test"),
    (&["rebar.config"], "rebar3", "rebar3 eunit"),
    (&["gleam.toml"], "Gleam", "gleam test"),
    (&["pubspec.yaml"], "Dart", "dart test"),
    (&["deno.json", "deno.jsonc"], "Deno", "deno test"),
    (&["build.sbt"], "sbt", "sbt test"),
    (&["build.mill", "build.sc"], "Mill", "mill __.test"),
    (&["build.xml"], "Ant", "ant test"),
    (&["project.clj"], "Leiningen", "lein test"),
    (&["deps.edn"], "Clojure", "clojure -X:test"),
    (&["*.cabal"], "Cabal", "cabal test"),
    (&["dune-project"], "Dune", "dune test"),
    (
        &["Project.toml"],
        "Julia",
        "julia --project -e 'using Pkg; Pkg.test()'",
    ),
    (&["DESCRIPTION"], "R", "R CMD check ."),
    (&["*.nimble"], "Nimble", "nimble test"),
    (&["shard.yml"], "Crystal", "crystal spec"),
    (&["dub.json", "dub.sdl"], "DUB", "dub test"),
    (&["*.rockspec"], "LuaRocks", "luarocks test"),
    (&["foundry.toml"], "Foundry", "forge test"),
    (&["Taskfile.yml", "Taskfile.yaml"], "Task", "task test"),
];

pub struct Unsupported;

impl Toolchain for Unsupported {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        let is_near_the_top = |path: &&str| {
            path.matches('/').count() <= 2
                && folders::samples_around(folders::parent(path)).is_none()
        };
        let paths: Vec<&str> = project.own_files().filter(is_near_the_top).collect();
        for (files, name, command) in SYSTEMS {
            let found = paths.iter().filter(|path| folders::has_name(path, files));
            if let Some(path) = found.min_by_key(|path| path.matches('/').count()) {
                project.leave_out(*path, format!("no check is written for {name}; if it has tests of its own, add one that runs `{command}` or the like"));
            }
        }
        Vec::new()
    }
}
