//! The address of an archive or a folder that is fetched over HTTP, from a bucket or from this machine.

use super::secret_url::SecretUrl;
use super::url_query::UrlQuery;

/// `archive` and `checksum` are instructions to the engine, and no server may see them. It has no `Debug`, as its
/// parts may hold secrets.
pub struct FileAddress {
    /// All that precedes the query.
    pub location: String,
    /// The format, or `false`, where the file's name is not to decide.
    pub archive: Option<String>,
    /// As written: a digest, or `file:` and the address of a list of them.
    pub checksum: Option<String>,
    /// The other parameters.
    query: UrlQuery,
}

impl FileAddress {
    pub fn parse(address: &SecretUrl) -> Self {
        let (location, mut query) = UrlQuery::split(address.expose());
        Self {
            location: location.to_owned(),
            archive: query.take("archive"),
            checksum: query.take("checksum"),
            query,
        }
    }

    /// The location without its fragment. It ends in the file's name.
    pub fn path(&self) -> &str {
        self.location.split('#').next().unwrap_or_default()
    }

    /// What is requested.
    pub fn url(&self) -> SecretUrl {
        SecretUrl::new(self.query.attach(&self.location))
    }

    /// What is requested of a server that is to name the real source.
    pub fn indirection_url(&self) -> SecretUrl {
        let mut query = self.query.clone();
        query.add("terraform-get", "1");
        SecretUrl::new(query.attach(&self.location))
    }

    /// Whether the address itself holds the digest. A list of digests may change.
    pub fn has_own_checksum(&self) -> bool {
        self.checksum
            .as_ref()
            .is_some_and(|written| !written.starts_with("file:"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> FileAddress {
        FileAddress::parse(&SecretUrl::new(text))
    }

    #[test]
    fn the_engines_own_parameters_reach_no_server() {
        let address = parse("https://h.test/m?v=1&archive=zip&checksum=md5:00");
        assert_eq!(address.archive.as_deref(), Some("zip"));
        assert_eq!(address.url().expose(), "https://h.test/m?v=1");
        assert_eq!(
            address.indirection_url().expose(),
            "https://h.test/m?terraform-get=1&v=1"
        );
    }

    #[test]
    fn only_a_checksum_in_the_address_fixes_its_content() {
        assert!(parse("https://h.test/m.zip?checksum=md5:00").has_own_checksum());
        assert!(
            !parse("https://h.test/m.zip?checksum=file:https://h.test/sums").has_own_checksum()
        );
        assert!(!parse("https://h.test/m.zip").has_own_checksum());
    }
}
