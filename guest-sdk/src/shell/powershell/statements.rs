//! Pipelines, assignments and control flow. Each gives its output.

use super::commands::Plumbing;
use super::syntax::{Action, Branch, Expression, Stage, Statement};
use super::value::Value;
use super::{Session, variables};
use crate::access::Access;
use crate::shell::Word;
use crate::shell::walk::WalkResult;

impl Session<'_, '_> {
    pub fn statements(&mut self, statements: &[Statement]) -> WalkResult<Value> {
        self.deeper(|session| {
            let mut outputs = Vec::new();
            for statement in statements {
                outputs.push(session.statement(statement)?);
            }
            match outputs.as_slice() {
                // `(1, 2)` is still the array.
                [only] => Ok(only.clone()),
                _ => session.paid(Value::output(outputs)),
            }
        })
    }

    pub fn statement(&mut self, statement: &Statement) -> WalkResult<Value> {
        self.walker.spend(size_of::<Value>())?;
        match statement {
            Statement::Pipeline(stages) => return self.pipeline(stages),
            Statement::Sequence(statements) => return self.statements(statements),
            Statement::Branches(branches) => return self.branches(branches),
            Statement::Leave(Some(value)) => return self.deeper(|it| it.statement(value)),
            Statement::ForEach {
                variable,
                items,
                body,
            } => {
                let items = self.captured(|session| session.statement(items))?;
                return self.for_each(variable, &items, |session| session.statements(body));
            }
            Statement::Assignment {
                target,
                operator,
                value,
            } => self.assignment(target, *operator, value)?,
            Statement::Function { name, body } => {
                self.walker.spend(name.len())?;
                self.blocks.define(name, body);
            }
            Statement::Leave(None) => {}
        }
        Ok(Value::null())
    }

    /// Walks once for each item, and at least once.
    pub fn for_each(
        &mut self,
        variable: &str,
        items: &Value,
        mut walk: impl FnMut(&mut Self) -> WalkResult<Value>,
    ) -> WalkResult<Value> {
        let unknown = [Value::unknown()];
        let items = Some(items.items()).filter(|items| !items.is_empty());
        let mut outputs = Vec::new();
        for item in items.unwrap_or(&unknown) {
            self.walker.spend(item.weight())?;
            outputs.push(self.with_variables(vec![(variable, item.clone())], &mut walk)?);
        }
        Ok(Value::output(outputs))
    }

    fn assignment(
        &mut self,
        target: &Expression,
        operator: Option<char>,
        value: &Statement,
    ) -> WalkResult {
        let mut value = self.captured(|session| session.deeper(|it| it.statement(value)))?;
        if let Some(operator) = operator {
            let before = self.evaluate(target)?;
            let operator = match operator {
                '?' => "??".to_owned(),
                symbol => symbol.to_string(),
            };
            value = self.operate(&before, &operator, &value)?;
        }
        self.assign(target, value)
    }

