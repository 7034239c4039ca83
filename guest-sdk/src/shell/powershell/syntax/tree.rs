//! The parts of a script. Long chains are flat lists, so that only brackets add depth.

use std::rc::Rc;

#[derive(Debug, Default)]
pub struct ScriptBlock {
    /// What stands between the braces.
    pub text: Rc<str>,
    pub parameters: Vec<Parameter>,
    pub statements: Vec<Statement>,
}

/// A parameter that a function or a script block declares.
#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub is_switch: bool,
    pub default: Option<Expression>,
}

#[derive(Debug)]
pub enum Statement {
    Pipeline(Vec<Stage>),
    Assignment {
        target: Expression,
        /// `+` for `+=`, and so on. `None` for `=`.
        operator: Option<char>,
        value: Box<Statement>,
    },
    /// Statements that are followed once, in order: a chain, a `while` loop, a `try`.
    Sequence(Vec<Statement>),
    /// The branches of an `if` or a `switch`.
    Branches(Vec<Branch>),
    ForEach {
        variable: String,
        items: Box<Statement>,
        body: Vec<Statement>,
    },
    Function {
        name: String,
        body: Rc<ScriptBlock>,
    },
    /// `return`, `exit`, `throw`, `break` or `continue`, and its value.
    Leave(Option<Box<Statement>>),
}

#[derive(Debug, Default)]
pub struct Branch {
    /// The condition as it is written.
    pub test: String,
    pub condition: Vec<Statement>,
    pub body: Vec<Statement>,
}

/// One link of a pipeline.
#[derive(Debug)]
pub struct Stage {
    pub action: Action,
    pub redirections: Vec<Redirection>,
}

#[derive(Debug)]
pub enum Action {
    Command {
        name: Expression,
        arguments: Vec<Argument>,
        /// It follows a `.`, which runs a script in the caller's scope.
        is_dot_sourced: bool,
    },
    /// A program and its words, from cmd, where no name is an alias.
    Program(Vec<Expression>),
    Expression(Expression),
}

#[derive(Debug)]
pub enum Argument {
    /// `-Name` or `-Name:value`. The name is without its dash.
    Parameter(String, Option<Expression>),
    Value(Expression),
    /// `@name`
    Splat(String),
    /// What follows `--%`.
    Verbatim(String),
}

/// `>` or `>>`, to a file or to `$null`.
#[derive(Debug)]
pub struct Redirection {
    /// It takes the ordinary output, and not only errors or warnings.
    pub takes_output: bool,
    pub target: Expression,
}

#[derive(Debug)]
pub enum Expression {
    Text(String),
    Number(String),
    /// A string with variables or subexpressions in it.
    Interpolated(Vec<Expression>),
    /// The name, with its scope or drive, as in `env:PATH`.
    Variable(String),
    /// `(...)` or `$(...)`
    Group(Vec<Statement>),
    /// `a, b` or `@(...)`
    Array(Vec<Expression>),
    /// `@{ key = value }`
    Table(Vec<(Expression, Statement)>),
    Block(Rc<ScriptBlock>),
    /// `[Name]`
    Type(String),
    /// `[Name]value`
    Cast(String, Box<Expression>),
    /// `value.member(arguments)[index]`
    Access(Box<Expression>, Vec<Access>),
    /// Binary operators, in lower case, which are applied from left to right.
    Operation(Box<Expression>, Vec<(String, Expression)>),
    /// An operator before its operand, in lower case.
    Unary(String, Box<Expression>),
}

#[derive(Debug)]
pub enum Access {
    Property(Expression),
    Method(Expression, Vec<Expression>),
    Index(Expression),
}

impl Statement {
    /// A pipeline of one stage.
    pub fn of(action: Action) -> Self {
        Self::Pipeline(vec![action.into()])
    }
}

impl Branch {
    /// One whose condition needs no following, such as an `else`.
    pub fn of(body: Vec<Statement>) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }
}

impl From<Action> for Stage {
    fn from(action: Action) -> Self {
        Self {
            action,
            redirections: Vec::new(),
        }
    }
}

impl Action {
    /// A cmdlet, with a value for each of its parameters that is not a switch.
    pub fn cmdlet(name: &str, parameters: Vec<(&str, Option<Expression>)>) -> Self {
        let parameters = parameters.into_iter();
        Self::Command {
            is_dot_sourced: false,
            name: Expression::Text(name.to_owned()),
            arguments: parameters
                .map(|(name, value)| Argument::Parameter(name.to_owned(), value))
                .collect(),
        }
    }
}
