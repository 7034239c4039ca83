//! The time of a signing, which puts a layer's signatures in order.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// The end of the year 9999, after which RFC 3339 has no way to write a time.
const MAX_MILLIS: u64 = 253_402_300_799_999;

/// Milliseconds since 1970, written as RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Time(u64);

impl Time {
    #[cfg(feature = "cli")]
    pub fn now() -> Self {
        Self::from(SystemTime::now())
    }

    /// `None` if that could not be written.
    #[cfg(feature = "cli")]
    pub fn plus(self, period: Duration) -> Option<Self> {
        let millis = self.0.checked_add(period.as_millis().try_into().ok()?)?;
        (millis <= MAX_MILLIS).then_some(Self(millis))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
        let millis = since_1970.unwrap_or_default().as_millis();
        Self(u64::try_from(millis).unwrap_or(u64::MAX).min(MAX_MILLIS))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = SystemTime::UNIX_EPOCH + Duration::from_millis(self.0);
        write!(f, "{}", humantime::format_rfc3339_millis(time))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

impl TryFrom<String> for Time {
    type Error = humantime::TimestampError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        humantime::parse_rfc3339(&text).map(Self::from)
    }
}
