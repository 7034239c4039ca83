//! `HOOKBOX_LOG=debug`: what hookbox loads and decides, step by step, on stderr.

use std::{env, io};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::MakeExt as _;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{format, time};
use tracing_subscriber::layer::SubscriberExt as _;

use super::terminal;
use crate::escape::printable;

const VARIABLE: &str = "HOOKBOX_LOG";

/// Starts the log if the variable asks for it. Otherwise there is no subscriber, and each log
/// statement costs one comparison.
pub(super) fn start() {
    let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return;
    };
    let Ok(level) = value.to_string_lossy().trim().parse::<LevelFilter>() else {
        terminal::print_to_stderr(&format!(
            "warning: {VARIABLE}={value:?} is not a log level, so it is ignored: use `debug` or `off`"
        ));
        return;
    };
    let fields = format::debug_fn(|writer, field, value| {
        let text = on_one_line(&format!("{value:?}"));
        match field.name() {
            "message" => write!(writer, "{text}"),
            name => write!(writer, "{name}={text}"),
        }
    });
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_timer(time::uptime())
        .with_target(false)
        .log_internal_errors(false)
        .fmt_fields(fields.delimited(" "));
    // The libraries' own logs can hold requests and credentials.
    let only_hookbox = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let subscriber = tracing_subscriber::registry()
        .with(only_hookbox)
        .with(lines);
    // This fails only if a program that calls `cli::main` has a subscriber of its own.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Paths and commands are the user's text, which must not control the terminal or forge a line.
fn on_one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}
