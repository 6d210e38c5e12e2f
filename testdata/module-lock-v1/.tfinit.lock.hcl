# This file is maintained automatically by "tfinit init".
# Manual edits may be lost in future updates.

format = 1

module "app" {
  source = "git::https://***@git.example.test/acme/app.git//service?ref=main"
  commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
}

module "app.net" {
  source  = "registry.terraform.io/acme/net/aws"
  version = "1.4.2"
  commit  = "3f786850e387550fdab836ed7e6dc881de23001b"
}

module "dns" {
  source = "https://files.example.test/dns.zip"
  hash   = "h1:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="
}

module "queue" {
  source       = "registry.example.test/acme/queue/aws"
  version      = "2.0.0"
  subdirectory = "modules/queue"
  hash         = "h1:ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs="
}
