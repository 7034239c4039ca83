//! The calls that an interpreter's one-liner makes with literal strings.
//!
//! This is no parser for any of the languages. It tells strings from code, and follows literals
//! through variables, `+` and the usual ways to build a path.

mod call;

use std::collections::BTreeMap;
use std::mem::take;

pub(crate) use self::call::Call;
use super::UNKNOWN;
use super::interpreters::Language;
use super::syntax::unescape;

/// No path is longer, and copies of longer values would take quadratic time.
const MAX_VALUE: usize = 4096;
const MAX_OPEN_CALLS: usize = 256;
const MAX_CALLS: usize = 100_000;
/// How the languages index their environment for the home directory.
const HOME_KEYS: [&str; 3] = ["[\"HOME\"]", "['HOME']", "{HOME}"];

/// A call whose arguments are being read, or the statement around all calls.
#[derive(Default)]
struct Frame<'a> {
    call: Call<'a>,
    value: String,
    /// The next value is added to this one.
    continues: bool,
    assigns: Option<&'a str>,
    /// No parenthesis opened it, so it ends with the statement.
    bare: bool,
}

struct Scanner<'a> {
    language: Language,
    rest: &'a str,
    frame: Frame<'a>,
    outer: Vec<Frame<'a>>,
    variables: BTreeMap<&'a str, String>,
    /// The names that `import name as alias` hides.
    aliases: BTreeMap<&'a str, &'a str>,
    calls: Vec<Call<'a>>,
}

pub(crate) fn calls(code: &str, language: Language) -> Vec<Call<'_>> {
    let mut scanner = Scanner {
        language,
        rest: code,
        frame: Frame::default(),
        outer: Vec::new(),
        variables: BTreeMap::new(),
        aliases: BTreeMap::new(),
        calls: Vec::new(),
    };
    while !scanner.rest.is_empty() && scanner.calls.len() < MAX_CALLS {
        scanner.step();
    }
    scanner.end_statement();
    scanner.calls
}

impl<'a> Scanner<'a> {
    fn step(&mut self) {
        let is_javascript = self.language == Language::JavaScript;
        match self.rest.as_bytes() {
            [b'\'' | b'"' | b'`', ..] => return self.string(),
            [b'#', ..] if !is_javascript => return self.skip_line(),
            [b'/', b'/', ..] if is_javascript => return self.skip_line(),
            [byte, ..] if is_name(*byte) => return self.name(),
            [b'<' | b'>', rest @ ..]
                if self.language == Language::Awk && rest.trim_ascii_start().starts_with(b"\"") =>
            {
                return self.redirection();
            }
            [b'(', ..] => self.open(Call::default(), false),
            [b')', ..] => {
                self.close_bare_calls();
                self.close();
            }
            [b',', ..] => self.end_argument(),
            [b';', ..] => self.end_statement(),
            [b'\n', ..] if self.outer.is_empty() || self.frame.bare => self.end_statement(),
            [b'+', ..] => self.frame.continues = true,
            [b'/', ..] => {
                self.frame.value.push('/');
                self.frame.continues = true;
            }
            _ => {}
        }
        self.advance(1);
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        taken
    }

    fn skip_line(&mut self) {
        self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
    }

    /// awk's `getline < "file"` and `print > "file"`, as calls of `<` and `>`.
    fn redirection(&mut self) {
        let name = self.advance(1);
        self.rest = self.rest.trim_ascii_start();
        self.string();
        self.calls.push(Call {
            name,
            args: vec![take(&mut self.frame.value)],
            ..Call::default()
        });
    }

    fn string(&mut self) {
        let is_triple = self.rest.starts_with("'''") || self.rest.starts_with("\"\"\"");
        let quote = self.advance(if is_triple { 3 } else { 1 });
        let (bytes, mut end) = (self.rest.as_bytes(), 0);
        while let Some(rest @ [first, ..]) = bytes.get(end..)
            && !(*first == quote.as_bytes()[0] && rest.starts_with(quote.as_bytes()))
        {
            end += if *first == b'\\' { 2 } else { 1 };
        }
        let text = unescape(self.advance(end));
        self.advance(quote.len());
        self.frame.call.recursive |= text == "recursive";
        if quote == "`" && self.language == Language::PerlOrRuby {
            self.calls.push(Call {
                name: quote,
                args: vec![text],
                ..Call::default()
            });
        } else {
            self.push(&text);
        }
    }

