//! Values and operators.

use super::cursor::{Parser, is_dash, is_name, is_quote};
use super::{Access, Expression, Parsed, Statement};
use crate::shell::Unreadable;

const NUMBER_SUFFIXES: [&str; 11] = ["", "kb", "mb", "gb", "tb", "pb", "d", "l", "u", "ul", "n"];

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expression> {
        self.operation(Self::array)
    }

    /// An expression in a list, which a comma ends.
    pub fn item(&mut self) -> Parsed<Expression> {
        self.operation(Self::unary)
    }

    fn operation(&mut self, operand: fn(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(operator) = self.binary_operator() {
            self.skip_lines();
            rest.push((operator, operand(self)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expression::Operation(Box::new(first), rest))
    }

    fn binary_operator(&mut self) -> Option<String> {
        self.skip_spaces();
        let is_other = |it| self.rest.starts_with(it);
        if ["+=", "-=", "*=", "/=", "%=", "??=", "*>"]
            .into_iter()
            .any(is_other)
        {
            return None;
        }
        if self.peek().is_some_and(is_dash) {
            self.next();
            let name = self.take_while(|it| it.is_ascii_alphabetic());
            return Some(format!("-{}", name.to_ascii_lowercase()));
        }
        let symbols = ["..", "??", "+", "*", "/", "%", "?", ":"];
        let symbol = symbols.into_iter().find(|symbol| self.eat(symbol));
        symbol.map(str::to_owned)
    }

    fn array(&mut self) -> Parsed<Expression> {
        let mut items = vec![self.unary()?];
        self.skip_spaces();
        while self.eat(",") {
            self.skip_lines();
            items.push(self.unary()?);
            self.skip_spaces();
        }
        Ok(match items.len() {
            1 => items.remove(0),
            _ => Expression::Array(items),
        })
    }

    fn unary(&mut self) -> Parsed<Expression> {
        self.count_node()?;
        let operator = match self.peek() {
            Some('[') => return self.type_or_cast(),
            Some(symbol @ ('!' | '+' | ',')) => {
                self.next();
                symbol.to_string()
            }
            Some(dash) if is_dash(dash) => {
                self.next();
                let name = self.take_while(|it| it.is_ascii_alphabetic());
                format!("-{}", name.to_ascii_lowercase())
            }
            _ => {
                let value = self.value_with_members()?;
                self.skip_spaces();
                if self.eat("++") || self.eat("--") {
                    return Ok(Expression::Unary("++".to_owned(), Box::new(value)));
                }
                return Ok(value);
            }
        };
        self.skip_lines();
        let operand = self.nested(Self::unary)?;
        Ok(Expression::Unary(operator, Box::new(operand)))
    }

    fn type_or_cast(&mut self) -> Parsed<Expression> {
        let name = self.type_name()?;
        let after = self.rest;
        self.skip_spaces();
        let starts_value = |it: char| {
            matches!(it, '$' | '(' | '@' | '[' | '{' | '!') || is_quote(it) || it.is_ascii_digit()
        };
        if self.peek().is_some_and(starts_value) {
            return Ok(Expression::Cast(name, Box::new(self.nested(Self::unary)?)));
        }
        self.rest = after;
        self.members(Expression::Type(name))
    }

    /// From the `[` of a type, or of an attribute such as `[Parameter(Mandatory)]`.
    pub fn type_name(&mut self) -> Parsed<String> {
        self.next();
        let (start, mut open) = (self.rest, 1_usize);
        loop {
            match self.peek().ok_or(Unreadable::Syntax)? {
                quote @ ('\'' | '"') => {
                    self.next();
                    self.take_while(|it| it != quote);
                }
                '[' => open += 1,
                ']' if open == 1 => break,
                ']' => open -= 1,
                _ => {}
            }
            self.next();
        }
        let name = self.since(start).trim().to_owned();
        self.next();
        Ok(name)
    }

    pub fn value_with_members(&mut self) -> Parsed<Expression> {
        let value = self.value()?;
        self.members(value)
    }

    fn value(&mut self) -> Parsed<Expression> {
        if self.eat("(") || self.eat("$(") {
            return self.group();
        }
        if self.eat("@(") {
            return Ok(Expression::Array(vec![self.group()?]));
        }
        if self.eat("@{") {
            return self.nested(Self::table);
        }
        let value = match self.peek().ok_or(Unreadable::Syntax)? {
            '{' => Some(Expression::Block(self.script_block(Vec::new())?)),
            '$' => self.variable_name()?.map(Expression::Variable),
            '@' if self.peek_second().is_some_and(is_quote) => Some(self.here_string()?),
            quote if is_quote(quote) => Some(self.string()?),
            _ => self.number(),
        };
        value.ok_or(Unreadable::Syntax)
    }

    /// What follows an opening parenthesis.
    pub fn group(&mut self) -> Parsed<Expression> {
        self.statements_until(")").map(Expression::Group)
    }

    pub fn number(&mut self) -> Option<Expression> {
        let start = self.rest;
        if self.eat("0x") || self.eat("0b") {
            self.take_while(|it| it.is_ascii_hexdigit());
        } else {
            self.take_while(|it| it.is_ascii_digit());
            for separator in [".", "e", "e-", "e+"] {
                let rest = self.rest.strip_prefix(separator);
                if rest.is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit())) {
                    self.eat(separator);
                    self.take_while(|it| it.is_ascii_digit());
                }
            }
        }
        let has_digits = !self.since(start).is_empty();
        let suffix = self.take_while(is_name).to_ascii_lowercase();
        (has_digits && NUMBER_SUFFIXES.contains(&suffix.as_str()))
            .then(|| Expression::Number(self.since(start).to_owned()))
    }

    fn table(&mut self) -> Parsed<Expression> {
        let mut entries: Vec<(Expression, Statement)> = Vec::new();
        loop {
            self.skip_lines_and_semicolons();
            if self.eat("}") {
                return Ok(Expression::Table(entries));
            }
            let key = match self.take_while(is_name) {
                "" => self.unary()?,
                name => Expression::Text(name.to_owned()),
            };
            self.expect("=")?;
            self.skip_lines();
            entries.push((key, self.statement()?));
        }
    }

    fn members(&mut self, value: Expression) -> Parsed<Expression> {
        let mut accesses = Vec::new();
        while let Some(access) = self.access()? {
            self.count_node()?;
            accesses.push(access);
        }
        if accesses.is_empty() {
            return Ok(value);
        }
        Ok(Expression::Access(Box::new(value), accesses))
    }

    fn access(&mut self) -> Parsed<Option<Access>> {
        let start = self.rest;
        if self.eat("[") || self.eat("?[") {
            self.skip_lines();
            let index = self.nested(Self::expression)?;
            self.expect("]")?;
            return Ok(Some(Access::Index(index)));
        }
        if self.rest.starts_with("..") || !(self.eat(".") || self.eat("::") || self.eat("?.")) {
            return Ok(None);
        }
        // A chain of calls may go on after the dot, on the next line.
        if self.rest.starts_with(['\r', '\n']) {
            self.skip_lines();
        }
        let name = match self.peek() {
            Some(next) if is_name(next) => Expression::Text(self.take_while(is_name).to_owned()),
            Some(next) if is_quote(next) || matches!(next, '$' | '(') => self.value()?,
            _ => {
                self.rest = start;
                return Ok(None);
            }
        };
        let arguments = match self.peek() {
            Some('(') => self.nested(Self::call_arguments)?,
            // `$list.ForEach{ ... }`
            Some('{') => vec![self.value()?],
            _ => return Ok(Some(Access::Property(name))),
        };
        Ok(Some(Access::Method(name, arguments)))
    }

    fn call_arguments(&mut self) -> Parsed<Vec<Expression>> {
        self.next();
        self.skip_lines();
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
                self.skip_lines();
            }
            arguments.push(self.item()?);
            self.skip_lines();
        }
        Ok(arguments)
    }
}
