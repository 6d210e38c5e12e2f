name: gate
on: pull_request

env:
  TF_IN_AUTOMATION: "1"
  BASE: origin/${{ github.base_ref }}

jobs:
  roots:
    runs-on: self-hosted
    outputs:
      changed: ${{ steps.list.outputs.changed }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - id: list
        run: |
          changed=$(tfinit roots -json -changed-since="$BASE")
          echo "changed=$changed" >> "$GITHUB_OUTPUT"

  gate:
    needs: roots
    if: needs.roots.outputs.changed != '[]'
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        # For a job per root instead: root: ${{ fromJSON(needs.roots.outputs.changed) }}
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/4
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - id: cache
        run: |
          echo "dir=$(tfinit cache dir)" >> "$GITHUB_OUTPUT"
          echo "key=$(tfinit cache key -changed-since="$BASE" -shard="$SHARD")" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: ${{ steps.cache.outputs.dir }}
          key: ${{ steps.cache.outputs.key }}
          restore-keys: tfinit-v1-
      - run: tfinit check -changed-since="$BASE" -shard="$SHARD"
      - run: tfinit run -changed-since="$BASE" -shard="$SHARD" -backend=false -- terraform validate
      - run: tfinit cache prune -max-age=14d -max-size=5GB
