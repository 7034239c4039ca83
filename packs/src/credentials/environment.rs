//! Commands that list environment variables, and the filters that make such a list safe to show.

use std::cell::LazyCell;

use hookbox_sdk::shell::{Command, Script, UNKNOWN, Word};

const SECRET_WORDS: [&str; 4] = ["token", "secret", "key", "password"];

/// The first command that `counts` and that would put secret variables in the transcript.
pub(super) fn printed_listing(
    script: &Script,
    counts: impl Fn(&Command) -> bool,
) -> Option<&Command> {
    let reads_names = LazyCell::new(|| script.commands().iter().any(reads_name_and_value));
    script.printed_source(
        |command| {
            lists_secrets(command) && !has_empty_environment(command, script) && counts(command)
        },
        |filter| {
            keeps_only_names(filter)
                || selects_harmless_variables(filter, script)
                || prints_one_variable(filter) && *reads_names
        },
    )
}

/// As `IFS== read name value` does. A loop that then prints one variable is taken to print the name.
fn reads_name_and_value(command: &Command) -> bool {
    command.program() == "read"
        && command.var("IFS").is_some_and(|it| it == "=")
        && command.options("-d").operands().len() > 1
}

fn prints_one_variable(command: &Command) -> bool {
    matches!(command.program(), "echo" | "printf")
        && arguments(command).matches(UNKNOWN).count() == 1
}

/// Whether it is the command that an `env -i` runs.
fn has_empty_environment(command: &Command, script: &Script) -> bool {
    script.commands().windows(2).any(|pair| {
        std::ptr::eq(&pair[1], command)
            && pair[0].program() == "env"
            && pair[0].is_wrapper()
            && pair[0].options("-u -C").has("-i --ignore-environment")
    })
}

/// Whether it prints all variables with their values, or one whose name says that it is secret.
fn lists_secrets(command: &Command) -> bool {
    let is = |name: &str| command.program().eq_ignore_ascii_case(name);
    if is("env") {
        let options = command.options("-u -C");
        !command.is_wrapper() && !options.has("-i --ignore-environment --help --version")
    } else if is("printenv") {
        let options = command.options("");
        let names = options.operands();
        let is_secret = |name: &&Word| says_secret(name.as_str());
        !options.has("--help --version") && (names.is_empty() || names.iter().any(is_secret))
    } else if is("set") {
        command.args().is_empty()
    } else if is("export") || is("declare") || is("typeset") {
        declaration_prints_secrets(command)
    } else if is("Get-ChildItem") || is("Get-Item") || is("Get-Content") {
        let options = command.options("");
        !options.has("-Name") && options.values("-Path").any(is_secret_env_path)
    } else if is("[System.Environment]::GetEnvironmentVariable") {
        let name = command.args().first();
        name.is_some_and(|name| says_secret(name.as_str()))
    } else {
        is("[System.Environment]::GetEnvironmentVariables")
    }
}

/// `export` and `declare` list all variables when they are given no name. With `-p`, `declare`
/// prints those that it is given.
fn declaration_prints_secrets(command: &Command) -> bool {
    let options = command.options("");
    match options.operands() {
        // These list functions, or only arrays, numbers or constants.
        [] => !options.has("-f -F -a -A -i -r --help"),
        names => {
            // A name in lower case is the script's own variable, and not from the environment.
            let is_secret = |name: &str| says_secret(name) && !name.contains(char::is_lowercase);
            command.program() != "export"
                && options.has("-p")
                && names.iter().any(|name| is_secret(name.as_str()))
        }
    }
}

/// PowerShell's `Env:` as a whole, or a secret name in it.
fn is_secret_env_path(path: &Word) -> bool {
    let path = path.as_str().to_ascii_lowercase();
    path.strip_prefix("env:")
        .is_some_and(|name| name.trim_matches(['/', '\\', '*']).is_empty() || says_secret(name))
}

fn says_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| text.contains(word))
}

