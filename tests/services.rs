//! tfinit against real servers on loopback: SeaweedFS for S3, nginx as a remote cache, and Mercurial.
//!
//! `.ci/install-services` installs them, and the tests find `weed`, `nginx` and `hg` on `PATH`.

#![cfg(unix)]

#[allow(
    dead_code,
    unused_imports,
    reason = "it is written for the larger suite"
)]
#[path = "cli/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use support::*;

/// A server that is stopped when the test ends.
struct Service {
    child: Child,
    log: PathBuf,
}

impl Service {
    fn start(command: &mut Command, log: PathBuf, port: u16) -> Self {
        let file = File::create(&log).unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn()
            .unwrap();
        let mut service = Self { child, log };
        service.wait_until("the server listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        service
    }

    fn wait_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        wait_until(what, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            assert!(
                !has_ended,
                "the server ended:\n{}",
                fs::read_to_string(&self.log).unwrap()
            );
            condition()
        });
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn free_ports<const N: usize>() -> [u16; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .each_ref()
        .map(|held| held.local_addr().unwrap().port())
}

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
    repo.call_module(&format!("s3::{url}/modules/nothing"));
    init(SECRET_KEY).fails("Module not found");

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

/// nginx with WebDAV, keeping its entries in `nginx/data`. The token `writer` may write, and `reader` only read.
fn start_nginx(repo: &Sandbox) -> (Service, String) {
    let (folder, [port]) = (repo.outside("nginx"), free_ports());
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"));
    let configuration = format!(
        r#"daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  {}
  map "$request_method $http_authorization" $is_refused {{
    default 1;
    "~^(GET|HEAD|PUT) Bearer writer$" 0;
    "~^(GET|HEAD) Bearer reader$" 0;
  }}
  server {{
    listen 127.0.0.1:{port};
    root data;
    location /cache/ {{
      if ($is_refused) {{ return 403; }}
      dav_methods PUT;
      create_full_put_path on;
      client_max_body_size 0;
    }}
  }}
}}
"#,
        temporary.join("\n  ")
    );
    files::write(&folder.join("nginx.conf"), configuration);
    let mut nginx = Command::new(find_program("nginx"));
    nginx
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(&folder);
    (
        Service::start(&mut nginx, repo.outside("logs/nginx"), port),
        format!("http://127.0.0.1:{port}/cache"),
    )
}

/// Three roots with a provider of some size, a zipped module and a module in git.
fn fleet_repository() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.publish_provider_with(
        "alpha",
        "1.0.0",
        &ProviderOptions {
            payload_bytes: 3_000_000,
            ..Default::default()
        },
    );
    repo.registry
        .publish_module("acme/dns/any", "1.0.0", Delivery::Git, &hcl::marked("dns"))
        .unwrap();
    for root in ["a", "b", "c"] {
        repo.write(
            &format!("{root}/main.tf"),
            hcl::pinned_root() + &hcl::registry_module("dns", "1.0.0"),
        );
    }
    repo
}

fn start_runner(machine: &Sandbox, url: &str, token: &str, flags: &str) -> Running {
    let call = machine.tfinit(&format!("init -recursive {flags}"));
    call.env("TFINIT_REMOTE_CACHE", url)
        .env("TFINIT_REMOTE_CACHE_TOKEN", token)
        .spawn()
}

fn packages_from_origin(run: &Run) -> usize {
    run.requests_for(".zip") + run.requests_for("/git/")
}

#[test]
fn shards_fill_nginx_at_once_and_later_runners_fetch_no_package_from_the_origin() {
    let repo = fleet_repository();
    let (_service, url) = start_nginx(&repo);
    let [reference, later, shards @ ..] = [(); 5].map(|()| repo.twin());
    reference.ok("init -recursive");
    let running = [0, 1, 2].map(|index| {
        start_runner(
            &shards[index],
            &url,
            "writer",
            &format!("-shard={}/3", index + 1),
        )
    });
    for run in running {
        run.wait().ok().never_says("passed over");
    }
    let blobs = files::below(&repo.outside("nginx/data/cache/cas"));
    assert!(
        !blobs.is_empty()
            && blobs
                .iter()
                .all(|blob| blob.ends_with(files::sha256(&fs::read(blob).unwrap())))
    );

    assert_eq!(
        packages_from_origin(&start_runner(&later, &url, "reader", "").wait().ok()),
        0
    );
    later.tree().assert_is(&reference.tree());
}

#[test]
fn nginx_that_refuses_is_damaged_or_is_gone_costs_only_time() {
    let repo = fleet_repository();
    let (service, url) = start_nginx(&repo);
    let reference = repo.twin();
    reference.ok("init -recursive");
    let runner = |token| {
        let machine = repo.twin();
        let run = start_runner(&machine, &url, token, "").wait().ok();
        machine.tree().assert_is(&reference.tree());
        run
    };
    runner("stranger").says("passed over").says("403");
    runner("reader").says("403");
    assert!(files::below(&repo.outside("nginx/data")).is_empty());

    runner("writer");
    files::below(&repo.outside("nginx/data/cache/cas"))
        .iter()
        .for_each(|blob| files::write(blob, "rubbish"));
    assert!(packages_from_origin(&runner("writer")) > 0);
    assert_eq!(packages_from_origin(&runner("reader")), 0);

    drop(service);
    runner("writer").says("passed over");
}

#[test]
fn mercurial_gives_the_tip_or_a_revision() {
    let repo = Sandbox::new();
    let hg = repo.outside("bin/hg");
    std::os::unix::fs::symlink(find_program("hg"), &hg).unwrap();
    let command = |arguments: &str| {
        let mut command = repo.command(&hg);
        command
            .env("HGUSER", "test")
            .current_dir(repo.outside("served"))
            .args(arguments.split(' '));
        command
    };
    repo.write("../served/main.tf", "# first\n");
    for arguments in ["init", "commit -A -m first", "tag v1"] {
        files::execute(&mut command(arguments));
    }
    repo.write("../served/main.tf", "# the second\n");
    files::execute(&mut command("commit -m second"));
    let [port] = free_ports();
    let _service = Service::start(
        &mut command(&format!("serve -a 127.0.0.1 -p {port}")),
        repo.outside("logs/hg"),
        port,
    );

    for (query, mark) in [("", "the second"), ("?rev=v1", "first")] {
        repo.call_module(&format!("hg::http://127.0.0.1:{port}/{query}"));
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), mark);
        assert!(!repo.exists(".terraform/modules/m/.hg"));
    }
    // As an option, this would print hg's version and succeed.
    repo.call_module(&format!("hg::http://127.0.0.1:{port}/?rev=--version"));
    repo.run("init").fails("hg failed");
    repo.run("init -offline").fails("Not available offline");
}
