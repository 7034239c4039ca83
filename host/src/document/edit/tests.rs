use super::*;

fn open(name: &str, text: &str) -> EditableFile {
    EditableFile::from_bytes(Path::new(name), Some(text.into()), Syntax::Standard).unwrap()
}

fn group() -> Value {
    json!({"matcher": "a|b", "hooks": [{"command": "x # \"y\"\nz", "args": ["-a", 1.5]}]})
}

/// Whether `part` can be made from `whole` by deleting bytes.
fn is_subsequence(part: &[u8], whole: &[u8]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|byte| whole.any(|other| other == byte))
}

const TOML_FILES: &[&str] = &[
    "",
    "# only a comment",
    "a = 1\r\nb = 2\n\r\n\n",
    "\u{feff}a = 'é'\r\n[features]\nother = true # why\r\n# the end",
    "features.other = true\nhooks.Stop = [{ a = 1 }]\nz = 1\n",
    "features = { other = true }\nhooks = { Stop = [{ a = 1 }] }",
    "features = { nested.x = 1 }\n",
    "[hooks]\nStop = [\r\n  { a = 1 }, # mine\n]\n",
    "[[hooks.Stop]] # one\r\n[[hooks.Stop.hooks]]\na = [\r\n\n1]\n\n[other]\r\nk = 1\n",
];

const JSON_FILES: &[&str] = &[
    "{}",
    "{\"a\":1.50}",
    "\u{feff}{\r\n\t\"a\": \"\\u00e9\",\n\t\"b\" : [ 1,2 ]\r\n}\n",
    "\n{\n    \"hooks\": {\r\n        \"Stop\": [\n            {\"a\": 1}\r\n        ]\n    }\n}",
    "{ \"hooks\": { \"Stop\": [ {\"a\": 1} ] }, \"features\": {\"other\": true} }\r\n",
];

#[test]
fn adding_only_inserts_and_removing_gives_back_every_byte() {
    let toml = TOML_FILES.iter().map(|text| ("a.toml", text));
    for (name, text) in toml.chain(JSON_FILES.iter().map(|text| ("a.json", text))) {
        let mut file = open(name, text);
        let stop = format!("/hooks/Stop/{}", file.list("/hooks/Stop").len());
        let edits = [
            ("/features/hooks", json!(true)),
            (stop.as_str(), group()),
            ("/hooks/PreToolUse/0", group()),
        ];
        for (pointer, value) in &edits {
            file.set(pointer, value)
                .unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!(file.get(pointer), Some(value));
            assert!(
                is_subsequence(text.as_bytes(), &file.bytes()),
                "{}",
                file.text
            );
        }
        for (pointer, _) in edits.iter().rev() {
            file.remove(pointer)
                .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        }
        assert_eq!(String::from_utf8(file.bytes()).unwrap(), *text);
    }
}

#[test]
fn new_json_follows_the_indentation_and_line_ends_around_it() {
    let mut file = open("a.json", "{\n\t\"a\": 1\r\n}\n");
    file.set("/b/0", &json!({"c": ["d", "e"]})).unwrap();
    assert_eq!(
        file.text,
        "{\n\t\"a\": 1,\r\n\t\"b\": [\r\n\t\t{\r\n\t\t\t\"c\": [\"d\", \"e\"]\r\n\t\t}\r\n\t]\r\n}\n"
    );
}

#[test]
fn a_table_that_has_only_subtables_gets_a_header() {
    let mut file = open("a.toml", "[a.b]\nx = 1\n");
    file.set("/a/y", &json!(true)).unwrap();
    assert_eq!(file.text, "[a.b]\nx = 1\n\n[a]\ny = true\n");
}

#[test]
fn only_the_part_that_differs_is_rewritten() {
    let mut file = open("a.toml", "[t]\ns = { a='x',  'b/c' = 1, old = 2 } # why\n");
    file.set("/t/s", &json!({"a": "x", "b/c": 3, "7": true}))
        .unwrap();
    assert_eq!(
        file.text,
        "[t]\ns = { a='x',  'b/c' = 3, 7 = true } # why\n"
    );
}

