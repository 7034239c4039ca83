//! One event, and all that a layer's rules work out about it. Each thing is worked out once, when
//! the first rule needs it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use hookbox_sdk::files::Path;
use hookbox_sdk::shell::{Command, Script, Word};
use hookbox_sdk::{Event, Value};
use regex::Regex;

use super::files::{self, FileUse};
use super::project::Project;
use crate::branches::Heads;
use crate::commands::{Reading, launched_program};
use crate::glob;
use crate::guard::quoted;

pub(super) struct Call<'a> {
    pub event: &'a Event,
    pub script: Option<&'a Script>,
    pub session: Session<'a>,
    project: OnceCell<Project<'a>>,
    runs: OnceCell<BTreeMap<String, Vec<Run<'a>>>>,
    files: OnceCell<Vec<FileUse>>,
    input: OnceCell<Value>,
    /// The branches, and how many of the script's commands they have followed.
    heads: RefCell<(Heads<'a>, usize)>,
    regexes: RefCell<BTreeMap<String, Result<Regex, String>>>,
    has_read_content: Cell<bool>,
    /// The first reason why the rules cannot be judged.
    error: OnceCell<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Session<'a> {
    /// With the rules that have matched earlier in it.
    Real(&'a BTreeSet<String>),
    /// The call is a rule's example.
    MadeUp,
}

/// A program that a command runs: its own, or the script that it hands to an interpreter.
pub(super) struct Run<'a> {
    /// Which of the script's commands it is.
    pub index: usize,
    pub command: &'a Command,
    /// It is `manage.py` in `python manage.py`.
    pub is_launched: bool,
    program: &'a str,
    args: &'a [Word],
    reading: OnceCell<Reading<'a>>,
}

impl<'a> Run<'a> {
    pub fn reading(&self) -> &Reading<'a> {
        self.reading
            .get_or_init(|| Reading::of(self.command, self.program, self.args))
    }
}

impl<'a> Call<'a> {
    pub fn new(event: &'a Event, script: Option<&'a Script>, session: Session<'a>) -> Self {
        Self {
            event,
            script,
            session,
            project: OnceCell::new(),
            runs: OnceCell::new(),
            files: OnceCell::new(),
            input: OnceCell::new(),
            heads: RefCell::new((Heads::new(event), 0)),
            regexes: RefCell::default(),
            has_read_content: Cell::new(false),
            error: OnceCell::new(),
        }
    }

    pub fn commands(&self) -> &'a [Command] {
        self.script.map_or(&[], Script::commands)
    }

    pub fn project(&self) -> &Project<'a> {
        self.project.get_or_init(|| Project::of(self.event))
    }

    pub fn files(&self) -> &[FileUse] {
        self.files
            .get_or_init(|| files::list(self.event, self.script, self.project()))
    }

    /// The runs of the programs that match a glob.
    pub fn runs_of(&self, program: &str) -> Vec<&Run<'a>> {
        let runs = self.runs.get_or_init(|| runs_by_program(self.commands()));
        if glob::is_literal(program) {
            return runs.get(program).into_iter().flatten().collect();
        }
        let matching = runs.iter().filter(|(name, _)| glob::matches(program, name));
        matching.flat_map(|(_, runs)| runs).collect()
    }

    /// The branch at `path`, after the commands before the one at `index` have run.
    pub fn branch_at(&self, path: &Path, index: usize) -> Option<String> {
        let (heads, followed) = &mut *self.heads.borrow_mut();
        if index < *followed {
            (*heads, *followed) = (Heads::new(self.event), 0);
        }
        for command in &self.commands()[*followed..index] {
            heads.follow(command);
        }
        *followed = index;
        heads.branch_at(path)
    }

    /// The tool's arguments.
    pub fn input(&self) -> &Value {
        self.note_content();
        self.input.get_or_init(|| {
            let Some(call) = self.event.tool_call() else {
                return Value::Null;
            };
            call.parse().unwrap_or_else(|error| {
                self.fail(format!(
                    "cannot read this call of `{}`: {error}",
                    call.name()
                ));
                Value::Null
            })
        })
    }

    /// The first of some regular expressions that is found in `text`.
    pub fn search<'p>(&self, patterns: &'p [String], text: &str) -> Option<&'p String> {
        let mut regexes = self.regexes.borrow_mut();
        patterns.iter().find(|pattern| {
            let compiled = regexes
                .entry((*pattern).clone())
                .or_insert_with(|| compile(pattern));
            match compiled {
                Ok(regex) => regex.is_match(text),
                Err(error) => {
                    self.fail(error.clone());
                    false
                }
            }
        })
    }

    /// Notes that the answer depends on text that the audit log leaves out.
    pub fn note_content(&self) {
        self.has_read_content.set(true);
    }

    pub fn has_read_content(&self) -> bool {
        self.has_read_content.get()
    }

    /// An error, if some rule could not be judged.
    pub fn into_result(self) -> Result<(), String> {
        self.error.into_inner().map_or(Ok(()), Err)
    }

    fn fail(&self, error: String) {
        self.error.get_or_init(|| error);
    }
}

pub(super) fn compile(pattern: &str) -> Result<Regex, String> {
    let describe = |error| {
        format!(
            "cannot use the regular expression {}: {error}",
            quoted(pattern)
        )
    };
    Regex::new(pattern).map_err(describe)
}

fn runs_by_program(commands: &[Command]) -> BTreeMap<String, Vec<Run<'_>>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    let commands = commands.iter().enumerate();
    // A redirection alone is a command without a program.
    for (index, command) in commands.filter(|(_, it)| !it.program().is_empty()) {
        let mut add = |name: &str, (program, args), is_launched| {
            runs.entry(name.to_ascii_lowercase())
                .or_default()
                .push(Run {
                    index,
                    command,
                    is_launched,
                    program,
                    args,
                    reading: OnceCell::new(),
                });
        };
        let own = (command.program(), command.args());
        add(command.program(), own, false);
        for alias in command.aliases() {
            add(alias, own, false);
        }
        if let Some(launched) = launched_program(command) {
            add(launched.0, launched, true);
        }
    }
    runs
}
