//! Where in a registry a component is.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

/// `oci://REGISTRY/REPOSITORY[:TAG][@DIGEST]`.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    text: String,
    image: oci_client::Reference,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a reference such as oci://registry.example.com/team/policy:1.0: {1}")]
pub(crate) struct InvalidReference(String, String);

impl Reference {
    pub const SCHEME: &str = "oci://";

    /// Whether both name the same repository, whatever their tags and digests.
    pub fn same_repository(&self, other: &Self) -> bool {
        self.registry() == other.registry() && self.image.repository() == other.image.repository()
    }

    pub(super) fn registry(&self) -> &str {
        self.image.registry()
    }

    pub(super) fn image(&self) -> &oci_client::Reference {
        &self.image
    }

    pub(super) fn is_loopback(&self) -> bool {
        let url = Url::parse(&format!("https://{}", self.registry()));
        url.is_ok_and(|url| match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        })
    }
}

impl FromStr for Reference {
    type Err = InvalidReference;

    /// The scheme is optional.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let invalid = |cause: String| InvalidReference(text.into(), cause);
        let bare = text.strip_prefix(Self::SCHEME).unwrap_or(text);
        let image = bare
            .parse::<oci_client::Reference>()
            .map_err(|it| invalid(it.to_string()))?;
        // Docker would take `team/policy` to Docker Hub, where anybody may own that name.
        let named = bare.split_once('/').map(|(registry, _)| registry);
        if !named.is_some_and(|name| name == "localhost" || name.contains(['.', ':'])) {
            return Err(invalid("it names no registry".into()));
        }
        let text = format!("{}{bare}", Self::SCHEME);
        Ok(Self { text, image })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Reference {
        text.parse().unwrap()
    }

    #[test]
    fn only_this_machine_is_loopback() {
        for host in ["localhost", "localhost:5000", "127.0.0.1:5000", "127.8.8.8"] {
            assert!(parse(&format!("oci://{host}/a")).is_loopback(), "{host}");
        }
        for host in ["localhost.example", "127.0.0.1.example", "192.0.2.1:5000"] {
            assert!(!parse(&format!("oci://{host}/a")).is_loopback(), "{host}");
        }
    }

    #[test]
    fn a_reference_names_its_registry() {
        for text in ["oci://team/policy", "policy.wasm", "oci://", "a.example/UP"] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
        assert_eq!(parse("a.example/b:1").to_string(), "oci://a.example/b:1");
        assert!(parse("a.example/b:1").same_repository(&parse("oci://a.example/b:2")));
        assert!(!parse("a.example/b:1").same_repository(&parse("a.example/c:1")));
    }
}
