//! A plain WASI command that does as the event's `tool_input` says.

use std::io::Write as _;
use std::{env, io};

use serde_json::Value;

fn main() {
    let event: Value = serde_json::from_reader(io::stdin().lock()).expect("an event on stdin");
    let orders = &event["tool_input"];
    if let Some(text) = orders["stdout"].as_str() {
        let settings = env::var("HOOKBOX_SETTINGS").unwrap_or_default();
        let settings = Value::from(settings).to_string();
        println!("{}", text.replace("$SETTINGS", &settings));
    }
    if let Some(text) = orders["stderr"].as_str() {
        eprintln!("{text}");
    }
    if orders["flood"] == true {
        loop {
            let _ = io::stdout().write_all(&[b'\n'; 4096]);
        }
    }
    if let Some(status) = orders["exit"].as_u64() {
        wasip2::cli::exit::exit_with_code(status as u8);
    }
}