/// Whether a filter removes or replaces the values in lines of the form `NAME=value`.
fn keeps_only_names(filter: &Command) -> bool {
    let text = arguments(filter);
    match filter.program().to_ascii_lowercase().as_str() {
        "cut" => {
            let options = filter.options("-d -f --delimiter --fields");
            options.value("-d --delimiter").is_some_and(|it| it == "=")
                && options.value("-f --fields").is_some_and(|it| it == "1")
        }
        "awk" | "gawk" | "mawk" => {
            let printed = text.split_once("print").map_or("", |(_, rest)| rest);
            let printed = printed.replace("length($2)", "");
            text.contains('=')
                && printed.contains("$1")
                && !["$0", "$2", "$NF"].iter().any(|it| printed.contains(it))
        }
        "sed" | "gsed" => {
            // However it groups them, the script matches all that follows a name or its `=`.
            let ungrouped = text.replace(['\\', '(', ')'], "");
            let values = ["=.*", "=.+", "=..*", "[^=]*.*", "[^=]+.*"];
            let is_for_secrets = |(before, _): (&str, &str)| {
                let mut words = before.rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '_');
                // `s/PATH=.*//` hides one harmless value, and leaves the rest.
                words.next().is_none_or(str::is_empty) || says_secret(before)
            };
            let mut matches = values.iter().filter_map(|it| ungrouped.split_once(it));
            matches.any(is_for_secrets)
        }
        "grep" | "egrep" | "rg" => {
            let matches_value =
                (text.contains('.') || text.contains(r"\S")) && !text.contains("(?==)");
            filter.options("-e").has("-o --only-matching") && !matches_value
        }
        "jq" => text.contains("keys"),
        "select-object" | "foreach-object" | "format-table" | "format-list" | "format-wide" => {
            let text = text.to_ascii_lowercase();
            (text.contains("name") || text.contains("key")) && !text.contains("value")
        }
        _ => false,
    }
}

/// Whether a filter picks some variables, and no selection in its pipeline asks for secrets.
fn selects_harmless_variables(filter: &Command, script: &Script) -> bool {
    let selects_secrets = |it: &Command| selection(it).is_some_and(|it| says_secret(&it));
    if selection(filter).is_none() || selects_secrets(filter) {
        return false;
    }
    let follows_secrets = script.trace(selects_secrets).reaches(filter.stdin());
    let output = script.trace(|it| std::ptr::eq(it, filter));
    let mut commands = script.commands().iter();
    !follows_secrets && !commands.any(|it| output.reaches(it.stdin()) && selects_secrets(it))
}

/// The text by which a filter picks lines. One that leaves lines out picks none.
fn selection(filter: &Command) -> Option<String> {
    let text = arguments(filter);
    let is_selection = match filter.program().to_ascii_lowercase().as_str() {
        "grep" | "egrep" | "fgrep" | "rg" | "ag" => {
            let options = filter.options("-e -m -A -B -C --regexp");
            let names_something = |it: char| it.is_alphanumeric() || it == UNKNOWN;
            let mut patterns = options
                .values("-e --regexp")
                .chain(options.operands().iter().copied());
            !options.has("-v --invert-match")
                && patterns.any(|it| it.as_str().contains(names_something))
        }
        "sed" | "gsed" => filter.options("-e").has("-n") && text.contains('/'),
        "awk" | "gawk" | "mawk" => {
            (text.contains('/') || text.contains("==")) && !text.contains('!')
        }
        "findstr" => !text.to_ascii_lowercase().contains("/v"),
        "select-string" | "where-object" => {
            let text = text.to_ascii_lowercase();
            // `$_.Key` is the variable's name, and says nothing about which ones are picked.
            let text = text.replace("$_.key", "").replace("-property key", "");
            let text = text.strip_prefix("key ").unwrap_or(&text);
            let clauses = text.split("-and");
            let picking: Vec<_> = clauses.filter(|it| !it.contains("-not")).collect();
            return (!picking.is_empty()).then(|| picking.join(" "));
        }
        _ => false,
    };
    is_selection.then_some(text)
}

fn arguments(command: &Command) -> String {
    let args: Vec<_> = command.args().iter().map(Word::as_str).collect();
    args.join(" ")
}
