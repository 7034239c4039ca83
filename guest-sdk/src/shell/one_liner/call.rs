//! One call in a one-liner, and what its name says that it does.

/// A call such as `qualifier.name(args)`. A value that is not a literal is [`UNKNOWN`](crate::shell::UNKNOWN).
#[derive(Debug, Default)]
pub(crate) struct Call<'a> {
    pub qualifier: &'a str,
    pub name: &'a str,
    /// A receiver whose value is known comes first.
    pub args: Vec<String>,
    /// It names a `recursive` option.
    pub recursive: bool,
}

impl Call<'_> {
    /// Whether it starts a process: shell text if it has one argument, else a program's words.
    pub fn spawns(&self) -> bool {
        match self.name {
            "system" | "popen" | "Popen" | "check_call" | "check_output" | "getoutput"
            | "execSync" | "execFileSync" | "spawnSync" | "spawn" | "shell_exec" | "passthru"
            | "`" => true,
            "run" | "call" => matches!(self.qualifier, "subprocess" | "sp"),
            "exec" => matches!(self.qualifier, "child_process" | "cp"),
            _ => false,
        }
    }

    /// Whether it runs text in its own language.
    pub fn evaluates(&self) -> bool {
        matches!(self.name, "eval" | "exec") && self.qualifier.is_empty()
    }

    /// Whether its result is a path made of its arguments. Plain parentheses have no name.
    pub(super) fn builds_path(&self) -> bool {
        matches!(
            self.name,
            "" | "Path"
                | "Pathname"
                | "join"
                | "joinpath"
                | "resolve"
                | "abspath"
                | "realpath"
                | "expanduser"
                | "expand_path"
                | "expandvars"
                | "str"
        ) || (self.qualifier, self.name) == ("Pathname", "new")
    }
}