    fn assign(&mut self, target: &Expression, value: Value) -> WalkResult {
        match target {
            Expression::Variable(name) => self.set_variable(name, value),
            Expression::Cast(_, target) => self.assign(target, value),
            Expression::Array(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let item = value.items().get(index).cloned();
                    self.assign(target, item.unwrap_or_else(Value::unknown))?;
                }
                Ok(())
            }
            Expression::Access(owner, accesses) => self.assign_member(owner, accesses, &value),
            other => self.evaluate(other).map(drop),
        }
    }

    /// Each branch starts in the same directory. The first one that leaves it decides what follows.
    fn branches(&mut self, branches: &[Branch]) -> WalkResult<Value> {
        let (start, mut end) = (self.walker.scope.cwd.clone(), None);
        let mut outputs = Vec::new();
        for branch in branches {
            self.walker.spend(start.as_str().len())?;
            let was_testing = std::mem::replace(&mut self.is_testing, true);
            self.captured(|session| session.statements(&branch.condition))?;
            self.is_testing = was_testing;
            let selected = self.selected_by(&branch.test)?;
            outputs.push(self.with_variables(selected, |it| it.statements(&branch.body))?);
            let cwd = std::mem::replace(&mut self.walker.scope.cwd, start.clone());
            end = end.or((cwd != start).then_some(cwd));
        }
        self.walker.scope.cwd = end.unwrap_or(start);
        Ok(Value::output(outputs))
    }

    /// In a loop over a listing, `if ($file.Length -eq 0)` selects as `Where-Object` does.
    fn selected_by<'t>(&mut self, test: &'t str) -> WalkResult<Vec<(&'t str, Value)>> {
        self.walker.spend(test.len())?;
        let names = test.split('$').skip(1).filter_map(|it| it.split_once('.'));
        for (name, _) in names {
            if let Some(file @ Value::File(_)) = self.variables.get(&variables::key(name)) {
                let file = file.clone();
                let selected = self.selected(&file, test)?;
                return Ok(vec![(name, selected)]);
            }
        }
        Ok(Vec::new())
    }

    fn pipeline(&mut self, stages: &[Stage]) -> WalkResult<Value> {
        let mut piped = None;
        for (index, stage) in stages.iter().enumerate() {
            let (plumbing, destination) = self.redirect(stage, piped)?;
            let first = self.walker.script.commands.len();
            let mut output = if destination.is_some() || index + 1 < stages.len() {
                self.captured(|session| session.stage(&stage.action, plumbing))?
            } else {
                self.stage(&stage.action, plumbing)?
            };
            if let Some(destination) = destination {
                self.note_written(first, &destination, &output);
                output = Value::null();
            }
            piped = Some(output);
        }
        Ok(piped.unwrap_or_else(Value::null))
    }

    /// Also gives where the stage's output is redirected to, which for `$null` is an empty word.
    fn redirect(
        &mut self,
        stage: &Stage,
        input: Option<Value>,
    ) -> WalkResult<(Plumbing, Option<Word>)> {
        let (mut files, mut destination) = (Vec::new(), None);
        for redirection in &stage.redirections {
            let target = self.evaluate(&redirection.target)?.word();
            let target = self.with_home(&target);
            if redirection.takes_output {
                destination = Some(target.clone());
            }
            if target != "" && !target.as_str().eq_ignore_ascii_case("nul") {
                files.push((Access::Write, target));
            }
        }
        Ok((Plumbing { input, files }, destination))
    }

    /// Gives the text to the command, from index `first` on, that is redirected to `destination`.
    fn note_written(&mut self, first: usize, destination: &Word, text: &Value) {
        for command in &mut self.walker.script.commands[first..] {
            let mut targets = command.redirections.iter();
            if let Some(index) = targets.position(|(_, target)| target == destination.as_str()) {
                command.redirected_output = Some((index, text.lines()));
                return;
            }
        }
    }

    fn stage(&mut self, action: &Action, plumbing: Plumbing) -> WalkResult<Value> {
        match action {
            Action::Command {
                name,
                arguments,
                is_dot_sourced,
            } => self.command(name, arguments, *is_dot_sourced, plumbing),
            Action::Program(words) => {
                let words = self.evaluate_all(words)?;
                self.program(Value::list(words).words(), plumbing)
            }
            Action::Expression(expression) => {
                let value = self.evaluate(expression)?;
                self.write(&value, plumbing)?;
                Ok(value)
            }
        }
    }

    /// A value that stands alone is printed. It is listed as a `Write-Output` if it goes to a file,
    /// or if it brings a command's output to the transcript.
    pub fn write(&mut self, value: &Value, plumbing: Plumbing) -> WalkResult {
        let word = value.word();
        if !plumbing.files.is_empty() || !self.walker.streams.hidden && !word.sources.is_empty() {
            let sources = word.sources.clone();
            let words = vec![Word::new("Write-Output"), Word::new("-InputObject"), word];
            let index = self.list(words, plumbing)?;
            let command = &mut self.walker.script.commands[index];
            (command.inputs, command.parameters) = (sources, Some(vec![0]));
        }
        Ok(())
    }
}