    /// A name such as `os.path.join`, or `.read_text` after a value.
    fn name(&mut self) {
        let length = qualified_name_length(self.rest);
        let whole = self.advance(length);
        let (qualifier, name) = whole.rsplit_once(['.', ':']).unwrap_or(("", whole));
        let qualifier = qualifier.trim_end_matches(':');
        let name = self.aliases.get(name).copied().unwrap_or(name);
        let next = self.rest.trim_start_matches(' ');
        if let Some(rest) = HOME_KEYS.iter().find_map(|key| next.strip_prefix(key)) {
            self.rest = rest;
            return self.push("~");
        }
        if let Some(rest) = next.strip_prefix("as ") {
            let length = rest.bytes().take_while(|it| is_name(*it)).count();
            self.aliases.insert(&rest[..length], name);
        }
        let takes_bare_arguments = self.language == Language::PerlOrRuby && is_bare_call(name);
        self.frame.call.recursive |= name == "recursive";
        match next.as_bytes() {
            [b'=', b'=' | b'>' | b'~', ..] => {}
            [b'=', ..] => self.frame.assigns = Some(whole),
            [b':', ..] => {}
            [b'(', ..] if self.language == Language::PerlOrRuby && matches!(whole, "q" | "qq") => {
                let (text, rest) = next[1..].split_once(')').unwrap_or((&next[1..], ""));
                self.rest = rest;
                self.push(text);
            }
            _ if next.starts_with('(') || takes_bare_arguments => {
                let receiver = match qualifier {
                    "" if whole.starts_with('.') => Some(take(&mut self.frame.value)),
                    _ => self.variables.get(qualifier).cloned(),
                };
                let receiver = receiver.filter(|it| !it.trim_matches(UNKNOWN).is_empty());
                let call = Call {
                    qualifier: match qualifier {
                        "" if whole.starts_with('.') => self.required_module().unwrap_or("."),
                        _ => qualifier.rsplit(['.', ':']).next().unwrap_or(qualifier),
                    },
                    name,
                    args: receiver.into_iter().collect(),
                    recursive: false,
                };
                self.rest = next.strip_prefix('(').unwrap_or(next);
                self.open(call, !next.starts_with('('));
            }
            // The prefix of a string, such as Python's `r`.
            [b'\'' | b'"', ..] if next.len() == self.rest.len() => {}
            _ if matches!(whole, "process.env.HOME" | "Dir.home") => self.push("~"),
            _ if matches!(whole, "Dir.pwd" | "Dir.getwd") => self.push("."),
            _ => {
                let value = self.variables.get(whole).cloned();
                self.push(&value.unwrap_or_else(|| UNKNOWN.into()));
            }
        }
    }

    /// The module, if the last call was a `require` of one whose methods share names with others.
    fn required_module(&self) -> Option<&'static str> {
        let call = self.calls.last().filter(|call| call.name == "require")?;
        match call.args.first()?.trim_start_matches("node:") {
            "child_process" => Some("child_process"),
            "fs" | "fs/promises" | "fs-extra" => Some("fs"),
            _ => None,
        }
    }

    fn push(&mut self, value: &str) {
        if !take(&mut self.frame.continues) {
            self.frame.value.clear();
        }
        self.frame.value.push_str(value);
    }

    fn open(&mut self, call: Call<'a>, bare: bool) {
        if self.outer.len() < MAX_OPEN_CALLS {
            let frame = Frame {
                call,
                bare,
                ..Frame::default()
            };
            self.outer.push(std::mem::replace(&mut self.frame, frame));
        }
    }

    fn close(&mut self) {
        self.end_argument();
        let Some(outer) = self.outer.pop() else {
            return;
        };
        let call = std::mem::replace(&mut self.frame, outer).call;
        let length: usize = call.args.iter().map(String::len).sum();
        if matches!(call.name, "home" | "homedir")
            || matches!(call.name, "getenv" | "get" | "fetch") && call.args == ["HOME"]
        {
            self.push("~");
        } else if matches!(call.name, "cwd" | "getcwd") {
            self.push(".");
        } else if call.builds_path() && length <= MAX_VALUE {
            self.push(&call.args.join("/"));
        } else {
            self.push(UNKNOWN.encode_utf8(&mut [0; 4]));
            self.calls.push(call);
        }
    }

    fn end_argument(&mut self) {
        self.frame.continues = false;
        let value = take(&mut self.frame.value);
        if !value.is_empty() && !self.outer.is_empty() {
            self.frame.call.args.push(value);
        }
    }

    /// Ends the calls that no parenthesis opened.
    fn close_bare_calls(&mut self) {
        while self.frame.bare {
            self.close();
        }
    }

    fn end_statement(&mut self) {
        self.close_bare_calls();
        self.frame.continues = false;
        let value = take(&mut self.frame.value);
        if let Some(name) = self.frame.assigns.take()
            && value.len() <= MAX_VALUE
        {
            self.variables.insert(name, value);
        }
    }
}

/// `::` joins the parts of a name, and a single `:` ends it, as in `{recursive:true}`.
fn qualified_name_length(text: &str) -> usize {
    let mut rest = text.as_bytes();
    loop {
        match rest {
            [b':', b':', next, ..] if is_name(*next) => rest = &rest[2..],
            [byte, ..] if is_name(*byte) => rest = &rest[1..],
            _ => return text.len() - rest.len(),
        }
    }
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Calls that Perl and Ruby scripts usually write without parentheses.
fn is_bare_call(name: &str) -> bool {
    matches!(
        name,
        "open"
            | "read"
            | "readlines"
            | "write"
            | "unlink"
            | "delete"
            | "rename"
            | "system"
            | "eval"
            | "rm_rf"
            | "rm_r"
            | "rmtree"
            | "remove_tree"
    )
}
