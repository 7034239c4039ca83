//! Splits a word into its literal parts and its expansions.

use std::rc::Rc;

use super::cursor::ends_word;
use super::lexer::Lexer;
use super::{Expansion, Modifier, Part, RawWord, Tokens, Unreadable, name_length, unescape, zsh};

/// What ends a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// A blank or an operator.
    Separator,
    /// This byte, which is taken too.
    Closer(u8),
}

impl Lexer<'_> {
    pub fn required_word(&mut self) -> Result<RawWord, Unreadable> {
        self.skip_blanks();
        self.word()?.ok_or(Unreadable::Syntax)
    }

    /// `None` at an operator, and at the end.
    pub fn word(&mut self) -> Result<Option<RawWord>, Unreadable> {
        let mut parts = Vec::with_capacity(1);
        self.unquoted(End::Separator, &mut parts)?;
        Ok((!parts.is_empty()).then_some(parts))
    }

    fn unquoted(&mut self, end: End, parts: &mut RawWord) -> Result<(), Unreadable> {
        // The parentheses of a pattern such as `!(a|b)` that are still open.
        let mut groups = 0_usize;
        loop {
            let text = self.take_until(|byte| is_special(byte) || end == End::Closer(byte));
            if !text.is_empty() {
                self.count_part()?;
                push_bare(parts, text);
            }
            match self.rest.as_bytes() {
                [] if end == End::Separator && groups == 0 => return Ok(()),
                [] => return Err(Unreadable::Syntax),
                [byte, ..] if end == End::Closer(*byte) => {
                    self.take(1);
                    return Ok(());
                }
                [b'\\', b'\n', ..] => self.skip(2),
                [b'\\', ..] => push_quoted(parts, &self.take(2)[1..]),
                [b'\'', ..] => push_quoted(parts, self.single_quoted()?),
                [b'$', b'\'', ..] => {
                    self.take(1);
                    let text = unescape(self.escaped_until(b'\'')?);
                    push_quoted(parts, text.split('\0').next().unwrap_or_default());
                }
                [b'"', ..] | [b'$', b'"', ..] => {
                    self.eat("$");
                    self.take(1);
                    self.quoted(Some(b'"'), parts)?;
                }
                [b'$', ..] => self.dollar(false, parts)?,
                [b'`', ..] => parts.push(self.backquoted(false)?),
                [direction @ (b'<' | b'>'), b'(', ..] => {
                    self.take(2);
                    let of = Box::new(match direction {
                        b'<' => Expansion::PipeFrom(self.substitution()?),
                        _ => Expansion::PipeTo(self.substitution()?),
                    });
                    parts.push(Part::Expansion { quoted: true, of });
                }
                _ if end != End::Separator => push_bare(parts, self.take(1)),
                [brace @ (b'{' | b',' | b'}'), ..] => {
                    parts.push(self.sequence().unwrap_or_else(|| {
                        self.take(1);
                        Part::Brace(char::from(*brace))
                    }));
                }
                // zsh's `=(command)`
                [b'(', ..] if matches!(parts.as_slice(), [Part::Bare(only)] if only == "=") => {
                    self.take(1);
                    let of = Box::new(Expansion::PipeFrom(self.substitution()?));
                    *parts = vec![Part::Expansion { quoted: true, of }];
                }
                [b'(', ..] if groups == 0 && text.ends_with('=') => return self.array(parts),
                [b'(', ..] => {
                    if groups == 0
                        && let Some(selection) = self.glob_qualifiers(text)
                    {
                        parts.extend(selection);
                    } else if groups > 0
                        || text.ends_with(['?', '*', '+', '@', '!'])
                        || zsh::starts_alternatives(text)
                    {
                        groups += 1;
                        push_bare(parts, self.take(1));
                    } else {
                        return Ok(());
                    }
                }
                [b')', ..] if groups > 0 => {
                    groups -= 1;
                    push_bare(parts, self.take(1));
                }
                _ if groups > 0 => push_bare(parts, self.take(1)),
                [b'\r', next, ..] if *next != b'\n' => push_bare(parts, self.take(1)),
                _ => return Ok(()),
            }
            self.count_part()?;
        }
    }

    /// `{1..9}` or `{a..z}`.
    fn sequence(&mut self) -> Option<Part> {
        let rest = self.rest.strip_prefix('{')?;
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-');
        let (inside, rest) = rest.split_at(rest.bytes().take_while(is_inside).count());
        let (first, _) = inside.split_once("..")?;
        self.rest = rest.strip_prefix('}').filter(|_| !first.is_empty())?;
        Some(computed(""))
    }

    fn array(&mut self, parts: &mut RawWord) -> Result<(), Unreadable> {
        self.take(1);
        self.descend()?;
        let mut elements = Vec::new();
        loop {
            self.skip_blanks();
            if self.eat(")") {
                break;
            } else if !self.eat("\n") {
                elements.push(self.required_word()?);
            }
        }
        self.depth -= 1;
        parts.push(Part::Array(elements));
        Ok(())
    }

    pub fn dollar(&mut self, quoted: bool, parts: &mut RawWord) -> Result<(), Unreadable> {
        self.take(1);
        // The shell joins continued lines before it looks at what follows the `$`.
        while self.eat("\\\n") {}
        if let Some(expression) = self.arithmetic() {
            parts.push(expression);
            return self.count_part();
        }
        self.skip_unbraced_flag();
        let of = if self.eat("[") {
            // The old form of `$((...))`.
            let expression = self.take_until(|byte| byte == b']');
            self.expect("]")?;
            Expansion::Computed(expression.to_owned())
        } else if self.eat("(") {
            Expansion::Output(self.substitution()?)
        } else if self.eat("{") {
            self.descend()?;
            let variable = self.braced_variable(quoted)?;
            self.depth -= 1;
            variable
        } else if let Some(name) = self.variable_name() {
            Expansion::Variable {
                name,
                subscript: Vec::new(),
                modifier: Modifier::None,
                operand: Vec::new(),
            }
        } else {
            push_quoted(parts, "$");
            return Ok(());
        };
        let of = Box::new(of);
        parts.push(Part::Expansion { quoted, of });
        self.count_part()
    }

    fn variable_name(&mut self) -> Option<String> {
        let length = match self.peek()? {
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-' => 1,
            _ => name_length(self.rest),
        };
        (length > 0).then(|| self.take(length).to_owned())
    }

    fn braced_variable(&mut self, quoted: bool) -> Result<Expansion, Unreadable> {
        let is_transformed = self.skip_expansion_flags();
        let name = self.variable_name().ok_or(Unreadable::Syntax)?;
        let (mut subscript, mut operand) = (Vec::new(), Vec::new());
        if self.eat("[") {
            self.unquoted(End::Closer(b']'), &mut subscript)?;
        }
        let (modifier, length) = match self.rest.as_bytes() {
            _ if is_transformed => (Modifier::Other, 0),
            [b':', b'h', b'}', ..] => (Modifier::Directory, 2),
            [b'}', ..] | [b'%', b'/', b'}', ..] => (Modifier::None, 0),
            [b'?', ..] | [b':', b'?', ..] => (Modifier::Required, 0),
            [b'-', ..] => (Modifier::Default, 1),
            [b':', b'-', ..] => (Modifier::Default, 2),
            [b'=', ..] => (Modifier::AssignDefault, 1),
            [b':', b'=', ..] => (Modifier::AssignDefault, 2),
            [b'+', ..] => (Modifier::Alternative, 1),
            [b':', b'+', ..] => (Modifier::Alternative, 2),
            _ => (Modifier::Other, 0),
        };
        self.take(length);
        if quoted {
            self.quoted(Some(b'}'), &mut operand)?;
        } else {
            self.unquoted(End::Closer(b'}'), &mut operand)?;
        }
        Ok(Expansion::Variable {
            name,
            subscript,
            modifier,
            operand,
        })
    }

    fn substitution(&mut self) -> Result<Rc<Tokens>, Unreadable> {
        self.descend()?;
        let tokens = self.list(true)?;
        self.depth -= 1;
        Ok(Rc::new(tokens))
    }

    /// `((...))`. As in bash, it is two subshells if the inner parenthesis closes on its own.
    pub fn arithmetic(&mut self) -> Option<Part> {
        let rest = self.rest.strip_prefix("((")?;
        let mut open = 1_usize;
        let end = rest.bytes().position(|byte| {
            match byte {
                b'(' => open += 1,
                b')' => open -= 1,
                _ => {}
            }
            open == 0
        })?;
        let (expression, rest) = rest.split_at(end);
        self.rest = rest.strip_prefix("))")?;
        Some(computed(expression))
    }
}

fn is_special(byte: u8) -> bool {
    ends_word(byte)
        || matches!(
            byte,
            b'\\' | b'\'' | b'"' | b'$' | b'`' | b'{' | b',' | b'}'
        )
}

fn computed(expression: &str) -> Part {
    let of = Box::new(Expansion::Computed(expression.to_owned()));
    Part::Expansion { quoted: true, of }
}

fn push_bare(parts: &mut RawWord, text: &str) {
    match parts.last_mut() {
        Some(Part::Bare(last)) => last.push_str(text),
        _ => parts.push(Part::Bare(text.to_owned())),
    }
}

pub(super) fn push_quoted(parts: &mut RawWord, text: &str) {
    match parts.last_mut() {
        Some(Part::Quoted(last)) => last.push_str(text),
        _ => parts.push(Part::Quoted(text.to_owned())),
    }
}