#[test]
fn a_list_of_tables_can_be_emptied_and_filled_in_place() {
    let mut file = open(
        "a.toml",
        "[[g]]\n[[g.hooks]]\na = 1\n\n[[g]]\nmine = true\n",
    );
    file.set("/g/0", &json!({"note": "x", "hooks": []}))
        .unwrap();
    assert_eq!(
        file.text,
        "[[g]]\nnote = \"x\"\nhooks = []\n\n[[g]]\nmine = true\n"
    );
    file.set("/g/0", &json!({"hooks": [{"a": 2}]})).unwrap();
    assert_eq!(
        file.text,
        "[[g]]\nhooks = [{ a = 2 }]\n\n[[g]]\nmine = true\n"
    );
}

#[test]
fn an_empty_list_stays_if_it_holds_a_comment() {
    let mut file = open("a.toml", "a = [\n  # mine\n  '#',\n]\nb = ['#']\n");
    assert!(!file.encloses_comment("/b"));
    file.remove("/a/0").unwrap();
    file.remove("/b/0").unwrap();
    assert_eq!(file.text, "a = [\n  # mine\n]\n");
}

#[test]
fn an_edit_that_would_change_something_else_is_refused() {
    // Removing the second key would bring the first into force.
    let text = r#"{"a": 1, "a": 2}"#;
    let mut file = open("a.json", text);
    assert!(file.remove("/a").is_err());
    assert_eq!(file.text, text);

    let mut file = open("a.toml", "a = 1\n");
    assert!(file.set("/b", &Value::Null).is_err());
    assert!(!file.is_edited());
}

#[test]
fn each_encoding_is_kept() {
    for encoding in [
        Encoding::Utf8,
        Encoding::Utf8WithBom,
        Encoding::Utf16,
        Encoding::Utf16BigEndian,
    ] {
        let bytes = encoding.encode("a = 'é'\n");
        let mut file =
            EditableFile::from_bytes(Path::new("a.toml"), Some(bytes), Syntax::Standard).unwrap();
        file.set("/b", &json!(1)).unwrap();
        assert_eq!(file.bytes(), encoding.encode("a = 'é'\nb = 1\n"));
    }
}

#[test]
fn saving_does_not_overwrite_someone_elses_change() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.toml");
    let mut file = EditableFile::read(&path).unwrap();
    file.set("/ours", &json!(1)).unwrap();
    fs::write(&path, "theirs = 1\n").unwrap();
    assert_eq!(file.save().unwrap_err().kind(), ConfigErrorKind::Unwritable);
    assert_eq!(fs::read_to_string(&path).unwrap(), "theirs = 1\n");
}

#[cfg(unix)]
#[test]
fn undoing_the_creation_of_a_linked_file_keeps_the_link() {
    let dir = tempfile::tempdir().unwrap();
    let (link, target) = (dir.path().join("a.toml"), dir.path().join("b.toml"));
    std::os::unix::fs::symlink(&target, &link).unwrap();
    let mut file = EditableFile::read(&link).unwrap();
    file.set("/ours", &json!(1)).unwrap();
    file.save().unwrap();
    file.restore().unwrap();
    assert!(link.is_symlink() && !target.exists());
}

#[test]
fn removing_a_json_member_leaves_its_neighbours_on_their_lines() {
    let text = "{\"a\": 1,\r\n  \"b\": 2, \"c\": 3,\n  \"d\": 4\n}";
    for (pointer, expected) in [
        ("/a", "{\r\n  \"b\": 2, \"c\": 3,\n  \"d\": 4\n}"),
        ("/b", "{\"a\": 1,\r\n  \"c\": 3,\n  \"d\": 4\n}"),
        ("/c", "{\"a\": 1,\r\n  \"b\": 2,\n  \"d\": 4\n}"),
        ("/d", "{\"a\": 1,\r\n  \"b\": 2, \"c\": 3\n}"),
    ] {
        let mut file = open("a.json", text);
        file.remove(pointer).unwrap();
        assert_eq!(file.text, expected);
    }
}

#[test]
fn reformatting_adds_nothing_but_a_comment_or_a_value_does() {
    let original = b"a='x y' # why\r\nhooks = {}\n";
    assert!(open("a.toml", "a = 'x y' # why\n").adds_nothing_to(original));
    for text in [
        "a = 'x y' # why not\n",
        "a = 'xy' # why\n",
        "a = 'x y' # why\nb = []\n",
    ] {
        assert!(!open("a.toml", text).adds_nothing_to(original), "{text}");
    }
}
