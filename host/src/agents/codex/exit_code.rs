//! Codex sends no exit code, but has written it to its transcript by the time of `PostToolUse`.
//!
//! The transcript is no stable interface. Whatever cannot be read there leaves the code unknown.

use std::fs::File;
use std::io::{Read as _, Seek as _, SeekFrom};
use std::path::Path;

use serde::Deserialize;

use super::Codex;
use crate::facts::ExitCodes;
use crate::files::MIB;
use crate::platform;
use crate::protocol::{Event, EventKind, tools};

/// How much of the transcript's end is searched, in turn. The line is among the last, but it holds
/// the command's output, and so do those of the calls that ran beside it.
const TAIL_BYTES: [usize; 3] = [64 * 1024, MIB, 16 * MIB];

#[derive(Deserialize)]
struct Line {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    item: Item,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    exit_code: Option<i32>,
}

impl ExitCodes for Codex {
    fn exit_code_in_event(&self, _event: &Event) -> Option<i32> {
        None
    }

    fn uses_transcript(&self) -> bool {
        true
    }

    fn exit_code_in_transcript(&self, event: &Event) -> Option<i32> {
        let tool = tools::kind(&event.text("tool_name")?);
        if event.kind() != Some(EventKind::PostToolUse) || tool != Some(tools::ToolKind::Shell) {
            return None;
        }
        let call_id = event.text("tool_use_id")?;
        let path = event.text("transcript_path")?;
        let file = platform::open_without_waiting(Path::new(&*path)).ok()?;
        let size = file.metadata().ok().filter(|it| it.is_file())?.len();
        for length in TAIL_BYTES {
            let start = size.saturating_sub(length as u64);
            let tail = read_between(&file, start, size)?;
            if let Some(item) = completed_item(&String::from_utf8_lossy(&tail), &call_id) {
                return item.exit_code;
            }
            if start == 0 {
                break;
            }
        }
        None
    }
}

fn read_between(mut file: &File, start: u64, end: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(end - start).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn completed_item(tail: &str, call_id: &str) -> Option<Item> {
    tail.lines()
        .rev()
        .filter(|line| line.contains(call_id))
        .filter_map(|line| serde_json::from_str(line).ok())
        .map(|Line { payload }| payload)
        .find(|payload| payload.kind == "item_completed" && payload.item.id == call_id)
        .map(|payload| payload.item)
}
