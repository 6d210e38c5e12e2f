gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel: 4
  variables:
    GIT_DEPTH: "0"
    TF_IN_AUTOMATION: "1"
    # GitLab caches only paths inside the checkout. The cache hides itself from git.
    TFINIT_CACHE_DIR: $CI_PROJECT_DIR/.tfinit-cache
  cache:
    key: tfinit-$CI_NODE_INDEX
    paths: [.tfinit-cache]
  script:
    - narrow="-changed-since=$CI_MERGE_REQUEST_DIFF_BASE_SHA -shard=$CI_NODE_INDEX/$CI_NODE_TOTAL"
    - tfinit check $narrow
    - tfinit run $narrow -backend=false -- terraform validate
    - tfinit cache prune -max-age=14d -max-size=5GB
