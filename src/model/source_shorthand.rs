//! The engines' short spellings of remote sources, such as `github.com/OWNER/REPOSITORY` and `git@HOST:PATH`.

use super::url_query::{UrlQuery, split_query};
use super::{slash_path, url_path};

/// The full address that a spelling without a scheme stands for.
pub(super) fn expand(address: &str) -> Option<String> {
    let (location, query) = split_query(address);
    if let Some(rest) = location.strip_prefix("git@") {
        return expand_scp_like(rest, address);
    }
    let expanded = expand_github(location)
        .or_else(|| expand_bitbucket(location))
        .or_else(|| expand_gcs(location))
        .or_else(|| expand_s3(location))
        .or_else(|| expand_absolute_path(location))?;
    Some(expanded + query)
}

fn with_git_suffix(repository: &str) -> String {
    let bare = repository.strip_suffix(".git").unwrap_or(repository);
    format!("{bare}.git")
}

fn expand_github(location: &str) -> Option<String> {
    let mut parts = location.strip_prefix("github.com/")?.splitn(3, '/');
    let owner = parts.next()?;
    let repository = with_git_suffix(parts.next()?);
    let path = url_path::recode(&format!("{owner}/{repository}"));
    Some(match parts.next() {
        Some(subdir) => format!("git::https://github.com/{path}//{subdir}"),
        None => format!("git::https://github.com/{path}"),
    })
}

/// The engines take the path literally, so they encode a `%` in it once more.
fn expand_scp_like(host_and_path: &str, address: &str) -> Option<String> {
    let (host, path) = host_and_path.split_once(':')?;
    if host.is_empty() || path.is_empty() {
        return None;
    }
    let path = url_path::encode(path.strip_prefix('/').unwrap_or(path));
    let (_, query) = UrlQuery::split(address);
    Some(query.attach(&format!("git::ssh://git@{host}/{path}")))
}

fn expand_bitbucket(location: &str) -> Option<String> {
    let path = location.strip_prefix("bitbucket.org/")?;
    let path = url_path::recode(&with_git_suffix(path));
    Some(format!("git::https://bitbucket.org/{path}"))
}

fn expand_gcs(location: &str) -> Option<String> {
    let parts: Vec<&str> = location.split('/').collect();
    if parts.len() < 5 || !parts[0].ends_with("googleapis.com") {
        return None;
    }
    let path = url_path::make_valid(&parts[2..].join("/"));
    Some(format!("gcs::https://www.googleapis.com/storage/{path}"))
}

fn expand_s3(location: &str) -> Option<String> {
    let (host, path) = location.split_once('/')?;
    let labels: Vec<&str> = host.strip_suffix(".amazonaws.com")?.split('.').collect();
    let path = url_path::make_valid(path);
    match &labels[..] {
        _ if path.is_empty() => None,
        [_] => Some(format!("s3::https://{host}/{path}")),
        [bucket, service @ ..] if matches!(service, [_] | ["s3", _]) => {
            let service = service.join(".");
            Some(format!(
                "s3::https://{service}.amazonaws.com/{bucket}/{path}"
            ))
        }
        _ => None,
    }
}

fn expand_absolute_path(location: &str) -> Option<String> {
    let path = std::path::Path::new(location);
    path.is_absolute()
        .then(|| format!("file://{}", slash_path::from_native(path)))
}
