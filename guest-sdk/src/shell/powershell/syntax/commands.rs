//! Pipelines, and commands with their arguments.

use super::cursor::{Parser, ends_word, is_dash, is_line_break, is_name, is_quote};
use super::{Action, Argument, Expression, Parsed, Redirection, Stage, Statement};
use crate::shell::Unreadable;

impl Parser<'_> {
    /// Pipelines that `&&` or `||` join, or an assignment.
    pub fn chain(&mut self) -> Parsed<Statement> {
        let mut links = vec![self.pipeline()?];
        while self.eat("&&") || self.eat("||") {
            self.skip_lines();
            links.push(self.pipeline()?);
        }
        Ok(match links.len() {
            1 => links.remove(0),
            _ => Statement::Sequence(links),
        })
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let first = if self.starts_expression() {
            let expression = self.expression()?;
            if let Some(operator) = self.assignment_operator() {
                self.skip_lines();
                return Ok(Statement::Assignment {
                    target: expression,
                    operator: operator.chars().next().filter(|it| *it != '='),
                    value: Box::new(self.nested(Self::statement)?),
                });
            }
            let mut redirections = Vec::new();
            while self.redirection(&mut redirections)? {
                self.skip_spaces();
            }
            Stage {
                action: Action::Expression(expression),
                redirections,
            }
        } else {
            self.command()?
        };
        let mut stages = vec![first];
        while self.eat_pipe() {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(Statement::Pipeline(stages))
    }

    fn assignment_operator(&mut self) -> Option<&'static str> {
        self.skip_spaces();
        let operators = ["=", "+=", "-=", "*=", "/=", "%=", "??="];
        operators.into_iter().find(|operator| self.eat(operator))
    }

    /// A pipe may also start the next line.
    fn eat_pipe(&mut self) -> bool {
        let start = self.rest;
        self.skip_lines();
        let found = !self.rest.starts_with("||") && self.eat("|");
        if !found {
            self.rest = start;
        }
        found
    }

    fn starts_expression(&mut self) -> bool {
        match self.peek() {
            Some('$' | '(' | '@' | '[' | '{' | '!' | '+' | ',') => true,
            // `7z` is a program.
            Some('0'..='9') => {
                let start = self.rest;
                let is_number = self.number().is_some();
                self.rest = start;
                is_number
            }
            // A line that starts with `-Force` is a command of that name.
            Some(dash) if is_dash(dash) => {
                let mut words = self.rest[dash.len_utf8()..].split(|it: char| !it.is_alphabetic());
                let name = words.next().unwrap_or_default().to_ascii_lowercase();
                matches!(name.as_str(), "" | "not" | "bnot" | "join") || name.ends_with("split")
            }
            next => next.is_some_and(is_quote),
        }
    }

    fn command(&mut self) -> Parsed<Stage> {
        let is_dot_sourced = self.peek() == Some('.')
            && self
                .peek_second()
                .is_some_and(|it| ends_word(it) || is_quote(it) || it == '$');
        if is_dot_sourced || self.peek() == Some('&') {
            self.next();
            self.skip_spaces();
        }
        let name = self.argument_value()?;
        let (mut arguments, mut redirections) = (Vec::new(), Vec::new());
        loop {
            self.skip_spaces();
            if self.at_end_of_statement() {
                return Ok(Stage {
                    action: Action::Command {
                        name,
                        arguments,
                        is_dot_sourced,
                    },
                    redirections,
                });
            }
            if !self.redirection(&mut redirections)? {
                arguments.push(self.argument()?);
            }
        }
    }

    /// Gives whether there was one. `2>&1` names no file, and is not listed.
    fn redirection(&mut self, redirections: &mut Vec<Redirection>) -> Parsed<bool> {
        let stream = match (self.peek(), self.peek_second()) {
            (Some('>'), _) => '1',
            (Some(stream @ ('1'..='6' | '*')), Some('>')) => {
                self.next();
                stream
            }
            _ => return Ok(false),
        };
        if self.eat(">&1") || self.eat(">&2") {
            return Ok(true);
        }
        self.next();
        self.eat(">");
        self.skip_spaces();
        redirections.push(Redirection {
            takes_output: matches!(stream, '1' | '*'),
            target: self.argument_value()?,
        });
        Ok(true)
    }

    fn argument(&mut self) -> Parsed<Argument> {
        self.count_node()?;
        let start = self.rest;
        if self.eat("--%") && self.peek().is_none_or(char::is_whitespace) {
            return Ok(self.verbatim());
        }
        self.rest = start;
        if self.eat("@") {
            let name = self.take_while(|it| is_name(it) || it == ':');
            if !name.is_empty() && self.peek().is_none_or(ends_word) {
                return Ok(Argument::Splat(name.to_owned()));
            }
        } else if let Some(parameter) = self.parameter()? {
            return Ok(parameter);
        }
        self.rest = start;
        self.argument_list().map(Argument::Value)
    }

    /// The rest of the line, or up to a pipe or an `&&` outside quotes.
    fn verbatim(&mut self) -> Argument {
        let (start, mut quoted) = (self.rest, false);
        while let Some(next) = self.peek()
            && !is_line_break(next)
            && (quoted || next != '|' && !self.rest.starts_with("&&"))
        {
            quoted ^= next == '"';
            self.next();
        }
        Argument::Verbatim(self.since(start).trim().to_owned())
    }

    /// Gives `None` for a word that only starts like one, such as `--force` or `-m"text"`.
    fn parameter(&mut self) -> Parsed<Option<Argument>> {
        let starts_name = |it: char| it.is_alphabetic() || matches!(it, '_' | '?');
        if !self.next().is_some_and(is_dash) || !self.peek().is_some_and(starts_name) {
            return Ok(None);
        }
        let name =
            self.take_while(|it| !ends_word(it) && !is_quote(it) && !matches!(it, ':' | '.' | '['));
        if self.peek().is_some_and(is_quote) {
            return Ok(None);
        }
        let mut value = None;
        if self.eat(":") {
            self.skip_spaces();
            value = Some(self.argument_list()?);
        } else if self.peek() == Some(',') {
            return Ok(None);
        }
        Ok(Some(Argument::Parameter(name.to_owned(), value)))
    }

    /// One value, or several with commas between them.
    fn argument_list(&mut self) -> Parsed<Expression> {
        let mut values = vec![self.argument_value()?];
        self.skip_spaces();
        while self.eat(",") {
            self.skip_lines();
            values.push(self.argument_value()?);
            self.skip_spaces();
        }
        Ok(match values.len() {
            1 => values.remove(0),
            _ => Expression::Array(values),
        })
    }

    pub fn argument_value(&mut self) -> Parsed<Expression> {
        self.count_node()?;
        let is_expression = match (self.peek(), self.peek_second()) {
            // PowerShell has no `<`.
            (Some('<'), _) => return Err(Unreadable::Syntax),
            (Some('(' | '{'), _) | (Some('$'), Some('(')) => true,
            (Some('@'), Some(second)) => matches!(second, '(' | '{') || is_quote(second),
            // `$dir.Name` is an expression, and `$dir\name` is a word.
            (Some('$'), _) => {
                let start = self.rest;
                let is_variable = self.variable_name()?.is_some();
                let stands_alone = self
                    .peek()
                    .is_none_or(|it| ends_word(it) || matches!(it, '.' | '['));
                self.rest = start;
                is_variable && stands_alone
            }
            (first, _) => first.is_some_and(is_quote),
        };
        if is_expression {
            self.value_with_members()
        } else {
            self.bare_word()
        }
    }
}
