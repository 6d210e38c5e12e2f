//! Which credentials and region an S3 request is signed with. The suite `services` checks the signature.

use std::collections::BTreeMap;

use crate::support::scripted::{Asked, Scripted, reply};
use crate::support::*;

const SECRET: &str = "s3cr3t-0f-th3-t3st";

/// One server plays S3 and STS. A role's key id is the role's name.
fn start_aws() -> Scripted {
    Scripted::start(|asked, client| match form(asked).get("RoleArn") {
        None => reply(client, 200, &[], zip_of(&hcl::marked("one")).unwrap()),
        Some(role) if role == "denied" => {
            reply(client, 403, &[], "<Error><Code>AccessDenied</Code></Error>")
        }
        Some(role) => {
            let keys = format!(
                "<Credentials><AccessKeyId>{role}</AccessKeyId><SessionToken>session</SessionToken>\
                 <SecretAccessKey>{SECRET}</SecretAccessKey></Credentials>"
            );
            reply(client, 200, &[], keys)
        }
    })
}

fn form(asked: &Asked) -> BTreeMap<String, String> {
    let fields = url::form_urlencoded::parse(asked.body.as_bytes());
    fields.into_owned().collect()
}

/// `KEY_ID REGION SERVICE`, or nothing for a request that is not signed.
fn signer(asked: &Asked) -> String {
    let Some(header) = asked.headers.get("authorization") else {
        return String::new();
    };
    let parts: Vec<_> = header.split(['=', '/']).collect();
    format!("{} {} {}", parts[1], parts[3], parts[4])
}

fn keys(id: &str) -> String {
    format!("aws_access_key_id = {id}\naws_secret_access_key = {SECRET}\n")
}

struct Account {
    repo: Sandbox,
    aws: Scripted,
}

impl Account {
    fn new(config: &str) -> Self {
        let repo = Sandbox::new();
        let credentials = format!("[default]\n{}[base]\n{}", keys("default"), keys("base"));
        repo.write("../home/.aws/credentials", credentials);
        repo.write("../home/.aws/config", config);
        let aws = start_aws();
        Self { repo, aws }
    }

    fn init(&self, query: &str, variables: &[(&str, &str)]) -> Run {
        let host = "modules.s3.cn-north-1.amazonaws.com.cn";
        self.repo
            .call_module(&format!("s3::https://{host}/a+b/net.zip{query}"));
        self.repo.remove(".terraform");
        let mut call = self
            .repo
            .tfinit("init")
            .env("AWS_ENDPOINT_URL", &self.aws.url);
        for (name, value) in variables {
            call = call.env(name, value);
        }
        let run = call.run().never_says(SECRET);
        assert!(files::containing(&self.repo.cache(), SECRET).is_empty());
        run
    }

    #[track_caller]
    fn requests(&self, query: &str, variables: &[(&str, &str)]) -> Vec<Asked> {
        self.init(query, variables).ok();
        self.aws.take()
    }

    #[track_caller]
    fn signers(&self, query: &str, variables: &[(&str, &str)]) -> Vec<String> {
        self.requests(query, variables).iter().map(signer).collect()
    }
}

#[test]
fn a_request_is_signed_in_its_header() {
    let requests = Account::new("").requests("?version=7", &[]);
    assert_eq!(requests[0].target, "/modules/a%2Bb/net.zip?versionId=7");
    assert_eq!(signer(&requests[0]), "default cn-north-1 s3");
}

#[test]
fn credentials_and_region_are_chosen_in_the_engines_order() {
    let account = Account::new("[profile base]\nregion = eu-west-1\n");
    let in_variables = [
        ("AWS_ACCESS_KEY_ID", "variable"),
        ("AWS_SECRET_ACCESS_KEY", SECRET),
    ];
    let in_query = format!("?aws_access_key_id=query&aws_access_key_secret={SECRET}");
    let both_profiles = [("AWS_DEFAULT_PROFILE", "base"), ("AWS_PROFILE", "default")];
    for (query, variables, expected) in [
        ("", &both_profiles[..1], "base cn-north-1 s3"),
        ("", &both_profiles, "default cn-north-1 s3"),
        ("", &in_variables, "variable cn-north-1 s3"),
        (&in_query, &in_variables, "query cn-north-1 s3"),
        ("?aws_profile=base", &in_variables, "base eu-west-1 s3"),
        (
            "?aws_profile=base",
            &[("AWS_REGION", "us-east-2")],
            "base us-east-2 s3",
        ),
    ] {
        assert_eq!(account.signers(query, variables), [expected]);
    }
}

#[test]
fn a_chain_of_roles_is_assumed_in_turn() {
    let account = Account::new(
        "[profile outer]\nrole_arn = second\nsource_profile = inner\nexternal_id = a b\n\
         [profile inner]\nrole_arn = first\nsource_profile = base\n",
    );
    let requests = account.requests("", &[("AWS_PROFILE", "outer")]);
    assert_eq!(
        Vec::from_iter(requests.iter().map(signer)),
        [
            "base cn-north-1 sts",
            "first cn-north-1 sts",
            "second cn-north-1 s3"
        ]
    );
    assert_eq!(form(&requests[1])["ExternalId"], "a b");
    assert_eq!(requests[2].headers["x-amz-security-token"], "session");
}

#[test]
fn a_web_identity_assumes_its_role() {
    let account = Account::new("[profile ci]\nrole_arn = job\nweb_identity_token_file = token\n");
    account.repo.write("token", format!("{SECRET}\n"));
    let in_variables = [
        ("AWS_ROLE_ARN", "job"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "token"),
    ];
    for variables in [&in_variables[..], &[("AWS_PROFILE", "ci")]] {
        let requests = account.requests("", variables);
        assert_eq!(form(&requests[0])["WebIdentityToken"], SECRET);
        assert_eq!(
            Vec::from_iter(requests.iter().map(signer)),
            ["", "job cn-north-1 s3"]
        );
    }
}

#[test]
fn a_process_or_the_aws_cli_may_give_the_keys() {
    let account = Account::new(
        "[profile vault]\ncredential_process = aws by hand\n[profile sso]\nsso_session = company\n",
    );
    let script = format!(r#"echo '{{"AccessKeyId": "'$2'", "SecretAccessKey": "{SECRET}"}}'"#);
    files::write_script(&account.repo.outside("bin/aws"), &script);
    for (profile, id) in [("vault", "hand"), ("sso", "export-credentials")] {
        let signers = account.signers("", &[("AWS_PROFILE", profile)]);
        assert_eq!(signers, [format!("{id} cn-north-1 s3")]);
    }
}

#[test]
fn a_profile_that_gives_no_keys_is_explained() {
    let account = Account::new(
        "[profile denied]\nrole_arn = denied\nsource_profile = base\n\
         [profile mfa]\nrole_arn = r\nsource_profile = base\nmfa_serial = 1\n\
         [profile a]\nrole_arn = r\nsource_profile = b\n\
         [profile b]\nrole_arn = r\nsource_profile = a\n\
         [profile broken]\ncredential_process = echo locked >&2\n",
    );
    for (profile, message) in [
        ("denied", "AccessDenied"),
        ("mfa", "MFA code"),
        ("a", "circle"),
        ("broken", "locked"),
        ("missing", "no profile \"missing\""),
    ] {
        account.init("", &[("AWS_PROFILE", profile)]).fails(message);
    }
}
