#!/usr/bin/env bash
# Downloads this runner's release archive, checks it, and puts tfinit on the job's PATH.
# It must run in macOS's bash 3 and in Git for Windows.
set -euo pipefail

# No message repeats an unchecked input: an address may hold a login, and the runner obeys lines that start with `::`.
fail() {
  echo "::error title=Cannot install tfinit::$1" >&2
  exit 1
}

own_version() {
  sed -n 's/^version = "\([^"]*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml"
}

runner_target() {
  case $RUNNER_OS/$RUNNER_ARCH in
    Linux/X64) echo x86_64-unknown-linux-musl ;;
    Linux/ARM64) echo aarch64-unknown-linux-musl ;;
    macOS/X64) echo x86_64-apple-darwin ;;
    macOS/ARM64) echo aarch64-apple-darwin ;;
    Windows/X64) echo x86_64-pc-windows-msvc ;;
    *) fail "There is no archive for $RUNNER_OS on $RUNNER_ARCH. Build tfinit with cargo install." ;;
  esac
}

download() {
  curl --fail --silent --show-error --globoff --location --proto-redir =https \
    --retry 3 --connect-timeout 30 --max-time 600 --output "$1" "${url%/}/$1"
}

sha256_of() {
  if command -v sha256sum >/dev/null; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi
}

version=${INPUT_VERSION:-$(own_version)}
version=${version#v}
version_shape='^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$'
[[ $version =~ $version_shape ]] || fail "The input 'version' must be a whole version, such as $(own_version)."

url=${INPUT_URL:-}
if [ -z "$url" ]; then
  [ -n "${ACTION_REPOSITORY:-}" ] || fail "A copy of the action has no releases of its own. Set the input 'url'."
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
fi
url_shape='^(https://|http://127\.0\.0\.1(:[0-9]+)?(/|$))'
[[ $url =~ $url_shape ]] || fail "The input 'url' must start with https://. Plain HTTP is allowed to 127.0.0.1 only."

target=$(runner_target)
name=tfinit-$version-$target
archive=$name.tar.gz

# Names stay relative from here on, because tar takes the `D:` of a Windows path for a host.
folder=$(mktemp -d "$RUNNER_TEMP/tfinit.XXXXXX")
cd "$folder"

expected=${INPUT_SHA256:-}
if [ -z "$expected" ]; then
  download "$archive.sha256" || fail "Cannot download $archive.sha256. Check the inputs 'version' and 'url', or set 'sha256'."
  read -r expected _ <"$archive.sha256" || true
fi
checksum_shape='^[0-9a-fA-F]{64}$'
[[ $expected =~ $checksum_shape ]] || fail "The checksum for $archive is not a SHA-256 of 64 hexadecimal digits."
expected=$(echo "$expected" | tr A-F a-f)

download "$archive" || fail "Cannot download $archive. Check the inputs 'version' and 'url'."
found=$(sha256_of "$archive")
found=${found%% *}
[ "$found" = "$expected" ] || fail "$archive has the SHA-256 $found, not $expected. Nothing was installed."

tar -xzf "$archive" || fail "Cannot unpack $archive."
rm "$archive"
[ "$("./$name/tfinit" version)" = "tfinit $version" ] || fail "$archive holds no tfinit $version that runs here."

echo "$folder/$name" >>"$GITHUB_PATH"
echo "version=$version" >>"$GITHUB_OUTPUT"
echo "Installed tfinit $version for $target, with the SHA-256 $found."
