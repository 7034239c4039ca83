//! An embedder's own connections.

use std::error::Error;
use std::time::Duration;

use hookbox::{Host, McpCall, McpConnections};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{call, hook, open, stdio, text};
use crate::support::{Scratch, assert_has};

struct Agents;

impl McpConnections for Agents {
    async fn call_tool(&self, call: McpCall) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let person = || call.untimed(sleep(Duration::from_millis(1_200)));
        match &*call.tool {
            "echo" => {}
            "ask" => person().await,
            "ask_then_stall" => {
                person().await;
                std::future::pending().await
            }
            _ => return Err("it is not ready".into()),
        }
        let (arguments, session) = (Value::from(call.arguments), call.session_id.unwrap());
        Ok(json!({"content": [text(format!("{} {session} {arguments}", call.server))]}))
    }
}

#[tokio::test]
async fn hooks_use_only_the_connections_that_exist() {
    let scratch = Scratch::new();
    let hooks = [
        hook("echo", json!({"input": {"m": "${model}"}})),
        hook("pid", json!({})),
    ];
    let builder = Host::builder().mcp_connections(Agents);
    let session = open(builder, &scratch, stdio(json!({})), &hooks);
    assert_eq!(
        call(&session, "echo").await,
        r#"box session-1 {"m":"model-1"}"#
    );
    assert_has(
        call(&session, "pid").await,
        "`box` gave no result: it is not ready",
    );
    assert!(!scratch.path("project/received.jsonl").exists());
}

#[tokio::test]
async fn waiting_for_a_persons_answer_does_not_count_against_the_timeout() {
    let scratch = Scratch::new();
    let hooks = ["ask", "ask_then_stall"].map(|tool| hook(tool, json!({"timeout": 1})));
    let builder = Host::builder().mcp_connections(Agents);
    let session = open(builder, &scratch, stdio(json!({})), &hooks);
    let (answered, stalled) = tokio::join!(call(&session, "ask"), call(&session, "ask_then_stall"));
    assert_eq!(answered, "box session-1 {}");
    assert_has(stalled, "timed out after 1 s");
}
