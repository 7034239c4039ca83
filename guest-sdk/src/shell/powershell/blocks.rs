//! Script blocks and functions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::binding::Given;
use super::cmdlets::starts_with;
use super::syntax::ScriptBlock;
use super::value::Value;
use super::{Dialect, Session};
use crate::shell::Word;
use crate::shell::walk::WalkResult;

#[derive(Default)]
pub(super) struct Blocks {
    functions: BTreeMap<String, Rc<ScriptBlock>>,
    /// Every block that the walk has met. Keeping them keeps their addresses apart.
    met: Vec<Rc<ScriptBlock>>,
    followed: BTreeSet<*const ScriptBlock>,
    running: Vec<*const ScriptBlock>,
}

impl Blocks {
    pub fn remember(&mut self, block: &Rc<ScriptBlock>) {
        self.met.push(block.clone());
    }

    /// Notes that something has run the block, or has taken it for text.
    pub fn mark_followed(&mut self, block: &Rc<ScriptBlock>) {
        self.remember(block);
        self.followed.insert(Rc::as_ptr(block));
    }

    pub fn define(&mut self, name: &str, body: &Rc<ScriptBlock>) {
        self.remember(body);
        self.functions.insert(name.to_lowercase(), body.clone());
    }

    pub fn function(&self, name: &str) -> Option<Rc<ScriptBlock>> {
        let body = self.functions.get(&name.to_lowercase())?;
        Some(body.clone()).filter(|body| !self.running.contains(&Rc::as_ptr(body)))
    }
}

impl Session<'_, '_> {
    /// Runs a block with these arguments, and with `input` piped to it.
    pub fn invoke(
        &mut self,
        block: &Rc<ScriptBlock>,
        arguments: &[Given],
        input: Option<&Value>,
    ) -> WalkResult<Value> {
        if self.blocks.running.contains(&Rc::as_ptr(block)) {
            return Ok(Value::unknown());
        }
        self.walker.step()?;
        self.blocks.mark_followed(block);
        self.blocks.running.push(Rc::as_ptr(block));
        let output = self.parameters(block, arguments).and_then(|mut variables| {
            if let Some(input) = input {
                variables.extend([("input", input.clone()), ("_", input.clone())]);
            }
            self.with_variables(variables, |session| session.statements(&block.statements))
        });
        self.blocks.running.pop();
        output
    }

    /// Runs a block with `$_` set to each item.
    pub fn invoke_for_each(&mut self, block: &Rc<ScriptBlock>, items: &Value) -> WalkResult<Value> {
        self.for_each("_", items, |session| session.invoke(block, &[], None))
    }

    /// Makes a block of the text that the command at `index` was given.
    pub fn compile(&mut self, index: usize, code: Word) -> WalkResult<Value> {
        let mut block = self.parse(Dialect::PowerShell, code.as_str())?;
        block.text = code.as_str().into();
        self.walker.script.commands[index].code = Some(code);
        let block = Rc::new(block);
        self.blocks.remember(&block);
        Ok(Value::Block(block))
    }

    pub fn run_code(&mut self, index: usize, code: Word) -> WalkResult<Value> {
        match self.compile(index, code)? {
            Value::Block(block) => self.invoke(&block, &[], None),
            other => Ok(other),
        }
    }

    /// A block may be run in a way that we cannot see, or by the session's next command.
    pub fn uncalled_blocks(&mut self) -> WalkResult {
        let mut index = 0;
        while let Some(block) = self.blocks.met.get(index).cloned() {
            if !self.blocks.followed.contains(&Rc::as_ptr(&block)) {
                let cwd = self.walker.scope.cwd.clone();
                self.captured(|session| session.invoke(&block, &[], None))?;
                self.walker.scope.cwd = cwd;
            }
            index += 1;
        }
        Ok(())
    }

    /// The value of each parameter that the block declares, and the rest as `$args`.
    fn parameters<'b>(
        &mut self,
        block: &'b ScriptBlock,
        arguments: &[Given],
    ) -> WalkResult<Vec<(&'b str, Value)>> {
        let declared = &block.parameters;
        self.walker
            .spend((declared.len() * 32).saturating_mul(1 + arguments.len()))?;
        let mut values: Vec<Option<Value>> = vec![None; declared.len()];
        let (mut unnamed, mut arguments) = (Vec::new(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let Given::Parameter(name, attached) = argument else {
                unnamed.push(argument.value());
                continue;
            };
            match declared.iter().position(|it| starts_with(&it.name, name)) {
                Some(index) if attached.is_some() => values[index].clone_from(attached),
                Some(index) if declared[index].is_switch => {
                    values[index] = Some(Value::Boolean(true));
                }
                Some(index) => values[index] = arguments.next().map(Given::value),
                None => unnamed.push(argument.value()),
            }
        }
        let (mut unnamed, mut variables) = (unnamed.into_iter(), Vec::new());
        for (parameter, value) in declared.iter().zip(values) {
            let value = value.or_else(|| (!parameter.is_switch).then(|| unnamed.next())?);
            let value = match (value, &parameter.default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.deeper(|session| session.evaluate(default))?,
                (None, None) => Value::unknown(),
            };
            variables.push((parameter.name.as_str(), value));
        }
        if unnamed.len() > 0 {
            variables.push(("args", Value::list(unnamed)));
        }
        Ok(variables)
    }
}
