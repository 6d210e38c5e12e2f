# This file is maintained automatically by "tfinit init".
# Manual edits may be lost in future updates.

format = 1

module "db" {
  source  = "registry.example.test/acme/db/any"
  version = "1.0.0"
  commit  = "67faeb18126f4970f8c9baad208c292af5d5e415"
}

module "net" {
  source  = "registry.example.test/acme/net/any"
  version = "1.0.0"
  hash    = "h1:ytl6/tnSTxlBdxa0pk/3g2WCOWpsBDgZcCLzd9WZ+qg="
}
