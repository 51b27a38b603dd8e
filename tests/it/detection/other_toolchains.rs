//! Go, CMake, Maven, Gradle, .NET, Bundler and Composer.

use super::{init, init_in, project};

const JAVA_TEST: (&str, &str) = ("core/src/test/java/ATest.java", "");
const XUNIT: &str = r#"<Project><PackageReference Include="xunit" /></Project>"#;

#[test]
fn go_modules_are_those_with_tests_that_go_would_not_pass_over() {
    let place = project(&[
        ("tools/go.mod", ""),
        ("go.work", "use (\n\t. // root\n\t\"./a b\"\n)\n"),
    ]);
    for folder in [".", "a b", "outside", "testdata/x", "_old", "vendor/x"] {
        place.write(format!("{folder}/go.mod"), "");
        place.write(format!("{folder}/a_test.go"), "");
    }
    init_in(&place)
        .mentions("run", "for folder in . 'a b'; do")
        .mentions("run", "for folder in outside; do")
        .reports("left_out", "tools/");
    init(&[("api/go.mod", ""), ("api/a_test.go", "")]).has_checks(&[("test", "api")]);
}

#[test]
fn cmake_switches_on_only_the_projects_own_tests() {
    let options = [
        "FOO_BUILD_TESTS",
        "FOO_CUDA_TEST",
        "BUILD_FUZZ_TESTS",
        "NO_TESTS",
        "USE_GTEST",
    ];
    let options = options
        .map(|name| format!("option({name}\n  \"Text\" OFF)\n"))
        .concat();
    init(&[
        (
            "CMakeLists.txt",
            &format!("project(foo C)\n{options}enable_testing()"),
        ),
        (
            "test/gtest/CMakeLists.txt",
            "option(gtest_build_tests \"\" OFF)",
        ),
    ])
    .mentions("run", "-B build-receipt -DFOO_BUILD_TESTS=ON &&");
    init(&[
        ("CMakeLists.txt", "project(foo)\n# enable_testing()"),
        ("Makefile", "test:\n"),
    ])
    .has("run", "make test");
}

#[test]
fn maven_uses_its_wrapper_and_reads_its_reports() {
    let pom = ("pom.xml", "<project/>");
    init(&[JAVA_TEST, pom, ("core/pom.xml", "<project/>")])
        .has_checks(&[("test", "")])
        .has("run", "mvn --batch-mode --fail-at-end clean test")
        .has("junit", "**/target/*-reports/TEST-*.xml");

    let place = project(&[
        JAVA_TEST,
        ("pom.xml", "<a>maven-failsafe-plugin</a>"),
        (".mvn/extensions.xml", "maven-build-cache-extension"),
    ]);
    place.write_script("mvnw", "true");
    init_in(&place).has(
        "run",
        "./mvnw --batch-mode --fail-at-end clean verify -Dmaven.build.cache.enabled=false",
    );
    init(&[pom])
        .has_checks(&[])
        .reports("left_out", "no test was found");
}

#[test]
fn gradle_takes_no_task_as_up_to_date() {
    init(&[
        JAVA_TEST,
        ("settings.gradle.kts", ""),
        ("gradlew", ""),
        ("pom.xml", "<project/>"),
    ])
    .has(
        "run",
        "sh gradlew test --rerun-tasks --no-build-cache --continue --no-daemon --console=plain",
    )
    .has("junit", "**/build/test-results/**/TEST-*.xml")
    .reports("left_out", "pom.xml");
}

#[test]
fn dotnet_names_the_solution_that_has_the_tests() {
    init(&[
        ("App.sln", "App.csproj"),
        ("Whole App.sln", "test\\Checks\\Checks.csproj"),
        ("test/Checks/Checks.csproj", XUNIT),
        ("test/Checks/packages.lock.json", "{}"),
    ])
    .mentions(
        "run",
        "dotnet build 'Whole App.sln' --no-incremental && dotnet test 'Whole App.sln' --logger trx",
    )
    .has("setup", "dotnet restore 'Whole App.sln' --locked-mode")
    .has("junit", "obj/TestResults/*.trx");
    init(&[("src/A.slnx", "B.csproj"), ("src/B/B.csproj", XUNIT)]).has_checks(&[("test", "src")]);
    init(&[
        ("B/B.csproj", XUNIT),
        ("global.json", "Microsoft.Testing.Platform"),
    ])
    .mentions("run", "dotnet test --project B/B.csproj");
}

#[test]
fn bundler_runs_rspec_rake_or_minitest() {
    let (gemfile, test) = (("Gemfile", ""), ("test/a_test.rb", ""));
    init(&[gemfile, ("Gemfile.lock", ""), ("spec/a_spec.rb", "")])
        .has("run", "bundle exec rspec")
        .mentions("env", "BUNDLE_FROZEN=true");
    init(&[gemfile, test, ("Rakefile", "Rake::TestTask.new")])
        .has("run", "bundle exec rake test")
        .reports("advice", "Gemfile.lock is not ignored");
    init(&[
        gemfile,
        test,
        ("bin/rails", ""),
        ("config/application.rb", ""),
    ])
    .has("run", "bundle exec rails test");
    init(&[test]).mentions("run", "ruby -Ilib -Itest -e ");
}

#[test]
fn composer_runs_its_script_or_phpunit() {
    let composer = |text| {
        init(&[
            ("composer.json", text),
            ("phpunit.xml.dist", ""),
            (".gitignore", ".phpunit*"),
        ])
    };
    composer(r#"{"scripts": {"test": ["@unit"], "unit": "phpunit"}}"#).has("run", "composer test");
    composer(r#"{"scripts": {"test": ["phpcbf", "phpunit"]}}"#)
        .has("run", "vendor/bin/phpunit --log-junit \"$RECEIPT_JUNIT\"")
        .reports("left_out", "rewrites files");
    composer(r#"{"require-dev": {"pestphp/pest": "*"}, "config": {"bin-dir": "bin/"}}"#)
        .mentions("run", "\"bin/pest ");
}
