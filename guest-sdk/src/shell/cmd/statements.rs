//! Lines, chains, pipelines, `if` and `for`.

use super::{Parser, builtins};
use crate::shell::Unreadable;
use crate::shell::powershell::syntax::{
    Action, Branch, Expression, Parsed, Redirection, Stage, Statement,
};
use crate::shell::syntax::MAX_DEPTH;

impl Parser<'_> {
    /// Reads up to the end of the text, or of the group.
    pub(super) fn lines(&mut self, statements: &mut Vec<Statement>) -> Parsed {
        loop {
            let is_between = |it: char| it.is_whitespace() || matches!(it, '&' | '|');
            self.rest = self.rest.trim_start_matches(is_between);
            if self.at_end_of_command() {
                return Ok(());
            }
            statements.push(self.chain()?);
        }
    }

    /// Commands that `&`, `&&` or `||` join.
    fn chain(&mut self) -> Parsed<Statement> {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let mut links = vec![self.pipeline()?];
        while self.eat("&&") || self.eat("||") || self.eat("&") {
            links.push(self.pipeline()?);
        }
        self.depth -= 1;
        Ok(Statement::Sequence(links))
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let mut stages = Vec::new();
        loop {
            self.skip_spaces();
            self.count_node()?;
            self.eat("@");
            let mut redirections = Vec::new();
            let mut input = None;
            let action = match self.compound()? {
                Some(statement) if !self.is_piped_or_redirected() && stages.is_empty() => {
                    return Ok(statement);
                }
                Some(statement) => {
                    self.words(&mut redirections, &mut input)?;
                    Action::Expression(Expression::Group(vec![statement]))
                }
                None => builtins::action(self.words(&mut redirections, &mut input)?),
            };
            if let Some(path) = input {
                stages.push(Action::cmdlet("Get-Content", vec![("Path", Some(path))]).into());
            }
            stages.push(Stage {
                action,
                redirections,
            });
            if self.rest.starts_with("||") || !self.eat("|") {
                return Ok(Statement::Pipeline(stages));
            }
        }
    }

    fn is_piped_or_redirected(&mut self) -> bool {
        self.skip_spaces();
        let rest = self.rest.strip_prefix(['1', '2']).unwrap_or(self.rest);
        rest.starts_with(['>', '<']) || rest.starts_with('|') && !rest.starts_with("||")
    }

    /// Gives `None` for a plain command.
    fn compound(&mut self) -> Parsed<Option<Statement>> {
        let statement = if self.eat("(") {
            self.group()?
        } else if self.eat_keyword("if") {
            self.branches()?
        } else if self.eat_keyword("for") {
            self.for_loop()?
        } else if self.eat_keyword("rem") || self.eat(":") {
            self.rest = self.rest.trim_start_matches(|it| it != '\n');
            Statement::Sequence(Vec::new())
        } else {
            return self.assignment();
        };
        Ok(Some(statement))
    }

    fn words(
        &mut self,
        redirections: &mut Vec<Redirection>,
        input: &mut Option<Expression>,
    ) -> Parsed<Vec<Expression>> {
        let mut words = Vec::new();
        loop {
            self.skip_spaces();
            if self.at_end_of_command() {
                return Ok(words);
            }
            let takes_errors = self.eat("2>");
            if takes_errors || self.eat("1>") || self.eat(">") {
                self.eat(">");
                if !self.eat("&1") && !self.eat("&2") {
                    redirections.push(Redirection {
                        takes_output: !takes_errors,
                        target: self.word()?,
                    });
                }
            } else if self.eat("<") {
                *input = Some(self.word()?);
            } else {
                words.push(self.word()?);
            }
        }
    }

    fn group(&mut self) -> Parsed<Statement> {
        let mut statements = Vec::new();
        self.open_groups += 1;
        self.lines(&mut statements)?;
        self.open_groups -= 1;
        if !self.eat(")") {
            return Err(Unreadable::Syntax);
        }
        Ok(Statement::Sequence(statements))
    }

    /// `set NAME=value` or `set "NAME=value"`. Any other `set` is a plain command.
    fn assignment(&mut self) -> Parsed<Option<Statement>> {
        let start = self.rest;
        if self.eat_keyword("set") {
            self.skip_spaces();
            let quoted = self.eat("\"");
            let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
            let after_name = self.rest.trim_start_matches(is_in_name);
            let name = &self.rest[..self.rest.len() - after_name.len()];
            if let Some(value) = after_name.strip_prefix('=') {
                self.rest = value;
                let value = self.assigned_value(quoted)?;
                return Ok(Some(Statement::Assignment {
                    target: Expression::Variable(format!("env:{name}")),
                    operator: None,
                    value: Box::new(Statement::of(Action::Expression(value))),
                }));
            }
        }
        self.rest = start;
        Ok(None)
    }

    fn assigned_value(&mut self, quoted: bool) -> Parsed<Expression> {
        if quoted {
            let value = self.word_until(|it| it == '"')?;
            self.eat("\"");
            return Ok(value);
        }
        let mut parts = Vec::new();
        while !self.at_end_of_command() && !self.rest.starts_with(['<', '>']) {
            parts.extend([self.word()?, Expression::Text(" ".to_owned())]);
            self.skip_spaces();
        }
        parts.pop();
        Ok(Expression::Interpolated(parts))
    }

    fn branches(&mut self) -> Parsed<Statement> {
        self.eat_keyword("/i");
        self.eat_keyword("not");
        let tested = if self.eat_keyword("defined") {
            let name = self.word()?;
            vec![Expression::Variable(format!(
                "env:{}",
                builtins::literal(&name)
            ))]
        } else if self.eat_keyword("exist") || self.eat_keyword("errorlevel") {
            self.word()?;
            Vec::new()
        } else {
            self.comparison()?
        };
        let condition = Statement::of(Action::Expression(Expression::Array(tested)));
        let mut branches = vec![Branch {
            condition: vec![condition],
            ..Branch::of(vec![self.chain()?])
        }];
        if self.eat_keyword("else") {
            branches.push(Branch::of(vec![self.chain()?]));
        }
        Ok(Statement::Branches(branches))
    }

    /// `a==b` or `a equ b`. Gives the parts of its left side.
    fn comparison(&mut self) -> Parsed<Vec<Expression>> {
        let left = self.word_until(|it| it.is_whitespace() || it == '=')?;
        self.skip_spaces();
        if !self.eat("==") {
            self.word()?;
        }
        self.word()?;
        Ok(match left {
            Expression::Interpolated(parts) => parts,
            _ => Vec::new(),
        })
    }

    /// `for [/d] [/r [directory]] [/l] [/f ["options"]] %v in (set) do command`
    fn for_loop(&mut self) -> Parsed<Statement> {
        let mut options = Vec::new();
        self.skip_spaces();
        let variable = loop {
            let mut letters = self.rest.trim_start_matches('%').chars();
            if let (true, Some(letter), Some(' ')) =
                (self.rest.starts_with('%'), letters.next(), letters.next())
            {
                self.rest = letters.as_str();
                break letter;
            }
            if self.at_end_of_command() || self.rest.starts_with(['<', '>']) {
                return Err(Unreadable::Syntax);
            }
            options.push(self.word()?);
            self.skip_spaces();
        };
        let items = Box::new(self.loop_items(options)?);
        if !self.eat_keyword("do") {
            return Err(Unreadable::Syntax);
        }
        self.loop_variables.push(variable);
        let body = vec![self.chain()?];
        self.loop_variables.pop();
        Ok(Statement::ForEach {
            variable: variable.into(),
            items,
            body,
        })
    }

    fn loop_items(&mut self, options: Vec<Expression>) -> Parsed<Statement> {
        let has_set = self.eat_keyword("in");
        self.skip_spaces();
        if !has_set || !self.eat("(") {
            return Err(Unreadable::Syntax);
        }
        // `for /f` runs what stands between single quotes or backticks.
        if let Some(quote @ ('\'' | '`')) = self.rest.chars().next() {
            let closing = format!("{quote})");
            let (text, rest) = self.rest[1..]
                .split_once(&closing)
                .ok_or(Unreadable::Syntax)?;
            self.rest = rest;
            let (script, parsed) = super::parse(&text.replace('^', ""), self.depth);
            return parsed.map(|()| Statement::Sequence(script.statements));
        }
        let is_between = |it: char| it.is_whitespace() || matches!(it, ',' | ';');
        let mut set = Vec::new();
        loop {
            self.rest = self.rest.trim_start_matches(is_between);
            if self.eat(")") {
                return Ok(Statement::of(builtins::loop_items(options, set)));
            }
            if self.rest.is_empty() {
                return Err(Unreadable::Syntax);
            }
            set.push(self.word_until(|it| is_between(it) || it == ')')?);
        }
    }
}
