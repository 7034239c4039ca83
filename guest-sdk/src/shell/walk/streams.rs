//! Standard input and output, and their redirection.

use std::mem::replace;
use std::rc::Rc;

use super::{WalkResult, Walker};
use crate::access::Access;
use crate::shell::Word;
use crate::shell::syntax::{Redirect, RedirectKind, Tokens};

/// The descriptor that bash gives to the first process substitution.
const FIRST_PIPE: usize = 63;

#[derive(Default)]
pub(in crate::shell) struct Streams {
    pub stdin: Word,
    /// How much of it `read` has taken.
    pub consumed: usize,
    /// What has been written, while something is reading it.
    pub stdout: Option<Vec<Word>>,
    /// Standard output does not go to the transcript.
    pub hidden: bool,
    /// What each `<(...)` holds.
    pub pipes: Vec<Word>,
    /// Each `>(...)` that waits for its command to write.
    pub sinks: Vec<Rc<Tokens>>,
}

pub(super) type Redirections = Vec<(Access, Word)>;

/// Where a command's redirections lead.
#[derive(Default)]
struct Targets {
    files: Redirections,
    stdin: Option<Word>,
    /// Which of the files takes standard output.
    stdout_file: Option<usize>,
    /// Standard output does not go to the transcript.
    hidden: bool,
}

impl Streams {
    /// Gives the path at which a command finds `contents`.
    pub fn open_pipe(&mut self, contents: Word) -> Word {
        self.pipes.push(contents);
        Word::new(&format!("/dev/fd/{}", FIRST_PIPE + self.pipes.len() - 1))
    }

    /// What a command would read at `path`, unless that is a file on disk.
    pub fn contents(&self, path: &Word) -> Option<&Word> {
        match path.as_str() {
            "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => Some(&self.stdin),
            path => {
                let descriptor: usize = path.strip_prefix("/dev/fd/")?.parse().ok()?;
                self.pipes.get(descriptor.checked_sub(FIRST_PIPE)?)
            }
        }
    }

    pub fn count_written(&self) -> usize {
        self.stdout.as_ref().map_or(0, Vec::len)
    }

    /// Only one side of `a || b` prints, so the same text from both counts once. `count` is how
    /// many outputs there were before `b`.
    pub fn merge_repeated_output(&mut self, count: usize) {
        if let Some(stdout) = &mut self.stdout
            && stdout.len() == count + 1
            && let [.., first, second] = stdout.as_mut_slice()
            && first.text == second.text
        {
            first.sources.append(&mut second.sources);
            stdout.pop();
        }
    }

    pub fn write(&mut self, text: Word) {
        if let Some(stdout) = &mut self.stdout {
            stdout.push(text);
        }
    }
}

impl Walker<'_> {
    /// Gives what `walk` writes.
    pub fn capture(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult<Word> {
        let outer = self.streams.stdout.replace(Vec::new());
        let result = self.with_hidden_output(true, walk);
        let written = replace(&mut self.streams.stdout, outer).unwrap_or_default();
        result.map(|()| Word::join(&written, ""))
    }

    pub fn with_stdin(
        &mut self,
        stdin: Word,
        walk: impl FnOnce(&mut Self) -> WalkResult,
    ) -> WalkResult {
        let outer = replace(&mut self.streams.stdin, stdin);
        let consumed = replace(&mut self.streams.consumed, 0);
        let result = walk(self);
        (self.streams.stdin, self.streams.consumed) = (outer, consumed);
        result
    }

    /// Walks with `redirects` in force, then feeds the output to each sink from `first_sink` on.
    pub fn redirected(
        &mut self,
        redirects: &[Redirect],
        first_sink: usize,
        walk: &mut dyn FnMut(&mut Self, Redirections) -> WalkResult,
    ) -> WalkResult {
        let Targets {
            files,
            stdin,
            stdout_file,
            hidden,
        } = self.targets(redirects)?;
        let is_discarded = stdout_file.is_some_and(|index| files[index].1 == "/dev/null");
        let sinks = self.streams.sinks.split_off(first_sink);
        let walk = |walker: &mut Self| {
            walker.with_hidden_output(hidden, |walker| match stdin {
                Some(stdin) => walker.with_stdin(stdin, |walker| walk(walker, files)),
                None => walk(walker, files),
            })
        };
        // The first command that `walk` lists is the one with the redirections.
        let redirecting = self.script.commands.len();
        if sinks.is_empty() && is_discarded {
            self.silenced(walk)?;
            if let Some(command) = self.script.commands.get_mut(redirecting) {
                command.discards_output = true;
            }
            return Ok(());
        } else if sinks.is_empty() && stdout_file.is_none() {
            return walk(self);
        }
        let written = self.capture(walk)?;
        for sink in sinks {
            self.with_stdin(written.clone(), |it| it.subshell(|it| it.tokens(&sink)))?;
        }
        if stdout_file.is_none() {
            self.streams.write(written);
        } else if let Some(command) = self.script.commands.get_mut(redirecting) {
            command.redirected_output = stdout_file.map(|index| (index, written));
        }
        Ok(())
    }

    fn targets(&mut self, redirects: &[Redirect]) -> WalkResult<Targets> {
        let mut targets = Targets {
            hidden: self.streams.hidden,
            ..Targets::default()
        };
        for redirect in redirects {
            let target = self.expand_to_one(&redirect.target)?;
            let is_stdin = redirect.descriptor.is_none_or(|number| number == 0);
            let is_stdout = redirect.descriptor.is_none_or(|number| number == 1);
            match redirect.kind {
                RedirectKind::Text if is_stdin => targets.stdin = Some(target),
                RedirectKind::Text | RedirectKind::CopyInput => {}
                RedirectKind::CopyOutput if is_descriptor(&target) => {
                    if is_stdout && target != "1" {
                        targets.hidden = target == "-";
                    }
                }
                RedirectKind::Write | RedirectKind::ZshWrite | RedirectKind::CopyOutput => {
                    self.script.is_literal &= redirect.kind != RedirectKind::ZshWrite;
                    let path = target.as_str();
                    if is_stdout && !matches!(path, "/dev/stdout" | "/dev/fd/1") {
                        targets.stdout_file = Some(targets.files.len());
                        targets.hidden = !matches!(path, "/dev/stderr" | "/dev/fd/2" | "/dev/tty");
                    }
                    targets.files.push((Access::Write, target));
                }
                RedirectKind::Read | RedirectKind::ReadWrite => {
                    if is_stdin {
                        let contents = self.streams.contents(&target).cloned();
                        targets.stdin = Some(contents.unwrap_or_else(Word::unknown));
                    }
                    if redirect.kind == RedirectKind::ReadWrite {
                        targets.files.push((Access::Write, target.clone()));
                    }
                    targets.files.push((Access::Read, target));
                }
            }
        }
        Ok(targets)
    }

    fn with_hidden_output(
        &mut self,
        hidden: bool,
        walk: impl FnOnce(&mut Self) -> WalkResult,
    ) -> WalkResult {
        let outer = replace(&mut self.streams.hidden, hidden);
        let result = walk(self);
        self.streams.hidden = outer;
        result
    }

    fn silenced(&mut self, walk: impl FnOnce(&mut Self) -> WalkResult) -> WalkResult {
        let outer = self.streams.stdout.take();
        let result = walk(self);
        self.streams.stdout = outer;
        result
    }
}

fn is_descriptor(target: &Word) -> bool {
    target
        .as_str()
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-')
}
