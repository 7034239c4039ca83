//! What a person can say about the entries that `add` writes.

use serde_json::Value;

use crate::config::Mode;
use crate::protocol::Grants;
use crate::{EventKind, text};

#[derive(Debug, clap::Args)]
pub(super) struct Flags {
    /// Only this policy of a component [default: all of them]
    #[arg(long, value_name = "NAME")]
    pub policy: Option<String>,
    /// A setting. The value is JSON, or else text: --set 'hosts=["db"]' --set branch=main
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub settings: Vec<(String, Value)>,
    /// enforce, or observe to record verdicts without acting on them
    #[arg(long, value_parser = mode)]
    pub mode: Option<Mode>,
    /// Run on this event [default: those that the policy names]
    #[arg(long = "event", value_name = "EVENT", value_parser = event)]
    pub events: Vec<EventKind>,
    /// Run only where this matches, such as Bash [default: the policy's own]
    #[arg(long)]
    pub matcher: Option<String>,
    /// Give a grant: approve, rewrite, clock, read=DIR or env=NAME
    #[arg(long = "grant", value_name = "GRANT", value_parser = grant)]
    pub grants: Vec<Grants>,
}

fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or("write it as KEY=VALUE")?;
    match serde_json::from_str(value) {
        Ok(Value::Null) => Err("a setting cannot be null"),
        Ok(value) => Ok((key.into(), value)),
        Err(_) if value.starts_with(['[', '{']) => {
            Err(r#"a list or a table is written as JSON, such as 'hosts=["a","b"]'"#)
        }
        Err(_) => Ok((key.into(), value.into())),
    }
}

fn mode(text: &str) -> Result<Mode, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "it is `enforce` or `observe`")
}

fn event(name: &str) -> Result<EventKind, String> {
    EventKind::from_name(name).ok_or_else(|| {
        let nearest = text::nearest(name, EventKind::ALL.map(EventKind::name));
        format!("did you mean `{}`?", nearest.unwrap_or_default())
    })
}

fn grant(text: &str) -> Result<Grants, &'static str> {
    let mut grants = Grants::default();
    match text.split_once('=').unwrap_or((text, "")) {
        ("approve", "") => grants.approve = true,
        ("rewrite", "") => grants.rewrite = true,
        ("clock", "") => grants.clock = true,
        ("read", dir) if !dir.is_empty() => grants.read.push(dir.into()),
        ("env", name) if !name.is_empty() => grants.env.push(name.into()),
        _ => return Err("it is approve, rewrite, clock, read=DIR or env=NAME"),
    }
    Ok(grants)
}
