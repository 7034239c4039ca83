use std::fs;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::*;

const SLOT: Slot<'_> = Slot::Policy("../a policy");
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

fn store(state: &Path, session: &str) -> SessionStore {
    SessionStore::new(Some(state), Agent::Codex, session, Path::new("/repo"))
}

fn path_of(store: &SessionStore) -> PathBuf {
    store.dir.as_ref().unwrap().join(SLOT.file_name())
}

async fn save(store: &SessionStore, value: Value) {
    let mut locked = store.lock(SLOT, LOCK_TIMEOUT).await.unwrap();
    locked.save(&value).unwrap();
}

async fn read(store: &SessionStore) -> Result<(Value, u64), StoreError> {
    let locked = store.lock(SLOT, LOCK_TIMEOUT).await?;
    Ok((locked.get()?, locked.sequence()))
}

#[tokio::test]
async fn each_agent_session_and_project_has_its_own_value_inside_the_state_directory() {
    let dir = tempfile::tempdir().unwrap();
    let state = Some(dir.path());
    let id = "../../../outside";
    save(&store(dir.path(), id), json!("kept")).await;
    let sessions = path_of(&store(dir.path(), id));
    assert_eq!(sessions.ancestors().nth(3), state);
    let kept = read(&store(dir.path(), id)).await.unwrap();
    assert_eq!(kept, (json!("kept"), 1));
    for other in [
        store(dir.path(), "another"),
        SessionStore::new(state, Agent::AxCode, id, Path::new("/repo")),
        SessionStore::new(state, Agent::Codex, id, Path::new("/other")),
    ] {
        assert!(
            other
                .lock_existing(SLOT, LOCK_TIMEOUT)
                .await
                .unwrap()
                .is_none()
        );
        assert!(!other.dir.unwrap().exists());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_user_can_read_it() {
    use std::os::unix::fs::MetadataExt as _;
    let dir = tempfile::tempdir().unwrap();
    let store = store(dir.path(), "s");
    save(&store, json!(1)).await;
    for path in path_of(&store).ancestors().take(3) {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[tokio::test]
async fn a_torn_tail_is_cut_off() {
    let dir = tempfile::tempdir().unwrap();
    let store = store(dir.path(), "s");
    save(&store, json!("first")).await;
    let line = fs::read_to_string(path_of(&store)).unwrap();
    let torn = format!(r#"{{"version":1,"sequence":2,"value":"{}"#, "x".repeat(99));
    for (text, before) in [
        (line + &torn, (json!("first"), 1)),
        (torn, (json!(null), 0)),
    ] {
        fs::write(path_of(&store), text).unwrap();
        assert_eq!(read(&store).await.unwrap(), before);
        save(&store, json!("next")).await;
        assert_eq!(read(&store).await.unwrap(), (json!("next"), before.1 + 1));
        assert!(fs::read(path_of(&store)).unwrap().ends_with(b"\"next\"}\n"));
    }
}

#[tokio::test]
async fn damage_a_newer_format_and_a_held_lock_say_what_to_do() {
    let dir = tempfile::tempdir().unwrap();
    let store = store(dir.path(), "s");
    let held = store.lock(SLOT, LOCK_TIMEOUT).await.unwrap();
    let error = store.lock(SLOT, Duration::ZERO).await.unwrap_err();
    assert!(error.to_string().contains("try again"), "{error}");
    drop(held);
    for (text, advice) in [
        ("{\"version\":1}\n", "delete that file"),
        ("garbage", "delete that file"),
        ("\n", "delete that file"),
        ("{\"version\":2}\n", "upgrade hookbox"),
    ] {
        fs::write(path_of(&store), text).unwrap();
        let error = read(&store).await.unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn parallel_writers_lose_no_update_while_the_file_is_compacted() {
    let dir = tempfile::tempdir().unwrap();
    let store = store(dir.path(), "s");
    let runtime = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.enable_time().build().unwrap()
    };
    let count_up = || async {
        for _ in 0..50 {
            let mut locked = store.lock(SLOT, LOCK_TIMEOUT).await.unwrap();
            let (count, _): (u64, String) = locked.get().unwrap();
            locked.save(&(count + 1, "x".repeat(1000))).unwrap();
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| runtime().block_on(count_up()));
        }
    });
    let (value, sequence) = runtime().block_on(read(&store)).unwrap();
    assert_eq!((&value[0], sequence), (&json!(200), 200));
    assert!(fs::metadata(path_of(&store)).unwrap().len() <= 64 * 1024);
}

#[test]
fn a_topic_is_first_mentioned_once_in_a_session_that_has_an_id() {
    let dir = tempfile::tempdir().unwrap();
    let is_first = |session, topic| store(dir.path(), session).is_first_mention(topic);
    assert!(is_first("a", "x") && !is_first("a", "x"));
    assert!(is_first("a", "y") && is_first("b", "x"));
    assert!(is_first("", "x") && is_first("", "x"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_session_removes_those_that_nobody_has_used_for_a_month() {
    let dir = tempfile::tempdir().unwrap();
    let long_ago = SystemTime::now() - Duration::from_secs(40 * 24 * 60 * 60);
    let age = |path: &Path| File::open(path).unwrap().set_modified(long_ago).unwrap();
    let (unused, still_read) = (store(dir.path(), "a"), store(dir.path(), "b"));
    for store in [&unused, &still_read] {
        save(store, json!(1)).await;
        path_of(store).ancestors().take(2).for_each(age);
    }
    age(&dir.path().join("sessions/last-cleanup"));
    read(&still_read).await.unwrap();
    save(&store(dir.path(), "new"), json!(1)).await;
    assert!(!unused.dir.unwrap().exists());
    assert!(path_of(&still_read).exists());
}
