//! Certificates and ciphers as companies have them, from OpenSSL's own server.

use std::process::Command;

use crate::service::{Service, free_ports};
use crate::support::*;

const RSA: &str = "rsa:2048";
const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";
const P384: &str = "ec -pkeyopt ec_paramgen_curve:P-384";
const P521: &str = "ec -pkeyopt ec_paramgen_curve:P-521";

const UNKNOWN_AUTHORITY: &str = "unknown or expired authority";

#[derive(Clone, Copy)]
struct Certificate {
    name: &'static str,
    key: &'static str,
    hash: &'static str,
    /// Without one, it signs itself.
    issuer: Option<&'static str>,
    is_authority: bool,
    host: &'static str,
    days: i32,
}

const AUTHORITY: Certificate = Certificate {
    name: "authority",
    key: P256,
    hash: "sha256",
    issuer: None,
    is_authority: true,
    host: "DNS:authority.test",
    days: 2,
};

const SERVER: Certificate = Certificate {
    name: "server",
    issuer: Some("authority"),
    is_authority: false,
    host: "IP:127.0.0.1",
    ..AUTHORITY
};

/// What `openssl req -x509` makes by default.
const SELF_SIGNED: Certificate = Certificate {
    issuer: None,
    is_authority: true,
    ..SERVER
};

fn openssl(repo: &Sandbox, arguments: &str) -> Command {
    let mut command = repo.command(&find_program("openssl"));
    command.args(arguments.split_whitespace());
    command
}

impl Certificate {
    /// Writes `NAME.pem` and `NAME.key` into the repository.
    fn issue(self, repo: &Sandbox) {
        let Self {
            name,
            key,
            hash,
            is_authority,
            host,
            days,
            ..
        } = self;
        let extensions =
            format!("basicConstraints=critical,CA:{is_authority}\nsubjectAltName={host}");
        repo.write("extensions", extensions);
        let signer = match self.issuer {
            Some(issuer) => format!("-CA {issuer}.pem -CAkey {issuer}.key"),
            None => format!("-key {name}.key"),
        };
        for step in [
            format!(
                "req -new -nodes -newkey {key} -subj /CN={name} -keyout {name}.key -out request"
            ),
            format!(
                "x509 -req -in request -extfile extensions {signer} -{hash} -days {days} -out {name}.pem"
            ),
        ] {
            files::execute(&mut openssl(repo, &step));
        }
    }
}

/// Serves a module with the certificate `server`, and makes the root call it.
fn serve(repo: &Sandbox, getter: &str, options: &str) -> Service {
    let [port] = free_ports();
    repo.write("bucket/m.zip", zip_of(&hcl::marked("one")).unwrap());
    repo.call_module(&format!("{getter}https://127.0.0.1:{port}/bucket/m.zip"));
    let arguments = format!(
        "s_server -WWW -accept 127.0.0.1:{port} -cert server.pem -key server.key {options}"
    );
    Service::start(
        &mut openssl(repo, &arguments),
        repo.outside("logs/tls"),
        port,
    )
}

fn init(repo: &Sandbox, variables: &[(&str, &str)]) -> Run {
    repo.remove(".terraform");
    let mut call = repo.tfinit("init");
    for (name, value) in variables {
        call = call.env(name, value);
    }
    call.run()
}

/// Issues the certificates in order, and trusts the first alone.
fn init_with(certificates: &[Certificate], options: &str) -> Run {
    let repo = Sandbox::new();
    certificates.iter().for_each(|one| one.issue(&repo));
    let _server = serve(&repo, "", options);
    init(
        &repo,
        &[("SSL_CERT_FILE", &format!("{}.pem", certificates[0].name))],
    )
}

#[test]
fn ecdsa_is_accepted_on_every_curve_with_every_hash() {
    for key in [P256, P384, P521] {
        for (hash, version) in [("sha256", "-tls1_2"), ("sha384", "-tls1_3"), ("sha512", "")] {
            let authority = Certificate { key, ..AUTHORITY };
            init_with(
                &[
                    authority,
                    Certificate {
                        key,
                        hash,
                        ..SERVER
                    },
                ],
                version,
            )
            .ok();
        }
    }
    init_with(&[AUTHORITY, SERVER], "-groups P-521").ok();
    init_with(&[AUTHORITY, SERVER], "-tls1_2 -sigalgs ECDSA+SHA512").ok();
}

#[test]
fn a_trusted_self_signed_certificate_must_still_fit() {
    init_with(
        &[Certificate {
            key: RSA,
            ..SELF_SIGNED
        }],
        "",
    )
    .ok();
    init_with(
        &[Certificate {
            is_authority: false,
            ..SELF_SIGNED
        }],
        "",
    )
    .ok();
    init_with(
        &[Certificate {
            host: "DNS:other.test",
            ..SELF_SIGNED
        }],
        "",
    )
    .fails("host name");
    init_with(
        &[Certificate {
            days: -1,
            ..SELF_SIGNED
        }],
        "",
    )
    .fails("has expired");
    init_with(&[AUTHORITY, SELF_SIGNED], "").fails(UNKNOWN_AUTHORITY);
}

