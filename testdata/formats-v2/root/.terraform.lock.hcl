# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "registry.example.test/acme/alpha" {
  version     = "1.0.0"
  constraints = "1.0.0"
  hashes = [
    "h1:6fd4E8eQNIAxdmMEaxeTt4wvlyMorvJ7JFlTBvtx8Gg=",
    "zh:09d294305e11531cdee259b3e021453eafb18945ca4a20f3a42badbd5d82d0e1",
    "zh:6685db8db25b3d029e07bbdc912692735e2f3674c5a5551d36f24a57843a66a5",
    "zh:e6dd3aa1409f2c5087187c54c5103c30e60688a9a3dcc4dd3eb28b906a37e0bb",
  ]
}
