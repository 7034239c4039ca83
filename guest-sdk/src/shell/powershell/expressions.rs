//! Values and operators, as far as they build the strings that commands are given.

use super::Session;
use super::syntax::{Expression, Statement};
use super::value::Value;
use crate::shell::Word;
use crate::shell::walk::WalkResult;

impl Session<'_, '_> {
    pub fn evaluate(&mut self, expression: &Expression) -> WalkResult<Value> {
        let value = match expression {
            Expression::Text(text) | Expression::Number(text) | Expression::Type(text) => {
                Value::text(text)
            }
            Expression::Variable(name) => self.variable(name)?,
            Expression::Interpolated(parts) => {
                // `Test-Path "$dir\*"` is true of an empty `$dir` too.
                let was_testing = std::mem::take(&mut self.is_testing);
                let parts = self.evaluate_all(parts)?;
                self.is_testing = was_testing;
                let words: Vec<_> = parts.iter().map(Value::word).collect();
                Value::Text(Word::join(&words, ""))
            }
            Expression::Group(statements) => self.captured(|it| it.statements(statements))?,
            Expression::Array(items) => Value::list(self.evaluate_all(items)?),
            Expression::Table(entries) => self.deeper(|session| session.table(entries))?,
            Expression::Block(block) => {
                self.blocks.remember(block);
                Value::Block(block.clone())
            }
            Expression::Cast(name, operand) if name.eq_ignore_ascii_case("void") => {
                self.deeper(|session| session.evaluate(operand))?;
                Value::null()
            }
            Expression::Cast(_, operand) => self.deeper(|session| session.evaluate(operand))?,
            Expression::Access(owner, accesses) => self.access(owner, accesses)?,
            Expression::Operation(first, rest) => {
                let mut value = self.evaluate(first)?;
                for (operator, operand) in rest {
                    let operand = self.evaluate(operand)?;
                    value = self.operate(&value, operator, &operand)?;
                }
                value
            }
            Expression::Unary(operator, operand) => {
                let operand = self.deeper(|session| session.evaluate(operand))?;
                match operator.as_str() {
                    "," => Value::list([operand]),
                    "-join" => Value::Text(Word::join(&operand.words(), "")),
                    "-split" => operand.obscured(),
                    _ => Value::unknown(),
                }
            }
        };
        self.paid(value)
    }

    pub fn evaluate_all(&mut self, expressions: &[Expression]) -> WalkResult<Vec<Value>> {
        expressions.iter().map(|it| self.evaluate(it)).collect()
    }

    pub fn operate(&mut self, left: &Value, operator: &str, right: &Value) -> WalkResult<Value> {
        let value = match (operator, left) {
            ("+", Value::Table(own)) => match right {
                Value::Table(more) => Value::Table([&**own, &**more].concat().into()),
                _ => left.clone(),
            },
            ("+", Value::List(_)) => Value::list([left.clone(), right.clone()]),
            ("+", _) if left.word().as_str().parse::<i64>().is_err() => {
                Value::Text(Word::join(&[left.word(), right.word()], ""))
            }
            ("-join", _) => {
                let separator = right.word();
                self.walker
                    .spend(separator.weight().saturating_mul(left.items().len()))?;
                Value::Text(Word::join(&left.words(), separator.as_str()))
            }
            ("-f", _) => {
                let mut text = left.word();
                for (index, value) in right.words().iter().enumerate() {
                    text = self.replace(&text, &format!("{{{index}}}"), value)?;
                }
                let unescaped = text.as_str().replace("{{", "{").replace("}}", "}");
                Value::Text(text.with_text(&unescaped))
            }
            ("-as", _) => left.clone(),
            // Of the two possible values, this is the one that the text shows.
            ("??", _) if left.word().is_wholly_unknown() || left.items().is_empty() => {
                right.clone()
            }
            ("??", _) => left.clone(),
            // Either side of `test ? a : b` may be the value.
            ("?", _) => right.clone(),
            (":", _) => Value::list([left.clone(), right.clone()]),
            ("-replace" | "-creplace" | "-ireplace" | "-split", _) => left.obscured(),
            _ => Value::unknown(),
        };
        self.paid(value)
    }

    pub fn replace(&mut self, text: &Word, old: &str, new: &Word) -> WalkResult<Word> {
        let growth = text
            .as_str()
            .matches(old)
            .count()
            .saturating_mul(new.weight());
        self.walker.spend(growth.saturating_add(text.weight()))?;
        Ok(text.replace(old, new))
    }

    fn table(&mut self, entries: &[(Expression, Statement)]) -> WalkResult<Value> {
        let mut table = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate(key)?.word().to_string();
            let value = self.captured(|session| session.statement(value))?;
            table.push((key, without_tables(&value)));
        }
        Ok(Value::Table(table.into()))
    }
}

/// Tables do not nest, so that no value is deep.
pub(super) fn without_tables(value: &Value) -> Value {
    let is_table = |item: &Value| matches!(item, Value::Table(_));
    if value.items().iter().any(is_table) {
        value.obscured()
    } else {
        value.clone()
    }
}
