//! JSON-RPC 2.0's messages.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::transport::{Line, MAX_LINE_BYTES, Reply};
use crate::files::MIB;
use crate::protocol::JsonObject;

/// The standard's error codes, then the Language Server Protocol's for a cancellation, then ours.
#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    Cancelled = -32800,
    UnknownSession = 1,
    Configuration = 2,
}

#[derive(Debug, Serialize)]
pub(super) struct Error {
    code: i32,
    message: String,
}

impl Code {
    pub fn because(self, message: impl Display) -> Error {
        Error {
            code: self as i32,
            message: message.to_string(),
        }
    }
}

/// A well-formed request or notification.
pub(super) struct Request {
    pub method: String,
    object: JsonObject,
}

/// Answers one request.
pub(super) struct Responder {
    /// A notification has none, and gets no answer.
    pub id: Option<Value>,
    reply: Reply,
}

#[derive(Serialize)]
struct Message<'a, T> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value>,
    #[serde(flatten)]
    body: Body<'a, T>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a, T> {
    Success { result: T },
    Failure { error: Error },
    Notification { method: &'a str, params: T },
}

/// A message too broken to show whether it wants an answer gets one, with a null id.
pub(super) fn read(line: Line, reply: Reply) -> (Result<Request, Error>, Responder) {
    let mut id = Some(Value::Null);
    let request = parse(line).and_then(|object| {
        let given = object.fields().rfind(|(name, _)| *name == "id");
        let given = given.map(|(_, json)| serde_json::from_str(json));
        match &given {
            Some(Ok(valid @ (Value::Null | Value::Number(_) | Value::String(_)))) => {
                id = Some(valid.clone());
            }
            Some(_) => {
                return Err(Code::InvalidRequest.because("`id` must be a string or a number"));
            }
            None => {}
        }
        if object.text("jsonrpc").as_deref() != Some("2.0") {
            return Err(Code::InvalidRequest.because("`jsonrpc` must be \"2.0\""));
        }
        let method = object.text("method").map(String::from);
        let method =
            method.ok_or_else(|| Code::InvalidRequest.because("`method` must be a string"))?;
        id.take_if(|_| given.is_none());
        Ok(Request { method, object })
    });
    (request, Responder { id, reply })
}

fn parse(line: Line) -> Result<JsonObject, Error> {
    let limit = MAX_LINE_BYTES / MIB;
    let too_long =
        || Code::InvalidRequest.because(format!("the line is over the limit of {limit} MiB"));
    let line = line.ok_or_else(too_long)?;
    let text = crate::text::decode(line)
        .map_err(|error| Code::Parse.because(format!("the line {error}")))?;
    JsonObject::index(text).map_err(|error| match error.is_data() {
        true => {
            Code::InvalidRequest.because(format!("send one request a line, no batches: {error}"))
        }
        false => Code::Parse.because(format!("the line is not JSON: {error}")),
    })
}

impl Request {
    pub fn params<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        serde_json::from_str(self.object.json("params").unwrap_or("{}"))
            .map_err(|error| Code::InvalidParams.because(format!("`params`: {error}")))
    }
}

impl Responder {
    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(None, Body::Notification { method, params });
    }

    pub fn answer(&self, result: Result<impl Serialize, Error>) {
        if let Some(id) = &self.id {
            let body = match result {
                Ok(result) => Body::Success { result },
                Err(error) => Body::Failure { error },
            };
            self.send(Some(id), body);
        }
    }

    pub fn refuse(&self, error: Error) {
        self.answer(Err::<(), _>(error));
    }

    fn send(&self, id: Option<&Value>, body: Body<'_, impl Serialize>) {
        let jsonrpc = "2.0";
        self.reply.send(&Message { jsonrpc, id, body });
    }
}
