//! SeaweedFS checks signatures as S3 does.

use std::process::Command;
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};

use crate::service::{Service, free_ports};
use crate::support::*;

const ACCESS_KEY: &str = "dummy-access-key";
const SECRET_KEY: &str = "dummy-secret-key";

/// SeaweedFS with one identity, and these objects in the bucket `modules`. Gives its URL too.
fn start_s3(repo: &Sandbox, objects: &[(&str, Vec<u8>)]) -> (Service, String) {
    let credentials = serde_json::json!([{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]);
    let identity =
        serde_json::json!({"name": "test", "credentials": credentials, "actions": ["Admin"]});
    let folder = repo.outside("s3");
    files::write(
        &folder.join("identities.json"),
        serde_json::json!({"identities": [identity]}).to_string(),
    );

    let (mut weed, ports) = (Command::new(find_program("weed")), free_ports::<8>());
    weed.env_clear().env("HOME", &folder).current_dir(&folder);
    weed.args([
        "server",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
    ]);
    weed.args([
        "-master.peers=none",
        "-master.volumeSizeLimitMB=8",
        "-volume.max=32",
        "-volume.minFreeSpace=0",
    ]);
    weed.args(["-s3", "-s3.config=identities.json", "-s3.port.iceberg=0"]);
    weed.args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
    for (part, pair) in ["s3", "master", "volume", "filer"]
        .iter()
        .zip(ports.chunks(2))
    {
        weed.args([
            format!("-{part}.port={}", pair[0]),
            format!("-{part}.port.grpc={}", pair[1]),
        ]);
    }
    let mut service = Service::start(&mut weed, repo.outside("logs/weed"), ports[0]);

    let url = format!("http://127.0.0.1:{}", ports[0]);
    let bucket = Bucket::new(url.parse().unwrap(), UrlStyle::Path, "modules", "us-east-1").unwrap();
    let (credentials, hour) = (
        Credentials::new(ACCESS_KEY, SECRET_KEY),
        Duration::from_secs(3600),
    );
    let client = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    let create = bucket.create_bucket(&credentials).sign(hour);
    service.wait_until("the bucket exists", || {
        client.put(create.as_str()).send_empty().is_ok()
    });
    for (key, bytes) in objects {
        let put = bucket.put_object(Some(&credentials), key).sign(hour);
        service.wait_until("the object is stored", || {
            client.put(put.as_str()).send(bytes).is_ok()
        });
    }
    (service, url)
}

/// One test, because the server takes seconds to start.
#[test]
fn s3_gives_archives_and_prefixes_to_those_with_credentials() {
    let repo = Sandbox::new();
    let objects = [
        ("net.zip", zip_of(&hcl::marked("archive")).unwrap()),
        ("tree/main.tf", b"# prefix\n".to_vec()),
        ("tree/deep/with space+plus.txt", b"notes".to_vec()),
        ("tree-beside/main.tf", b"# beside\n".to_vec()),
        ("marker/", Vec::new()),
    ];
    let (_service, url) = start_s3(&repo, &objects);
    let init = |secret: &str| {
        repo.remove(".terraform");
        let call = repo
            .tfinit("init")
            .env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", secret);
        call.run().never_says(secret).never_says(ACCESS_KEY)
    };
    for (key, mark) in [("net.zip", "archive"), ("tree", "prefix")] {
        repo.call_module(&format!("s3::{url}/modules/{key}"));
        repo.run("init").fails("No S3 credentials");
        init("wrong-secret-key")
            .fails("403")
            .says("AWS_ACCESS_KEY_ID");
        init(SECRET_KEY).ok();
        assert_eq!(repo.mark(".", "m"), mark);
    }
    assert_eq!(
        repo.read(".terraform/modules/m/deep/with space+plus.txt"),
        "notes"
    );
    assert_eq!(files::below(&repo.path(".terraform/modules/m")).len(), 2);
    for key in ["nothing", "marker/"] {
        repo.call_module(&format!("s3::{url}/modules/{key}"));
        init(SECRET_KEY).fails("Module not found");
    }
    repo.call_module(&format!("s3::{url}/modules/"));
    init(SECRET_KEY).ok();
    assert!(repo.exists(".terraform/modules/m/tree-beside/main.tf"));

    let query = format!("aws_access_key_id={ACCESS_KEY}&aws_access_key_secret={SECRET_KEY}");
    repo.call_module(&format!("s3::{url}/modules/net.zip?{query}"));
    repo.ok("init -explain").never_says(SECRET_KEY);
    assert!(files::containing(&repo.path(STAMP), SECRET_KEY).is_empty());

    let profile =
        format!("[ci]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n");
    repo.write("../home/.aws/credentials", profile);
    repo.call_module(&format!("s3::{url}/modules/tree?aws_profile=ci"));
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "prefix");
    assert!(files::containing(&repo.cache(), SECRET_KEY).is_empty());
}
