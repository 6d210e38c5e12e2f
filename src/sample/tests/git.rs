//! Commits, and fetching them over smart HTTP.

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{exchange, start};
use crate::sample::{CommitOptions, git};

fn run(dir: &Path, arguments: &[&str]) -> String {
    let output = git::run(
        git::command(dir)
            .env("no_proxy", "127.0.0.1")
            .args(arguments),
        b"",
    )
    .unwrap();
    String::from_utf8(output).unwrap().trim().to_owned()
}

#[test]
fn branches_tags_and_untagged_commits_can_be_fetched() {
    let (scratch, registry) = start();
    let first = registry
        .commit("team/net", &[("old.tf", "1")], &["v1"])
        .unwrap();
    let untagged = registry
        .commit("team/net", &[("main.tf", "2")], &[])
        .unwrap();
    let head = registry
        .commit("team/net", &[("main.tf", "3")], &[])
        .unwrap();
    let options = CommitOptions {
        branch: "dev",
        annotated_tags: &["v2"],
        ..CommitOptions::default()
    };
    let fork = registry
        .commit_with("team/net", &[("a b/run.sh", "#!/bin/sh")], &options)
        .unwrap();
    let url = registry.url("git/team/net.git");

    for version in ["0", "2"] {
        let protocol = format!("protocol.version={version}");
        let clone = scratch.path().join(version);
        let shallow = scratch.path().join(format!("shallow-{version}"));
        run(scratch.path(), &["-c", &protocol, "clone", &url, version]);
        let ids = run(
            &clone,
            &["rev-parse", "HEAD", "v1", "v2^{commit}", "origin/dev~1"],
        );
        assert_eq!(
            ids.lines().collect::<Vec<_>>(),
            [&head, &first, &fork, &head]
        );
        let tree = run(&clone, &["ls-tree", "-r", "v2"]);
        assert!(
            tree.starts_with("100755") && tree.ends_with("a b/run.sh") && tree.lines().count() == 1,
            "{tree}"
        );

        run(scratch.path(), &["init", shallow.to_str().unwrap()]);
        run(
            &shallow,
            &["-c", &protocol, "fetch", "--depth=1", &url, &untagged],
        );
        assert_eq!(run(&shallow, &["show", "FETCH_HEAD:main.tf"]), "2");
    }
}

#[test]
fn request_bodies_may_be_gzipped() {
    let (_scratch, registry) = start();
    let id = registry.commit("net", &[("main.tf", "")], &[]).unwrap();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(b"0014command=ls-refs\n0000").unwrap();
    let body = gzip.finish().unwrap();
    let headers = format!(
        "Git-Protocol: version=2\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n",
        body.len()
    );
    let answer = exchange(
        &registry,
        "POST /git/net.git/git-upload-pack",
        &headers,
        &body,
    );
    assert!(String::from_utf8_lossy(&answer.body).contains(&format!("{id} refs/heads/main")));
}
