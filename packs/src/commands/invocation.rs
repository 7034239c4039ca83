//! One command, read as its tool would read it.

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Options, Word};

use super::arguments::Arguments;
use super::pattern;
use super::tools::{self, Syntax, Tool};

/// Besides interpreters, the programs whose first operand may be a tool, as in `cargo sqlx`.
const LAUNCHERS: &[&str] = &["cargo", "dotnet", "minikube", "microk8s", "k3s"];
const LAUNCHER_OPTIONS: &str = "-C -Z -d -p --color --config --profile --project";

/// Any tool that accepts one of these changes nothing.
const HELP_OR_DRY_RUN: &[&str] = &["--help|-?|--dry-run|--dryrun", "help"];

/// A command whose program is a known tool.
pub(crate) struct Invocation<'a> {
    pub command: &'a Command,
    tool: &'static Tool,
    args: &'a [Word],
    arguments: Arguments<'a>,
}

/// A place where a command may name what it works on, such as a database or a cluster.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// The value of one of these options, which have spaces between them.
    Flag(&'static str),
    /// The operand at this index. Subcommands count.
    Operand(usize),
    /// What follows this text in an argument, such as `url=` in `-Dflyway.url=...`.
    After(&'static str),
    /// A variable that the call sets for the command.
    Variable(&'static str),
}

impl<'a> Invocation<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        let (tool, args) = launched_tool(command)
            .or_else(|| Some((tools::find(command.program())?, command.args())))?;
        Some(Self {
            command,
            tool,
            args,
            arguments: read_arguments(command, tool, args),
        })
    }

    /// The tool's main name, whichever of its names the command uses.
    pub fn tool(&self) -> &'static str {
        self.tool.name()
    }

    /// Whether it matches a [pattern](super::pattern).
    pub fn matches(&self, pattern: &str) -> bool {
        match pattern.strip_prefix(self.tool()) {
            Some(rest) if rest.is_empty() || rest.starts_with(' ') => {
                pattern::matches(rest, &self.arguments)
            }
            _ => false,
        }
    }

    /// Whether it only shows help, or what it would do.
    pub fn is_dry_run(&self) -> bool {
        // Where `-h` names a host, it has a value.
        let asks_for_help = self.arguments.is_on("-h") && self.values("-h").is_empty();
        let mut patterns = HELP_OR_DRY_RUN.iter().chain(self.tool.dry_runs);
        let variable = self
            .tool
            .dry_run_variable
            .and_then(|it| self.command.var(it));
        asks_for_help
            || variable.is_some_and(|it| it == "true")
            || patterns.any(|it| pattern::matches(it, &self.arguments))
    }

    pub fn operands(&self) -> &[&'a Word] {
        self.arguments.operands()
    }

    /// The values of the options in `names`, which has spaces between them.
    pub fn values(&self, names: &str) -> Vec<&str> {
        self.arguments.values(names)
    }

    /// The value of the first of `sources` that the command has.
    pub fn first_of(&self, sources: &[Source]) -> Option<&str> {
        sources.iter().find_map(|source| match *source {
            Source::Flag(names) => self.values(names).pop(),
            Source::Operand(index) => self.operands().get(index).map(|it| it.as_str()),
            Source::After(start) => {
                let mut args = self.args.iter().rev();
                args.find_map(|arg| Some(arg.as_str().split_once(start)?.1))
            }
            Source::Variable(name) => self.command.var(name).map(Word::as_str),
        })
    }

    /// The directory that it works in, after options such as `git -C` and `terraform -chdir`.
    pub fn directory(&self) -> Path {
        if self.tool() == "git"
            && let Some(git) = self.command.git()
        {
            return git.cwd();
        }
        let directory = self.values(self.tool.directory_options).pop();
        self.command.cwd().join(directory.unwrap_or("."))
    }

    /// The program and its first operands, for a reason. Options and URLs are left out, because
    /// they may hold a password.
    pub fn summary(&self) -> String {
        let is_plain = |word: &&str| !word.contains("://") && !word.contains(['=', ' ']);
        let launcher_args = self.command.args().len() - self.args.len();
        let program = match launcher_args {
            0 => self.command.program(),
            _ => self.tool(),
        };
        let operands = self.operands().iter().map(|word| word.as_str());
        let mut words = vec![program];
        words.extend(operands.filter(is_plain).take(4));
        words.join(" ")
    }
}

