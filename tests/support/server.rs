//! A client of `hookbox serve`.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Server {
    pub process: Child,
    pub stdin: ChildStdin,
    pub stdout: BufReader<ChildStdout>,
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

impl Server {
    pub fn start(serve: &mut Command) -> Self {
        let mut process = serve
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            stdin: process.stdin.take().unwrap(),
            stdout: BufReader::new(process.stdout.take().unwrap()),
            process,
        }
    }

    pub fn send(&mut self, line: impl ToString) {
        self.stdin
            .write_all((line.to_string() + "\n").as_bytes())
            .unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The next message that is no notification.
    pub fn response(&mut self) -> Value {
        let mut messages = std::iter::repeat_with(|| self.receive());
        messages
            .find(|message| message.get("id").is_some())
            .unwrap()
    }

    /// The result of a request, while no other is due.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(request("call", method, params));
        let mut response = self.response();
        assert_eq!(
            (&response["id"], &response["error"]),
            (&json!("call"), &Value::Null)
        );
        response["result"].take()
    }

    pub fn open(&mut self, session: &str) {
        self.call("v1/session.open", json!({"session": session}));
    }

    #[track_caller]
    pub fn dispatch(&mut self, session: &str, event: &Value) -> Value {
        self.call(
            "v1/session.dispatch",
            json!({"session": session, "event": event}),
        )
    }

    /// Closes stdin, after which the server must end by itself.
    pub fn finish(mut self) {
        drop(self.stdin);
        assert!(self.process.wait().unwrap().success());
    }
}
