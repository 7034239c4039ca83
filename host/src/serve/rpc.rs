//! Reading JSON-RPC 2.0 requests, and writing responses and notifications.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::transport::{Line, MAX_LINE_BYTES, Reply};
use crate::files::MIB;
use crate::protocol::JsonObject;
use crate::text;

/// Error codes. The negative ones are JSON-RPC's, except for `Cancelled`, which is the Language
/// Server Protocol's. The positive ones are hookbox's own.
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
    CannotManageHook = 3,
    Overloaded = 4,
}

#[derive(Debug, Serialize)]
pub(super) struct Error {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
}

impl Error {
    pub fn with_data(mut self, data: Value) -> Self {
        self.data = Some(data);
        self
    }
}

impl Code {
    pub fn error(self, message: impl Display) -> Error {
        Error {
            code: self as i32,
            message: message.to_string(),
            data: None,
        }
    }
}

/// A well-formed request or notification.
pub(super) struct Request {
    pub method: String,
    object: JsonObject,
}

/// A line that has been read. Even if it is no request, it can be answered with the error.
pub(super) struct Incoming {
    pub request: Result<Request, Error>,
    pub id: Option<Value>,
    /// The line's length in bytes.
    pub size: usize,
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

impl Incoming {
    pub fn parse(line: Line) -> Self {
        let size = match &line {
            Line::Complete(bytes) => bytes.len(),
            Line::TooLong => 0,
        };
        // If a message is too broken to tell whether it wants an answer, it gets one with a null id.
        let (request, id) = match parse_object(line).and_then(with_id) {
            Err(error) => (Err(error), Some(Value::Null)),
            Ok((object, id)) => match Request::new(object) {
                Ok(request) => (Ok(request), id),
                Err(error) => (Err(error), id.or(Some(Value::Null))),
            },
        };
        Self { request, id, size }
    }

    pub fn method(&self) -> Option<&str> {
        self.request
            .as_ref()
            .ok()
            .map(|request| request.method.as_str())
    }
}

fn parse_object(line: Line) -> Result<JsonObject, Error> {
    let Line::Complete(bytes) = line else {
        let limit = MAX_LINE_BYTES / MIB;
        return Err(
            Code::InvalidRequest.error(format!("the line is over the limit of {limit} MiB"))
        );
    };
    let text =
        text::decode(bytes).map_err(|error| Code::Parse.error(format!("the line {error}")))?;
    JsonObject::index(text).map_err(|error| {
        if error.is_data() {
            Code::InvalidRequest.error(format!(
                "send one request object per line; batches are not supported: {error}"
            ))
        } else {
            Code::Parse.error(format!("the line is not JSON: {error}"))
        }
    })
}

fn with_id(object: JsonObject) -> Result<(JsonObject, Option<Value>), Error> {
    // `JsonObject::json` would treat a null id as a missing one, which means a notification.
    let id = object.fields().rfind(|(name, _)| *name == "id");
    match id.map(|(_, json)| serde_json::from_str(json)) {
        None => Ok((object, None)),
        Some(Ok(id @ (Value::Null | Value::Number(_) | Value::String(_)))) => {
            Ok((object, Some(id)))
        }
        Some(_) => Err(Code::InvalidRequest.error("`id` must be a string or a number")),
    }
}

impl Request {
    fn new(object: JsonObject) -> Result<Self, Error> {
        if object.text("jsonrpc").as_deref() != Some("2.0") {
            return Err(Code::InvalidRequest.error("`jsonrpc` must be \"2.0\""));
        }
        match object.text("method").map(String::from) {
            Some(method) => Ok(Self { method, object }),
            None => Err(Code::InvalidRequest.error("`method` must be a string")),
        }
    }

    pub fn params<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        serde_json::from_str(self.object.json("params").unwrap_or("{}"))
            .map_err(|error| Code::InvalidParams.error(format!("`params`: {error}")))
    }
}

impl Responder {
    pub fn new(id: Option<Value>, reply: Reply) -> Self {
        Self { id, reply }
    }

    /// Answers another request, as part of answering this one.
    pub fn for_other(&self, id: Value) -> Self {
        Self::new(Some(id), self.reply.clone())
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        // A notification only reports progress. The answer repeats it, or reports this error.
        let _ = self.send(None, Body::Notification { method, params });
    }

    pub fn answer(&self, result: Result<impl Serialize, Error>) {
        let Some(id) = &self.id else { return };
        let sent = result.and_then(|result| {
            self.send(Some(id), Body::Success { result })
                .map_err(|error| Code::Internal.error(format!("cannot encode the result: {error}")))
        });
        if let Err(error) = sent {
            // An error holds only JSON values, so it can always be encoded.
            let body: Body<'_, ()> = Body::Failure { error };
            let _ = self.send(Some(id), body);
        }
    }

    pub fn fail(&self, error: Error) {
        self.answer(Err::<(), _>(error));
    }

    fn send(&self, id: Option<&Value>, body: Body<'_, impl Serialize>) -> serde_json::Result<()> {
        let jsonrpc = "2.0";
        self.reply.send(&Message { jsonrpc, id, body })
    }
}
