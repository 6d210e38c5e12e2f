module "net" {
  source  = "registry.example.test/acme/net/any"
  version = ">= 1.0.0"
}
terraform {
  required_providers {
    alpha = { source = "registry.example.test/acme/alpha", version = ">= 1.0.0" }
  }
}
module "db" {
  source  = "registry.example.test/acme/db/any"
  version = "~> 1.0"
}
