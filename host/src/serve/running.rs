//! The requests that run in tasks of their own, and `v1/cancel`.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt as _;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::rpc::{Code, Error, Request, Responder};

/// The token that cancels each request, by the request's id.
#[derive(Clone, Default)]
pub(super) struct RunningRequests(Arc<Mutex<HashMap<Value, CancellationToken>>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelParams {
    id: Value,
}

impl RunningRequests {
    pub fn contains(&self, id: &Value) -> bool {
        self.lock().contains_key(id)
    }

    /// Calls `begin`, and runs the future that it returns in a new task. The request is answered
    /// with that future's output, unless it is cancelled first.
    pub fn spawn<F>(
        &self,
        responder: Responder,
        begin: impl FnOnce(Arc<Responder>) -> Result<F, Error>,
    ) where
        F: Future<Output: Serialize + Send> + Send + 'static,
    {
        let responder = Arc::new(responder);
        let work = match begin(responder.clone()) {
            Ok(work) => AssertUnwindSafe(work).catch_unwind(),
            Err(error) => return responder.fail(error),
        };
        let token = CancellationToken::new();
        if let Some(id) = &responder.id {
            self.lock().insert(id.clone(), token.clone());
        }
        let running = self.clone();
        tokio::spawn(async move {
            let result = match token.run_until_cancelled(work).await {
                Some(Ok(result)) => Ok(result),
                Some(Err(_)) => Err(Code::Internal.error("hookbox panicked: see its stderr")),
                None => Err(Code::Cancelled.error("the request was cancelled")),
            };
            if let Some(id) = &responder.id {
                running.lock().remove(id);
            }
            responder.answer(result);
        });
    }

    pub fn cancel(&self, request: &Request) -> Result<Value, Error> {
        let CancelParams { id } = request.params()?;
        let token = self.lock().get(&id).cloned();
        if let Some(token) = &token {
            token.cancel();
        }
        Ok(json!({"cancelled": token.is_some()}))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Value, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
