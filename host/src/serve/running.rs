//! The requests that run in tasks of their own, and can be cancelled.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt as _;
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::rpc::{Code, Error, Responder};

/// The token that cancels each request, by the request's id.
#[derive(Clone, Default)]
pub(super) struct RunningRequests(Arc<Mutex<HashMap<Value, CancellationToken>>>);

pub(super) fn cancelled() -> Error {
    Code::Cancelled.error("the request was cancelled")
}

impl RunningRequests {
    pub fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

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
                None => Err(cancelled()),
            };
            if let Some(id) = &responder.id {
                running.lock().remove(id);
            }
            responder.answer(result);
        });
    }

    /// Says whether the request was running.
    pub fn cancel(&self, id: &Value) -> bool {
        let token = self.lock().get(id).cloned();
        token.inspect(CancellationToken::cancel).is_some()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Value, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
