//! The outline pass and the summary built from it, beside a full parse by hcl-edit.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use tfinit::internals::workload;

const SECTION: &str = r#"
# One service, with its role.
module "service_NUMBER" {
  source  = "acme/service/aws"
  version = "~> 4.2"
  name    = "${var.prefix}-service-NUMBER"
  subnets = [for subnet in data.aws_subnet.private : subnet.id if subnet.available]
}

resource "aws_iam_role" "service_NUMBER" {
  count = var.enabled ? 1 : 0
  tags  = merge(local.tags, { Name = "service-NUMBER", Tier = 2 })

  assume_role_policy = <<-POLICY
    { "Statement": [{ "Effect": "Allow", "Principal": { "AWS": "${local.account}" } }] }
  POLICY

  lifecycle {
    ignore_changes = [tags["Owner"]]
  }
}
"#;

pub fn bench(criterion: &mut Criterion) {
    let text: String = (0..500)
        .map(|number| SECTION.replace("NUMBER", &number.to_string()))
        .collect();
    let mut group = criterion.benchmark_group("outline");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("pass", |bencher| {
        bencher.iter(|| workload::outline(black_box(text.as_bytes())))
    });
    group.bench_function("summary", |bencher| {
        bencher.iter(|| workload::summarise(black_box(text.as_bytes())))
    });
    group.bench_function("hcl-edit", |bencher| {
        bencher.iter(|| hcl::edit::parser::parse_body(&text).unwrap())
    });
}
