//! Script blocks, control flow and definitions.

use std::rc::Rc;

use super::cursor::{Parser, ends_word, is_dash, is_line_break, is_name};
use super::{Action, Branch, Parameter, Parsed, ScriptBlock, Statement};
use crate::shell::Unreadable;

impl Parser<'_> {
    /// From the `{`. `parameters` are those that stood before it, after a function's name.
    pub fn script_block(&mut self, parameters: Vec<Parameter>) -> Parsed<Rc<ScriptBlock>> {
        self.expect("{")?;
        let start = self.rest;
        let mut block = ScriptBlock {
            parameters,
            ..ScriptBlock::default()
        };
        self.nested(|parser| parser.script_body(&mut block))?;
        block.text = self.copy_since(start)?.into();
        self.expect("}")?;
        Ok(Rc::new(block))
    }

    pub fn script_body(&mut self, block: &mut ScriptBlock) -> Parsed {
        let start = self.rest;
        self.attributes()?;
        if self.eat_keyword("param") && self.expect("(").is_ok() {
            block.parameters = self.parameters()?;
        } else {
            self.rest = start;
        }
        self.statements(&mut block.statements)
    }

    pub fn statements_until(&mut self, closing: &str) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        self.nested(|parser| parser.statements(&mut statements))?;
        self.expect(closing)?;
        Ok(statements)
    }

    /// Reads up to a closing bracket or the end of the text.
    fn statements(&mut self, statements: &mut Vec<Statement>) -> Parsed {
        loop {
            self.skip_lines_and_semicolons();
            if matches!(self.peek(), None | Some(')' | '}')) {
                return Ok(());
            }
            let start = self.rest;
            statements.push(self.statement()?);
            let ends_itself = self.since(start).trim_end().ends_with('}');
            self.skip_spaces();
            // A final `&` starts a job.
            if !self.eat("&") && !ends_itself && !self.at_end_of_statement() {
                return Err(Unreadable::Syntax);
            }
        }
    }

    pub fn statement(&mut self) -> Parsed<Statement> {
        self.count_node()?;
        // A loop's label.
        if self.peek_second().is_some_and(is_name) && self.eat(":") {
            self.take_while(is_name);
            self.skip_lines();
        }
        let start = self.rest;
        let keyword = self.keyword().to_ascii_lowercase();
        self.skip_spaces();
        let statements = match keyword.as_str() {
            "if" => return self.branches(),
            "foreach" => return self.for_each(),
            "switch" => return self.switch(),
            "function" | "filter" => return self.function(),
            "return" | "exit" | "throw" | "break" | "continue" => return self.leave(&keyword),
            "while" | "for" => vec![discarded(self.condition()?), self.sequence()?],
            "do" => self.do_loop()?,
            "try" => self.try_clauses()?,
            "trap" => {
                self.attributes()?;
                vec![self.sequence()?]
            }
            "begin" | "process" | "end" | "clean" | "dynamicparam" if self.peek() == Some('{') => {
                self.body()?
            }
            "class" | "enum" => self.class()?,
            "using" => {
                self.take_while(|it| !is_line_break(it) && it != ';');
                Vec::new()
            }
            _ => {
                self.rest = start;
                return self.chain();
            }
        };
        Ok(Statement::Sequence(statements))
    }

    fn condition(&mut self) -> Parsed<Vec<Statement>> {
        self.expect("(")?;
        self.statements_until(")")
    }

    fn body(&mut self) -> Parsed<Vec<Statement>> {
        self.expect("{")?;
        self.statements_until("}")
    }

    fn sequence(&mut self) -> Parsed<Statement> {
        self.body().map(Statement::Sequence)
    }

    fn branches(&mut self) -> Parsed<Statement> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_keyword("elseif") {
            let start = self.rest;
            branches.push(Branch {
                condition: self.condition()?,
                test: self.copy_since(start)?,
                body: self.body()?,
            });
        }
        if self.eat_keyword("else") {
            branches.push(Branch::of(self.body()?));
        }
        Ok(Statement::Branches(branches))
    }

    fn for_each(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        self.attributes()?;
        let variable = self.declared_variable()?;
        if !self.eat_keyword("in") {
            return Err(Unreadable::Syntax);
        }
        Ok(Statement::ForEach {
            variable,
            items: Box::new(Statement::Sequence(self.statements_until(")")?)),
            body: self.body()?,
        })
    }

    /// A `switch` is a loop over its values, with `$_` for each.
    fn switch(&mut self) -> Parsed<Statement> {
        let mut items = None;
        while self.peek().is_some_and(is_dash) {
            self.next();
            let reads_file = self.take_while(is_name).starts_with(['f', 'F']);
            self.skip_spaces();
            if reads_file {
                let path = ("Path", Some(self.argument_value()?));
                items = Some(vec![Statement::of(Action::cmdlet(
                    "Get-Content",
                    vec![path],
                ))]);
                self.skip_spaces();
            }
        }
        let items = match items {
            Some(items) => items,
            None => self.condition()?,
        };
        self.expect("{")?;
        let mut branches = Vec::new();
        self.skip_lines();
        while !self.eat("}") {
            let condition = vec![Statement::of(Action::Expression(self.argument_value()?))];
            branches.push(Branch {
                condition,
                ..Branch::of(self.body()?)
            });
            self.skip_lines_and_semicolons();
        }
        Ok(Statement::ForEach {
            variable: "_".to_owned(),
            items: Box::new(Statement::Sequence(items)),
            body: vec![Statement::Branches(branches)],
        })
    }

    fn do_loop(&mut self) -> Parsed<Vec<Statement>> {
        let body = self.sequence()?;
        if !self.eat_keyword("while") && !self.eat_keyword("until") {
            return Err(Unreadable::Syntax);
        }
        Ok(vec![body, discarded(self.condition()?)])
    }

    fn try_clauses(&mut self) -> Parsed<Vec<Statement>> {
        let mut clauses = vec![self.sequence()?];
        while self.eat_keyword("catch") {
            self.attributes()?;
            while self.eat(",") {
                self.attributes()?;
            }
            clauses.push(Statement::Branches(vec![Branch::of(self.body()?)]));
        }
        if self.eat_keyword("finally") {
            clauses.push(self.sequence()?);
        }
        Ok(clauses)
    }

    fn leave(&mut self, keyword: &str) -> Parsed<Statement> {
        if matches!(keyword, "break" | "continue") {
            // The label of a loop.
            self.take_while(is_name);
            self.skip_spaces();
        }
        if self.at_end_of_statement() && self.peek() != Some('&') {
            return Ok(Statement::Leave(None));
        }
        let value = self.nested(Self::chain)?;
        Ok(Statement::Leave(Some(Box::new(value))))
    }

    fn function(&mut self) -> Parsed<Statement> {
        let name = self.take_while(|it| !ends_word(it));
        let without_scope = name.rsplit(':').next().unwrap_or(name);
        let parameters = match self.expect("(") {
            Ok(()) => self.parameters()?,
            Err(_) => Vec::new(),
        };
        Ok(Statement::Function {
            name: without_scope.to_owned(),
            body: self.script_block(parameters)?,
        })
    }

    /// Gives the methods as functions without names, and the initial values of the properties.
    fn class(&mut self) -> Parsed<Vec<Statement>> {
        self.take_while(|it| it != '{');
        self.expect("{")?;
        let mut members = Vec::new();
        loop {
            self.skip_lines_and_semicolons();
            self.attributes()?;
            if self.eat("}") {
                return Ok(members);
            } else if self.eat("=") {
                self.skip_lines();
                let value = Statement::of(Action::Expression(self.nested(Self::expression)?));
                members.push(discarded(vec![value]));
            } else if self.peek() == Some('(') {
                members.push(self.function()?);
            } else if self.take_while(|it| is_name(it) || it == '$').is_empty() {
                return Err(Unreadable::Syntax);
            }
        }
    }

    /// What follows the `(` of a list of parameters.
    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let mut parameters = Vec::new();
        self.skip_lines();
        while !self.eat(")") {
            self.count_node()?;
            let is_switch = self.attributes()?.eq_ignore_ascii_case("switch");
            let name = self.declared_variable()?;
            let mut default = None;
            if self.expect("=").is_ok() {
                self.skip_lines();
                default = Some(self.nested(Self::item)?);
            }
            parameters.push(Parameter {
                name,
                is_switch,
                default,
            });
            if self.expect(",").is_ok() {
                self.skip_lines();
            }
        }
        Ok(parameters)
    }

    fn declared_variable(&mut self) -> Parsed<String> {
        if self.peek() != Some('$') {
            return Err(Unreadable::Syntax);
        }
        self.variable_name()?.ok_or(Unreadable::Syntax)
    }

    /// Takes any types and attributes, and gives the last.
    fn attributes(&mut self) -> Parsed<String> {
        let mut last = String::new();
        self.skip_lines();
        while self.peek() == Some('[') {
            last = self.type_name()?;
            self.skip_lines();
        }
        Ok(last)
    }
}

/// Statements whose value is only tested.
fn discarded(condition: Vec<Statement>) -> Statement {
    Statement::Branches(vec![Branch {
        condition,
        ..Branch::default()
    }])
}
