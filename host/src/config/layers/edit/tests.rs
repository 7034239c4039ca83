use std::fs;

use serde_json::json;

use super::*;

const EVENT: EventKind = EventKind::Stop;

/// Two handlers in one group, in each way that a file can say so.
const LAYOUTS: [(&str, &str); 7] = [
    (
        "config.toml",
        "# one\n[[hooks.Stop]] # two\n\n[[hooks.Stop.hooks]]\npack = 'a' # three\n\
         [hooks.Stop.hooks.settings]\nx = [\n1]\n\n# four\n[[hooks.Stop.hooks]]\npack = 'b'",
    ),
    (
        "config.toml",
        "[[hooks.Stop]]\r\n[[hooks.Stop.hooks]]\r\n  settings.x = [1]\r\n  pack = 'a'\r\n\
         settings.y.z = 'é'\r\n[[hooks.Stop.hooks]]\r\npack = 'b'\r\n[other]\r\nk = 1 # one\r\n",
    ),
    (
        "config.toml",
        "[[hooks.Stop]]\nhooks = [\n  # one\n  { pack = 'a' }, # two\n  { pack = 'b' },\n]\n",
    ),
    (
        "config.toml",
        "[hooks]\nStop = [{ hooks = [{ pack = 'a' } # one\n, { pack = 'b' }] }] # two\n",
    ),
    (
        "config.toml",
        "hooks = { Stop = [{ hooks = [{ pack = 'a' }, { pack = 'b' }] }] }",
    ),
    (
        "config.toml",
        "hooks.Stop = [{hooks=[{pack='a',settings={x=1}},{pack='b'}]}]\n",
    ),
    (
        "hooks.json",
        "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"pack\": \"a\"}, {\"pack\": \"b\"}]}]}\r\n}",
    ),
];

/// A group with such a comment between its brackets stays, even when it is empty.
const COMMENTED: [&str; 2] = ["} # one", "[\n  # one"];

fn place(handler: usize) -> HandlerPosition {
    HandlerPosition {
        event: EVENT,
        group: 0,
        handler,
    }
}

fn entry() -> HandlerTable {
    let entry = json!({"pack": "c", "settings": {"a b": ["x\ny \"'\\", 1.5, -2, true]}});
    entry.as_object().unwrap().clone()
}

/// Checks that `edit` changes what each layout says exactly as `expect` does, and loses no comment.
fn check(edit: impl Fn(&mut LayerFile), expect: impl Fn(&mut Value)) {
    for (name, text) in LAYOUTS {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join(name), text).unwrap();
        let mut file = LayerFile::open(&dir.path().join(name)).unwrap();
        let mut wanted = file.0.get("").unwrap().clone();
        expect(&mut wanted["hooks"]);
        edit(&mut file);
        let mut actual = file.0.get("").unwrap().clone();
        let edited = String::from_utf8(file.0.bytes()).unwrap();
        for data in [&mut wanted, &mut actual] {
            let is_empty = |groups: &Value| {
                *groups == json!([])
                    || COMMENTED.iter().any(|it| text.contains(it))
                        && *groups == json!([{"hooks": []}])
            };
            if let Some(events) = data["hooks"].as_object_mut() {
                events.retain(|_, groups| !is_empty(groups));
            }
        }
        let events = |data: &Value| data["hooks"].as_object().cloned().unwrap_or_default();
        assert_eq!(events(&actual), events(&wanted), "{}", edited);
        assert_eq!(actual["other"], wanted["other"]);
        assert_eq!(edited.matches('#').count(), text.matches('#').count());
        if text.contains('\r') {
            assert!(!edited.replace("\r\n", "").contains('\n'), "{}", edited);
        }
    }
}

#[test]
fn a_group_is_appended_in_every_layout() {
    for event in [EVENT, EventKind::PreToolUse] {
        check(
            |file| file.append(event, Some("a|b"), &entry()).unwrap(),
            |events| {
                let mut groups = events[event.name()].as_array().cloned().unwrap_or_default();
                groups.push(json!({"matcher": "a|b", "hooks": [entry()]}));
                events[event.name()] = groups.into();
            },
        );
    }
}

#[test]
fn a_key_is_set_in_every_layout() {
    for (handler, key) in [(0, "pack"), (0, "settings"), (1, "settings")] {
        check(
            |file| file.set(place(handler), key, &entry()[key]).unwrap(),
            |events| events["Stop"][0]["hooks"][handler][key] = entry()[key].clone(),
        );
    }
}

#[test]
fn a_handler_is_removed_in_every_layout() {
    for handler in [0, 1] {
        check(
            |file| file.remove(place(handler)).unwrap(),
            |events| {
                let handlers = events["Stop"][0]["hooks"].as_array_mut();
                handlers.unwrap().remove(handler);
            },
        );
    }
}

#[test]
fn the_last_handler_takes_its_group_with_it() {
    check(
        |file| (0..2).for_each(|_| file.remove(place(0)).unwrap()),
        |events| events["Stop"] = json!([]),
    );
}