#[test]
fn a_server_that_is_marked_as_an_authority_still_needs_its_issuers_signature() {
    let repo = Sandbox::new();
    AUTHORITY.issue(&repo);
    Certificate {
        is_authority: true,
        ..SERVER
    }
    .issue(&repo);
    let _server = serve(&repo, "", "");
    let trusting = [("SSL_CERT_FILE", "authority.pem")];
    init(&repo, &trusting).ok();
    // The authority keeps its name, and gets another key.
    AUTHORITY.issue(&repo);
    init(&repo, &trusting).fails("signature is wrong");
}

#[test]
fn only_a_current_authority_vouches_for_others() {
    let middle = Certificate {
        name: "middle",
        issuer: Some("authority"),
        ..AUTHORITY
    };
    let below_middle = Certificate {
        issuer: Some("middle"),
        ..SERVER
    };
    let chain = "-cert_chain middle.pem";
    init_with(&[AUTHORITY, middle, below_middle], chain).ok();
    let no_authority = Certificate {
        is_authority: false,
        ..middle
    };
    init_with(&[AUTHORITY, no_authority, below_middle], chain).fails("certificate");
    for trusted in [
        Certificate {
            is_authority: false,
            ..AUTHORITY
        },
        Certificate {
            days: -1,
            ..AUTHORITY
        },
    ] {
        init_with(&[trusted, SERVER], "").fails(UNKNOWN_AUTHORITY);
    }
}

#[test]
fn tls_1_2_is_accepted_with_aes_gcm_or_chacha20() {
    for cipher in ["AES256-GCM-SHA384", "CHACHA20-POLY1305"] {
        let options = format!("-tls1_2 -cipher ECDHE-ECDSA-{cipher}");
        init_with(&[AUTHORITY, SERVER], &options).ok();
    }
}

#[test]
fn what_is_not_supported_gets_plain_words() {
    let certificates = [AUTHORITY, SERVER];
    init_with(&certificates, "-tls1_2 -cipher ECDHE-ECDSA-AES128-SHA").fails("CBC");
    init_with(&certificates, "-Verify 1").fails("client certificate");
    init_with(
        &[
            AUTHORITY,
            Certificate {
                hash: "sha1",
                ..SERVER
            },
        ],
        "-cipher DEFAULT@SECLEVEL=0",
    )
    .fails("SHA-1");
    let weak = Certificate {
        key: "rsa:1024",
        ..AUTHORITY
    };
    init_with(&[weak, SERVER], "-cipher DEFAULT@SECLEVEL=0").fails("RSA below 2048 bits");

    let repo = Sandbox::new();
    let plain = servers::replying("HTTP/1.1 400 Bad Request\r\n\r\n".to_owned());
    repo.call_module(&format!("{}/m.zip", plain.replace("http", "https")));
    repo.run("init").fails("does not speak TLS");
}

#[test]
fn a_file_and_a_folder_of_authorities_count_side_by_side() {
    let repo = Sandbox::new();
    for certificate in [
        AUTHORITY,
        SERVER,
        Certificate {
            name: "other",
            ..AUTHORITY
        },
    ] {
        certificate.issue(&repo);
    }
    repo.write("right/any-name.crt", repo.read("authority.pem"));
    repo.write("wrong/any-name.crt", repo.read("other.pem"));
    let _server = serve(&repo, "", "");
    let trusting =
        |file, folders| init(&repo, &[("SSL_CERT_FILE", file), ("SSL_CERT_DIR", folders)]);
    trusting("other.pem", "wrong:right").ok();
    trusting("authority.pem", "wrong").ok();
    trusting("other.pem", "wrong")
        .fails(UNKNOWN_AUTHORITY)
        .says("SSL_CERT_FILE");
}

#[test]
fn for_s3_the_aws_bundle_replaces_all_other_authorities() {
    let repo = Sandbox::new();
    for certificate in [
        AUTHORITY,
        SERVER,
        Certificate {
            name: "other",
            ..AUTHORITY
        },
    ] {
        certificate.issue(&repo);
    }
    let profile = "[default]\naws_access_key_id = id\naws_secret_access_key = secret\n";
    repo.write("../home/.aws/config", profile);
    let _server = serve(&repo, "s3::", "");
    let trusting =
        |bundle, file| init(&repo, &[("AWS_CA_BUNDLE", bundle), ("SSL_CERT_FILE", file)]);
    trusting("authority.pem", "other.pem").ok();
    trusting("", "authority.pem").ok();
    trusting("other.pem", "authority.pem").fails(UNKNOWN_AUTHORITY);
    trusting("main.tf", "authority.pem").fails("holds no certificate");
    repo.append("../home/.aws/config", "ca_bundle = authority.pem\n");
    trusting("", "other.pem").ok();
}
