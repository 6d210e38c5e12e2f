#!/usr/bin/env bash
# Tells actions/cache which folder to keep, and under which key.
set -euo pipefail

dir=$(tfinit cache dir)

# The arguments are split into words. Patterns are tfinit's to match, so the shell must not.
set -f
# shellcheck disable=SC2086
key=$(tfinit cache key ${INPUT_KEY_ARGUMENTS:-})

# The step that saves the cache sees no outputs if this action is called from another one.
echo "SETUP_TFINIT_CACHE=$dir" >>"$GITHUB_ENV"
{
  echo "key=$key"
  # Without its digest, the key finds any earlier cache of these engines and this platform.
  echo "prefix=${key%-*}-"
} >>"$GITHUB_OUTPUT"
