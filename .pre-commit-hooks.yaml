# Both hooks check every root, whichever file changed: one file can reach many roots.
- id: tfinit-check
  name: tfinit check
  description: Fail if init would fail or change a lock file, or if roots share a state. It needs tfinit on PATH.
  entry: tfinit check
  language: system
  pass_filenames: false
  # Configuration, variables, tests, lock files, backend settings, the project file, and pins of the engine.
  files: &inputs >-
    (?x)(
      \.(tf|tofu|tfvars|tftest|tofutest)(\.json)? | \.(hcl|tfbackend)
      | (^|/)(tfinit\.toml | \.terraform-version | \.opentofu-version | \.tool-versions)
      | (^|/)\.?mise(\.local|/config)?\.toml
    )$

- id: tfinit-check-from-source
  name: tfinit check
  description: The same, with a tfinit that pre-commit compiles once. It needs Rust 1.95 or later, and a C compiler.
  entry: tfinit check
  language: rust
  pass_filenames: false
  files: *inputs
