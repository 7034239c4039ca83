//! Where `pwsh`, `powershell` and `cmd` get the text that they run.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Dialect;
use super::cmdlets::starts_with;
use crate::shell::interpreters::Source;
use crate::shell::walk::{WalkResult, Walker};
use crate::shell::{Command, Unreadable, Word, cmd};

/// PowerShell's options that take a value: each one's name, and the shortest that it may be.
const VALUED: [(&str, &str); 12] = [
    ("ExecutionPolicy", "ex"),
    ("ep", "ep"),
    ("WindowStyle", "w"),
    ("InputFormat", "inp"),
    ("if", "if"),
    ("OutputFormat", "o"),
    ("of", "of"),
    ("ConfigurationName", "config"),
    ("ConfigurationFile", "configurationf"),
    ("SettingsFile", "settings"),
    ("CustomPipeName", "cus"),
    ("PSConsoleFile", "psc"),
];

impl Dialect {
    pub fn of_program(program: &str) -> Option<Self> {
        match program {
            "pwsh" | "pwsh-preview" | "powershell" => Some(Self::PowerShell),
            "cmd" => Some(Self::Cmd),
            _ => None,
        }
    }
}

impl Walker<'_> {
    /// Follows the text that the shell is given, and makes it the command's code.
    pub(in crate::shell) fn launch(
        &mut self,
        dialect: Dialect,
        command: &mut Command,
    ) -> WalkResult {
        let mut directory = None;
        let source = match dialect {
            Dialect::PowerShell => powershell_source(command, &mut directory),
            Dialect::Cmd => Ok(cmd::source(command.args())),
        };
        let (code, stdin) = match source {
            Ok(Source::Inline(code)) => (code, command.stdin.clone()),
            Ok(Source::Stdin) => (command.stdin.clone(), Word::default()),
            Ok(Source::File(path)) => match self.streams.contents(&path) {
                Some(code) => (code.clone(), Word::default()),
                None => return Ok(()),
            },
            Ok(Source::Elsewhere) => return Ok(()),
            Err(cause) => {
                self.note_unreadable(cause, &command.to_string());
                return Ok(());
            }
        };
        command.is_wrapper = true;
        let code = command.code.insert(code);
        self.subshell(|walker| {
            if let Some(directory) = directory {
                walker.scope.cwd = walker.scope.cwd.with_backslashes();
                walker.change_directory(&directory)?;
            }
            walker.with_stdin(stdin, |walker| walker.windows_shell(dialect, code.as_str()))
        })
    }
}

/// The script that PowerShell is started with, and its arguments.
pub(in crate::shell) fn script_file(command: &Command) -> Option<(&Word, &[Word])> {
    let Ok(Source::File(path)) = powershell_source(command, &mut None) else {
        return None;
    };
    let index = command.args().iter().position(|it| it == path.as_str())?;
    command.args()[index..].split_first()
}

fn powershell_source(command: &Command, directory: &mut Option<Word>) -> WalkResult<Source> {
    let is_windows_powershell = command.program() == "powershell";
    let mut args = command.args();
    while let Some((first, rest)) = args.split_first() {
        let option = first.as_str().trim_start_matches(['-', '/']);
        // What starts with a slash may be the path of a script.
        if option.len() == first.as_str().len() || option.contains(['/', '.']) {
            if is_windows_powershell {
                return Ok(inline(args));
            }
            return Ok(Source::File(first.clone()));
        }
        let is = |name, least: &str| option.len() >= least.len() && starts_with(name, option);
        let value = rest.first().cloned().unwrap_or_default();
        args = rest;
        if is("Command", "c") {
            return Ok(inline(rest));
        } else if is("CommandWithArgs", "commandw") || is("cwa", "cwa") {
            return Ok(Source::Inline(value));
        } else if is("EncodedCommand", "e") || is("ec", "ec") {
            return decoded(&value).map(Source::Inline);
        } else if is("File", "f") {
            return Ok(Source::File(value));
        } else if is("Help", "h") || option == "?" || is("Version", "v") && !is_windows_powershell {
            return Ok(Source::Elsewhere);
        } else if is("WorkingDirectory", "wo") || is("wd", "wd") {
            *directory = args.split_off_first().cloned();
        } else if is("Version", "v") || VALUED.iter().any(|(name, least)| is(name, least)) {
            args.split_off_first();
        }
    }
    Ok(Source::Stdin)
}

fn inline(words: &[Word]) -> Source {
    match words {
        [only] if only == "-" => Source::Stdin,
        _ => Source::Inline(Word::join(words, " ")),
    }
}

/// `-EncodedCommand` takes UTF-16 in Base64.
fn decoded(word: &Word) -> WalkResult<Word> {
    if !word.is_known() {
        return Ok(word.clone());
    }
    let bytes = BASE64_STANDARD
        .decode(word.as_str())
        .map_err(|_| Unreadable::Syntax)?;
    let (pairs, _) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(u16::from_le_bytes).collect();
    Ok(word.with_text(&String::from_utf16_lossy(&units)))
}
