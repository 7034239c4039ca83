//! AX Code's `.ax-code/hooks.json`.

use std::env;
use std::time::Duration;

/// How long AX Code lets an entry run.
pub(crate) fn timeout() -> Duration {
    let millis = env::var("AX_CODE_HOOK_TIMEOUT_MS").ok();
    let millis = millis.and_then(|text| text.trim().parse::<f64>().ok());
    let usable = millis.filter(|millis| *millis > 0.0 && *millis < f64::from(1_u32 << 31));
    Duration::from_secs_f64(usable.unwrap_or(30_000.0) / 1e3)
}
