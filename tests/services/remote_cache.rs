//! nginx as a remote cache.

use std::fs;
use std::process::Command;

use crate::service::{Service, free_ports};
use crate::support::*;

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