/// The directory that any command works in, after options such as `git -C` and `make -C`.
pub(crate) fn directory_of(command: &Command) -> Path {
    if let Some(invocation) = Invocation::of(command) {
        return invocation.directory();
    }
    let names = tools::other_directory_options(command.program());
    let options = command.options(names);
    let directories = options.values(names);
    directories.fold(command.cwd().clone(), |cwd, next| cwd.join(next.as_str()))
}

/// The known tool or the script that a launcher is given, and its arguments. `cargo test` has none.
pub(crate) fn launched_program(command: &Command) -> Option<(&str, &[Word])> {
    let (name, args) = launched_script(command)?;
    if tools::find(name).is_some() {
        return Some((name, args));
    }
    // In `cargo test` or `bun install`, the operand is a subcommand and not a script.
    let has_subcommands =
        LAUNCHERS.contains(&command.program()) || matches!(command.program(), "bun" | "deno");
    let is_script = name.contains('.') || !has_subcommands;
    match launched_tool(command) {
        Some((tool, args)) => Some((tool.name(), args)),
        None => is_script.then_some((name, args)),
    }
}

/// The tool that an interpreter or another launcher is given, and that tool's arguments.
fn launched_tool(command: &Command) -> Option<(&'static Tool, &[Word])> {
    let (path, args) = launched_path(command)?;
    // `deno run npm:prisma@6`
    let name = path.rsplit(['/', '\\', ':']).next()?.split('@').next()?;
    let tool = tools::find(name).or_else(|| {
        let (_, in_package) = path.rsplit_once("node_modules/")?;
        tools::find(in_package.split('/').next()?)
    })?;
    Some((tool, args))
}

/// The name of the script that an interpreter is given, without its directory, and its arguments.
pub(crate) fn launched_script(command: &Command) -> Option<(&str, &[Word])> {
    let (path, args) = launched_path(command)?;
    Some((path.rsplit(['/', '\\']).next()?, args))
}

fn launched_path(command: &Command) -> Option<(&str, &[Word])> {
    let (path, args) = command
        .script_file()
        .or_else(|| launcher_operand(command))?;
    match args {
        [dashes, args @ ..] if dashes == "--" => Some((path.as_str(), args)),
        args => Some((path.as_str(), args)),
    }
}

fn launcher_operand(command: &Command) -> Option<(&Word, &[Word])> {
    if !LAUNCHERS.contains(&command.program()) {
        return None;
    }
    let operand = match *command.options(LAUNCHER_OPTIONS).operands() {
        // `dotnet tool run dotnet-ef`
        [first, second, name, ..] if first == "tool" && second == "run" => name,
        [toolchain, name, ..] if toolchain.as_str().starts_with('+') => name,
        [name, ..] => name,
        [] => return None,
    };
    let mut args = command.args().iter();
    let index = args.position(|arg| std::ptr::eq(arg, operand))?;
    Some((operand, &command.args()[index + 1..]))
}

fn read_arguments<'a>(command: &'a Command, tool: &Tool, args: &'a [Word]) -> Arguments<'a> {
    match tool.syntax {
        Syntax::SingleDash => Arguments::single_dash(args, tool.valued),
        Syntax::OperandsFirst => Arguments::operands_first(args, tool.valued),
        Syntax::Cmdlet => Arguments::Getopt(command.options(tool.valued)),
        Syntax::Getopt => {
            let options = Options::parse(args, tool.valued);
            let subcommand = options.operands().first().map_or("", |it| it.as_str());
            let own = tool
                .subcommands
                .iter()
                .find(|(name, _)| *name == subcommand);
            Arguments::Getopt(match own {
                Some((_, valued)) => Options::parse(args, &format!("{} {valued}", tool.valued)),
                None => options,
            })
        }
    }
}
