name: Set up tfinit
description: Install tfinit, check its checksum, and restore its cache.

inputs:
  version:
    description: The release to install. The default is the version of this action.
    default: ""
  url:
    description: The HTTPS address of the folder with the archives. The default is the release in this action's repository.
    default: ""
  sha256:
    description: The archive's SHA-256. The default is the one that lies beside the archive.
    default: ""
  cache:
    description: Whether to restore the cache, and to save it when the job succeeds.
    default: "true"
  key-arguments:
    description: Flags and folders for `tfinit cache key`, split at white space.
    default: ""
  working-directory:
    description: Where `tfinit cache key` runs.
    default: "."

outputs:
  version:
    description: The version that was installed.
    value: ${{ steps.install.outputs.version }}
  cache-hit:
    description: Whether a cache with the exact key was restored.
    value: ${{ steps.restore.outputs.cache-hit }}

# Inputs reach the scripts as variables only, so no input can become a command.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: key
      if: inputs.cache == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/cache-key.sh"
      env:
        INPUT_KEY_ARGUMENTS: ${{ inputs.key-arguments }}
    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache@v4
      with:
        path: ${{ env.SETUP_TFINIT_CACHE }}
        key: ${{ steps.key.outputs.key }}
        restore-keys: ${{ steps.key.outputs.prefix }}
