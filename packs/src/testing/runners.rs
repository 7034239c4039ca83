//! The commands that run tests.

use hookbox_sdk::Event;
use hookbox_sdk::shell::{Command, Word};

use crate::commands::{glob_matches, launched_script, operands_and_options_match};
use crate::lists;

/// Each line has globs for programs, and [patterns](crate::commands) for their arguments. Runners
/// such as `npx`, `uv run` and `python -m` need no line, because the SDK looks through them.
#[rustfmt::skip]
const RUNNERS: &[(&str, &[&str])] = &[
    ("pytest py.test unittest nose2 tox nox behave trial", &[""]),
    ("jest vitest mocha ava tap jasmine karma uvu", &[""]),
    ("rspec cucumber phpunit pest paratest behat codecept", &[""]),
    ("ctest bats prove busted gotestsum ginkgo invoke-pester vstest.console", &[""]),
    // A script of the project, or a package script as in `yarn test:unit`.
    ("test.* tests tests.* test:* test-* test_* *_test *_test.* *-test *-test.* *.test.* *.spec.*", &[""]),
    ("run-test* run_test* runtest*", &[""]),
    ("cargo cross", &["test|t|llvm-cov|tarpaulin", "nextest run|r", "insta|miri|xtask|make test"]),
    ("npm pnpm yarn bun", &["test|t|tst|test:*", "run|run-script test|test:*|test-*|tests|*:test", "workspace * test"]),
    ("node tsx", &["--test", "--run test|test:*"]),
    ("go deno dotnet swift mix dart flutter zig stack cabal lein dune meson", &["test|runtest"]),
    ("bazel bazelisk buck2 pants forge ng playwright react-scripts hardhat", &["test"]),
    ("manage.py django-admin artisan rails hatch rye terraform tofu", &["test|test:*"]),
    ("poetry pdm pipenv uv composer deno mise pixi", &["run|task test|tests|test:*", "test"]),
    ("zig", &["build test"]),
    ("cypress", &["run"]),
    ("coverage", &["run ... pytest|unittest|test"]),
    ("make gmake ninja just task rake nx turbo lerna mage", &["... test|tests|test-*|test_*|test:*|*-test|*-tests|check|spec"]),
    ("mvn mvnw", &["... test|verify|package|install"]),
    ("gradle gradlew sbt mill", &["... *test|test*|check|build"]),
    ("xcodebuild", &["... test|test-without-building"]),
];

/// Options that take a value, and that may stand before a runner's subcommand.
const VALUED: &str = "-C -F -x --cwd --dir --prefix --filter --workspace --manifest-path \
    --directory --exclude-task";

/// With one of these arguments, a runner runs no test.
const NOT_A_RUN: &str = "--help --version --no-run --collect-only --co --list --listTests \
    --list-tests --dry-run --fixtures -DskipTests -DskipTests=true -Dmaven.test.skip=true";

/// The usual test commands, and those from the settings.
pub(super) struct Runners {
    /// Each as its program and its arguments.
    own: Vec<(String, Vec<Word>)>,
}

impl Runners {
    pub fn new(own: &[String]) -> Self {
        let last_command = |text: &String| {
            let script = Event::bash(text).shell()?;
            let command = script.commands().last()?;
            Some(launched_script(command).map_or_else(
                || (command.program().to_owned(), command.args().to_vec()),
                |(name, args)| (name.to_owned(), args.to_vec()),
            ))
        };
        Self {
            own: own.iter().filter_map(last_command).collect(),
        }
    }

    pub fn runs_tests(&self, command: &Command) -> bool {
        let is_a_run = || {
            let mut args = command.args().iter();
            !args.any(|arg| lists::has(NOT_A_RUN, arg.as_str()))
        };
        let is_test_script = command.program() == "test" && command.program_dir().is_some();
        let runs = is_test_script
            || self.is_runner(command.program(), command.args())
            || launched_script(command).is_some_and(|(name, args)| self.is_runner(name, args));
        runs && is_a_run()
    }

    fn is_runner(&self, program: &str, args: &[Word]) -> bool {
        let is_own = |(name, words): &(String, Vec<Word>)| {
            glob_matches(name, program) && has_in_order(args, words)
        };
        self.own.iter().any(is_own) || is_usual_runner(program, args)
    }
}

fn is_usual_runner(program: &str, args: &[Word]) -> bool {
    // These are PowerShell's counterparts of the shell's `test`.
    if matches!(
        program,
        "test-path" | "test-connection" | "test-netconnection"
    ) {
        return false;
    }
    // `cargo +nightly test`
    let args = match args {
        [toolchain, rest @ ..] if toolchain.as_str().starts_with('+') => rest,
        _ => args,
    };
    let lines = RUNNERS.iter();
    lines
        .filter(|(programs, _)| programs.split(' ').any(|it| glob_matches(it, program)))
        .flat_map(|(_, patterns)| *patterns)
        .any(|pattern| operands_and_options_match(pattern, args, VALUED))
}

/// Whether each of the globs matches an argument, in order. Others may stand between them.
fn has_in_order(args: &[Word], globs: &[Word]) -> bool {
    let mut args = args.iter();
    let mut globs = globs.iter();
    globs.all(|glob| args.any(|arg| glob_matches(glob.as_str(), arg.as_str())))
}
