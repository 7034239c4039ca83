//! The calls that only hookbox itself makes. `tests/sandbox/` has the hostile guests.

use super::*;

#[tokio::test]
async fn the_packs_are_as_their_record_describes_them() {
    assert_eq!(Code::Packs.digest(), Digest::of(packs::COMPONENT));
    let sandbox = Sandbox::new(None, Usage::Resident);
    assert!(!sandbox.is_compiled(&Code::Packs));
    let guest = sandbox.load(&Code::Packs).await.unwrap();
    assert!(sandbox.is_compiled(&Code::Packs));

    let recorded = packs::descriptions();
    assert_eq!(
        guest.describe().await.unwrap(),
        Contents::Policies(recorded.to_vec())
    );
    for pack in recorded {
        guest.check(Some(&pack.name), "{}").await.unwrap();
    }
    let objection = guest.check(Some("absent"), "{}").await.unwrap_err();
    assert!(
        objection
            .to_string()
            .contains("no policy is named `absent`")
    );
}
