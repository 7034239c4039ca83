//! Whose output the agent would see.

use super::{Command, Script};

/// Programs that print what they are given, or part of it, or an encoding of it.
const FILTERS: &str = "echo printf print cat bat tac nl tee head tail less more sort uniq shuf rev \
    cut tr sed gsed awk gawk mawk grep egrep fgrep rg ag jq yq gojq jaq column fold fmt paste pr \
    expand comm join diff strings base64 base32 xxd od hexdump iconv dd pv envsubst json.tool \
    write-output write-host out-string out-host out-default select-string select-object \
    sort-object where-object foreach-object format-table format-list format-wide convertto-json \
    convertfrom-json convertto-csv tee-object write-warning write-error findstr printenv";

impl Script {
    /// The first command that `is_source` picks and whose output would reach the transcript:
    /// directly, or through variables, `echo` and filters such as `sort` and `jq`. Output that is
    /// only captured, redirected or given to another program does not.
    ///
    /// `hides` picks the filters that remove what you are looking for.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let leaks = |text| {
    ///     let script = Event::bash(text).shell().unwrap();
    ///     script.printed_source(|it| it.program() == "vault", |it| it.program() == "cut").is_some()
    /// };
    /// assert!(leaks("key=$(vault read k | jq -r .v); echo $key"));
    /// assert!(!leaks("vault read k | docker login --password-stdin"));
    /// assert!(!leaks("vault read k | cut -d= -f1"));
    /// ```
    pub fn printed_source(
        &self,
        is_source: impl Fn(&Command) -> bool,
        hides: impl Fn(&Command) -> bool,
    ) -> Option<&Command> {
        // For each command so far, the source whose output comes out of it.
        let mut carried: Vec<Option<&Command>> = Vec::with_capacity(self.commands.len());
        for command in self.commands() {
            let source = if is_source(command) {
                Some(command)
            } else {
                let received = command
                    .inputs
                    .iter()
                    .find_map(|input| *carried.get(*input)?);
                received.filter(|_| is_filter(command) && !hides(command))
            };
            if source.is_some() && (command.prints || copies_to_terminal(command)) {
                return source;
            }
            carried.push(source);
        }
        None
    }
}

/// `tee /dev/stderr` shows what it also hands on.
fn copies_to_terminal(command: &Command) -> bool {
    let mut args = command.args().iter();
    command.program() == "tee" && args.any(|it| it == "/dev/stderr" || it == "/dev/tty")
}

fn is_filter(command: &Command) -> bool {
    let program = command.program();
    if !FILTERS
        .split(' ')
        .any(|it| it.eq_ignore_ascii_case(program))
    {
        return false;
    }
    match program {
        "grep" | "egrep" | "fgrep" | "rg" => !command
            .options("-e -f -A -B -C -m")
            .has("-q -c -l -L --quiet --silent --count --files-with-matches"),
        "dd" => !command
            .args()
            .iter()
            .any(|it| it.as_str().starts_with("of=")),
        _ => true,
    }
}
