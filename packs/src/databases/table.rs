//! The commands that `protect-databases` stops, and where each tool names its database.

use super::Rule::{self, *};
use super::tokens::Language;
use crate::commands::Source::{self, After, Flag, Operand, Variable};
use crate::commands::{Row, row};

const WIPES: &str = "delete all the data in the database";
const FORCES: &str = "drop tables and columns to fit the schema, with the data in them";
const UNDOES: &str = "undo every migration, which drops their tables with the data in them";
pub(super) const DROPS: &str = "delete the whole database";

#[rustfmt::skip]
pub(super) const COMMANDS: &[Row<Rule>] = &[
    row(Reset, "prisma migrate reset", WIPES),
    row(Reset, "prisma db push --force-reset", WIPES),
    row(Reset, "prisma db push --accept-data-loss", FORCES),
    row(Reset, "drizzle-kit push|push:* --force", FORCES),
    row(Reset, "supabase db reset", WIPES),
    row(Reset, "typeorm schema:drop", WIPES),
    row(Drop, "sequelize db:drop", DROPS),
    row(Reset, "sequelize db:migrate:undo:all", UNDOES),
    row(Reset, "knex migrate:rollback --all", UNDOES),
    row(Reset, "alembic downgrade base|*@base", UNDOES),
    row(Reset, "flask db downgrade base", UNDOES),
    row(Reset, "manage.py flush|reset_db", WIPES),
    row(Reset, "manage.py migrate * zero", UNDOES),
    row(Drop, "rails ... db:drop|db:drop:*", DROPS),
    row(Reset, "rails ... db:reset|db:reset:*|db:purge|db:purge:*|db:truncate_all", WIPES),
    row(Reset, "rails ... db:migrate:reset|db:migrate:reset:*|db:schema:load|db:schema:load:*", WIPES),
    row(Reset, "artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe", WIPES),
    row(Drop, "mix ... ecto.drop", DROPS),
    row(Reset, "mix ... ecto.reset", WIPES),
    row(Drop, "diesel database|db drop", DROPS),
    row(Reset, "diesel database|db reset", WIPES),
    row(Drop, "sqlx database|db drop", DROPS),
    row(Reset, "sqlx database|db reset", WIPES),
    row(Drop, "dotnet-ef database drop", DROPS),
    row(Reset, "dotnet-ef database update 0", UNDOES),
    row(Reset, "flyway ... clean", WIPES),
    row(Reset, "liquibase ... drop-all|dropAll", WIPES),
    row(Reset, "mvn ... *flyway*:clean|*flyway*:clean@*|*liquibase*:dropAll|*liquibase*:drop-all", WIPES),
    row(Reset, "gradle ... *flywayClean|dropAll|*:dropAll|*liquibaseDropAll", WIPES),
    row(Drop, "dropdb", DROPS),
    row(Drop, "mysqladmin ... drop", DROPS),
    row(Drop, "redis-cli flushall|flushdb", DROPS),
    row(Drop, "redis-cli call * flushall|flushdb --cluster", DROPS),
];

/// A program that runs the statements that it is given, in arguments or on standard input.
pub(super) struct Client {
    pub pattern: &'static str,
    pub language: Language,
    /// The options whose values are statements.
    pub options: &'static str,
}

#[rustfmt::skip]
pub(super) const CLIENTS: &[Client] = &[
    client("psql", Language::Sql, "-c --command"),
    client("mysql", Language::MySql, "-e --execute --init-command"),
    client("sqlite3", Language::Sqlite, "-cmd"),
    client("sqlcmd", Language::TransactSql, "-Q -q --query"),
    client("invoke-sqlcmd", Language::TransactSql, "-Query"),
    client("prisma db execute", Language::Sql, ""),
    client("wrangler d1 execute", Language::Sql, "--command"),
    client("mongosh", Language::JavaScript, "--eval"),
    client("redis-cli", Language::Redis, ""),
];

const fn client(pattern: &'static str, language: Language, options: &'static str) -> Client {
    Client {
        pattern,
        language,
        options,
    }
}

const DATABASE_URL: Source = Variable("DATABASE_URL");

/// Where a tool takes its database's name or URL from. The first that is given wins.
#[rustfmt::skip]
pub(super) fn database_sources(tool: &str) -> &'static [Source] {
    match tool {
        "psql" => &[Flag("-d --dbname"), Operand(0), Variable("PGDATABASE")],
        "dropdb" | "sqlite3" | "mongosh" => &[Operand(0)],
        "mysql" => &[Flag("-D --database"), Operand(0)],
        "mysqladmin" => &[Operand(1)],
        "sqlcmd" => &[Flag("-d --database-name"), Variable("SQLCMDDBNAME")],
        "invoke-sqlcmd" => &[Flag("-Database -ConnectionString")],
        "redis-cli" => &[],
        "wrangler" => &[Operand(2)],
        "supabase" => &[Flag("--db-url")],
        "diesel" | "sqlx" => &[Flag("-D --database-url"), DATABASE_URL],
        "dotnet-ef" => &[Flag("--connection")],
        "flyway" | "mvn" | "gradle" => &[After("url="), Variable("FLYWAY_URL"), Variable("LIQUIBASE_COMMAND_URL")],
        "liquibase" => &[Flag("--url"), Variable("LIQUIBASE_COMMAND_URL")],
        // The rest take it from the application, which usually reads one of these variables.
        _ => &[
            Flag("--url --connection --database"), After("url="), After("DATABASE_URL="), DATABASE_URL,
            Variable("DB_URL"), Variable("SQLALCHEMY_DATABASE_URI"), Variable("DB_DATABASE"),
            Variable("DB_NAME"), Variable("DATABASE_NAME"), Variable("POSTGRES_DB"),
        ],
    }
}

/// Where a tool takes the name of the environment that picks its database from.
#[rustfmt::skip]
pub(super) fn environment_sources(tool: &str) -> &'static [Source] {
    match tool {
        "rails" => &[Flag("-e --env --environment"), After("RAILS_ENV="), Variable("RAILS_ENV"), Variable("RACK_ENV")],
        "mix" => &[Variable("MIX_ENV")],
        "artisan" => &[Flag("--env"), Variable("APP_ENV")],
        "sequelize" | "knex" => &[Flag("--env"), Variable("NODE_ENV")],
        "wrangler" => &[Flag("-e --env")],
        "dotnet-ef" => &[Variable("ASPNETCORE_ENVIRONMENT"), Variable("DOTNET_ENVIRONMENT")],
        _ => &[],
    }
}

/// Text that cannot be read is refused if it has all the words of one of these.
#[rustfmt::skip]
pub(super) const SUBJECTS: &[&str] = &[
    "migrate reset", "db reset", "force-reset", "accept-data-loss", "db:drop", "db:wipe",
    "migrate:fresh", "schema:drop", "ecto.drop", "ecto.reset", "database drop", "downgrade base",
    "manage.py flush", "flyway clean", "dropdb", "mysqladmin drop", "dropDatabase", "FLUSHALL",
    "flushall", "psql DROP", "mysql DROP",
];

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_names_a_known_tool() {
        crate::commands::assert_tools_are_known(super::COMMANDS);
    }
}
