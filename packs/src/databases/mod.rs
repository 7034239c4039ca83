//! `protect-databases`

mod statements;
mod table;
mod target;
mod tokens;

use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use self::statements::Statement;
use self::table::Client;
use self::target::Database;
use self::tokens::Language;
use crate::commands::{self, Invocation, glob_matches};
use crate::glob;
use crate::guard::{Finding, guard, quoted, rules};

guard! {
    /// Stops commands and statements that wipe a database.
    pub struct ProtectDatabases {
        /// Globs for the names of databases that may be wiped, besides those that end in `_test`.
        disposable_databases: Vec<String>,
    }
}

rules! {
    /// A migration tool's command that empties a database, such as `prisma migrate reset`.
    Reset: Block => "Add a new migration, or name a test database in the command.",
    /// Deleting a whole database, as `dropdb`, `rails db:drop` and Redis's `FLUSHALL` do.
    Drop: Block => "Delete only the data that you added.",
    /// Giving a client `DROP`, `TRUNCATE`, or a `DELETE` or `UPDATE` without `WHERE`.
    DestructiveStatement: Ask => "Limit it to the data that you mean, or use a test database.",
}

impl Policy for ProtectDatabases {
    const DESCRIPTION: Description = Description::new(
        "protect-databases",
        "Stops wiping a database that is not for tests",
    )
    .matcher(tools::SHELLS);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let invocations = guard.commands().iter().filter_map(Invocation::of);
        let findings = invocations.flat_map(|invocation| self.findings(&invocation, event));
        guard.verdict(findings, table::SUBJECTS)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

impl ProtectDatabases {
    fn findings(&self, invocation: &Invocation<'_>, event: &Event) -> Vec<Finding<Rule>> {
        let mut findings: Vec<_> = commands::matching(table::COMMANDS, invocation)
            .filter(|_| !self.is_disposable(&Database::of(invocation), event))
            .map(|row| row.finding(invocation))
            .collect();
        let client = table::CLIENTS
            .iter()
            .find(|it| invocation.matches(it.pattern));
        if let Some(client) = client.filter(|_| !invocation.is_dry_run()) {
            findings.extend(self.findings_in_statements(invocation, client, event));
        }
        if target::is_in_test_environment(invocation) {
            findings.clear();
        }
        // Redis's databases have numbers, so this is no part of the rule's own advice.
        let can_name_database = !table::database_sources(invocation.tool()).is_empty();
        for finding in &mut findings {
            if finding.rule == Rule::Drop && can_name_database {
                finding.what += " Only a test database, named in the command, may be deleted.";
            }
        }
        findings
    }

    fn findings_in_statements(
        &self,
        invocation: &Invocation<'_>,
        client: &Client,
        event: &Event,
    ) -> Vec<Finding<Rule>> {
        let is_sqlite = client.language == Language::Sqlite;
        let mut texts = invocation.values(client.options);
        if is_sqlite {
            texts.extend(invocation.operands().iter().skip(1).map(|it| it.as_str()));
        }
        texts.push(invocation.command.stdin().as_str());

        let cwd = invocation.command.cwd();
        let mut in_use = Database::of(invocation);
        let mut findings = Vec::new();
        for statement in texts
            .iter()
            .flat_map(|it| statements::read(it, client.language))
        {
            match statement {
                Statement::Use(name) => in_use = Database::parse(name, is_sqlite, cwd),
                Statement::Loss {
                    rule,
                    effect,
                    database,
                } => {
                    let named = database.map(|name| Database::Named(name.to_owned()));
                    let database = named.as_ref().unwrap_or(&in_use);
                    if self.is_disposable(database, event) {
                        continue;
                    }
                    let path = match database {
                        Database::File(path) => path.clone(),
                        _ => cwd.clone(),
                    };
                    let what = format!("{} would {effect}.", quoted(invocation.command.program()));
                    findings.push(Finding { rule, path, what });
                }
            }
        }
        findings
    }

    fn is_disposable(&self, database: &Database, event: &Event) -> bool {
        let is_listed = |name: &str| {
            glob_matches("*_test", name)
                || glob::any_matches_in_any_case(&self.disposable_databases, name)
        };
        match database {
            Database::InMemory => true,
            Database::File(path) if event.is_temporary(path) || is_listed(path.name()) => true,
            _ => database.name().is_some_and(is_listed),
        }
    }
}
