//! Whether a call keeps what is installed or is resolved anew, by Terraform's rules.

use super::call::Wanted;
use super::error::ModuleError;
use crate::format::manifest::ModuleRecord;

/// Which of the manifest's records still count for the calls of a module.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trust {
    All,
    /// The module was upgraded by name. It may have moved within its package, and its local calls move with it.
    RemoteOnly,
    None,
}

#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    /// The manifest's record under the call's key.
    pub record: Option<&'a ModuleRecord>,
    /// Whether the record's folder is there.
    pub has_folder: bool,
    pub trust: Trust,
    pub is_named_for_upgrade: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Decision<'a> {
    Keep(&'a ModuleRecord),
    /// With what then counts for the module's own calls.
    Resolve(Trust),
}

pub(super) fn decide<'a>(
    wanted: &Wanted,
    situation: Situation<'a>,
) -> Result<Decision<'a>, ModuleError> {
    let record = situation
        .record
        .filter(|record| situation.trust != Trust::None && wanted.is_met_by(record));
    let Some(record) = record else {
        return Ok(Decision::Resolve(Trust::None));
    };
    if situation.is_named_for_upgrade || (situation.trust == Trust::RemoteOnly && wanted.is_local())
    {
        return Ok(Decision::Resolve(Trust::RemoteOnly));
    }
    if !situation.has_folder {
        return Ok(Decision::Resolve(Trust::All));
    }
    if record.version.is_none() && wanted.constraints.is_some() {
        return Err(ModuleError::VersionUnrecorded);
    }
    Ok(Decision::Keep(record))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::engine::Flavor;
    use crate::model::module_version::ModuleVersion;
    use crate::model::secret_url::SecretUrl;
    use crate::plan::modules::call::Written;

    const NET: &str = "acme/net/aws";

    fn call(source: &str, version: Option<&str>) -> Wanted {
        let written = Written {
            source: SecretUrl::new(source),
            version: version.map(str::to_owned),
        };
        Wanted::parse("net".to_owned(), &written, Flavor::Terraform.dialect()).unwrap()
    }

    fn record(source: &str, version: Option<&str>) -> ModuleRecord {
        let source = call(source, None).source.normal_form();
        ModuleRecord {
            source,
            version: version.and_then(ModuleVersion::parse),
            dir: "net".to_owned(),
        }
    }

    fn installed(record: &ModuleRecord) -> Situation<'_> {
        Situation {
            record: Some(record),
            has_folder: true,
            trust: Trust::All,
            is_named_for_upgrade: false,
        }
    }

    #[test]
    fn a_record_is_kept_while_its_source_and_version_fit() {
        let record = record(NET, Some("1.2.0"));
        let decided = |source, version| decide(&call(source, version), installed(&record)).unwrap();
        assert_eq!(decided(NET, None), Decision::Keep(&record));
        assert_eq!(decided(NET, Some("~> 1.0")), Decision::Keep(&record));
        assert_eq!(decided(NET, Some("~> 2.0")), Decision::Resolve(Trust::None));
        assert_eq!(
            decided("acme/net/aws//sub", None),
            Decision::Resolve(Trust::None)
        );
    }

    #[test]
    fn a_missing_folder_costs_no_module_below_it() {
        let record = record(NET, Some("1.2.0"));
        let situation = Situation {
            has_folder: false,
            ..installed(&record)
        };
        assert_eq!(
            decide(&call(NET, None), situation).unwrap(),
            Decision::Resolve(Trust::All)
        );
    }

    #[test]
    fn an_upgrade_by_name_moves_local_calls_and_no_other_package() {
        let remote = record(NET, Some("1.2.0"));
        let named = Situation {
            is_named_for_upgrade: true,
            ..installed(&remote)
        };
        assert_eq!(
            decide(&call(NET, None), named).unwrap(),
            Decision::Resolve(Trust::RemoteOnly)
        );

        let local = record("./sub", None);
        let below = |record| Situation {
            trust: Trust::RemoteOnly,
            ..installed(record)
        };
        assert_eq!(
            decide(&call("./sub", None), below(&local)).unwrap(),
            Decision::Resolve(Trust::RemoteOnly)
        );
        assert_eq!(
            decide(&call(NET, None), below(&remote)).unwrap(),
            Decision::Keep(&remote)
        );
    }

    #[test]
    fn a_record_without_a_version_cannot_meet_constraints() {
        let record = record(NET, None);
        assert!(matches!(
            decide(&call(NET, Some("1.0.0")), installed(&record)),
            Err(ModuleError::VersionUnrecorded)
        ));
        assert_eq!(
            decide(&call(NET, None), installed(&record)).unwrap(),
            Decision::Keep(&record)
        );
    }

    #[test]
    fn an_upgrade_names_a_package_whatever_its_ref() {
        let dialect = Flavor::Terraform.dialect();
        let wanted = call("git::https://git.test/acme/net.git//sub?ref=v1", None);
        assert!(wanted.is_named_by("git::https://git.test/acme/net", dialect));
        assert!(!wanted.is_named_by("git::https://git.test/acme/network", dialect));
        assert!(!call("./net", None).is_named_by("./net", dialect));
    }
}
