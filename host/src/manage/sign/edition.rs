//! Choosing a new signature's id and time, so that every clone takes it for the successor of the last.

use std::time::Duration;

use anyhow::{Context as _, bail};

use crate::signature::{Signature, Time};
use crate::trust::Edition;

/// Clocks that differ by less than this are not worth a warning.
const TOLERATED_SKEW: Duration = Duration::from_secs(5 * 60);

pub(super) fn first() -> Edition {
    Edition {
        id: uuid::Uuid::new_v4().to_string(),
        time: Time::now(),
    }
}

/// The edition after the one in the layer's `file`, and after the one that this clone remembers.
/// What the clone remembers comes first, because an agent can replace the file.
pub(super) fn next(
    file: Option<Result<Signature, String>>,
    remembered: Option<Edition>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Edition> {
    let in_file = file.map(|signature| {
        let signature = signature?;
        signature.verify()?;
        Ok::<_, String>(Edition {
            id: signature.statement.id,
            time: signature.statement.time,
        })
    });
    let last = match (in_file, remembered) {
        (None, None) => return Ok(first()),
        (Some(Err(cause)), None) => bail!(
            "the layer's id is in its last signature, which cannot be used, because {cause}: \
             restore that file (after a merge, take the later side), or start anew with --new-id"
        ),
        (Some(Ok(last)), None) | (None | Some(Err(_)), Some(last)) => last,
        (Some(Ok(in_file)), Some(remembered)) if in_file.id != remembered.id => {
            warnings.push(
                "the signature that was here had another id than this clone knows, as if it came \
                 from another repository, so the new one has this clone's id"
                    .into(),
            );
            remembered
        }
        (Some(Ok(in_file)), Some(remembered)) => Edition {
            time: in_file.time.max(remembered.time),
            ..remembered
        },
    };

    let now = Time::now();
    let just_after = last.time.plus(Duration::from_millis(1));
    let just_after =
        just_after.context("no time can follow the last signature's: start anew with --new-id")?;
    if now.plus(TOLERATED_SKEW).is_some_and(|it| it < last.time) {
        warnings.push(format!(
            "the last signature is dated {}, and this machine's clock says {now}, so the new one \
             is dated just after the last: check the clock",
            last.time
        ));
    }
    Ok(Edition {
        id: last.id,
        time: now.max(just_after),
    })
}
