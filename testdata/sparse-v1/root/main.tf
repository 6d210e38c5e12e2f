module "net" {
  source  = "registry.example.test/acme/net/any"
  version = "1.0.0"
}
