//! What Terraform takes and refuses, where parsers are known to disagree.

use super::*;

#[test]
fn valid_files_are_taken() {
    let sources: [&[u8]; 16] = [
        b"",
        b"a = f(1.e3, x.*[0].*, 1.5...)",
        b"a = (x[\n*\n])",
        b"a = { x = 1, x = 2 }",
        b"a = <<E\nx\nE\"\n${1}E\n  E\n",
        b"a = { for k in x : k => c\n? 1 : 2... if k }",
        b"\xef\xbb\xbfa = 1e999 # caf\xe9",
        b"a = <<-E\r\n%{ if true ~}x%{ else }$${%{ endif }\r\nE\r\nb { c = 1 }\r\n",
        b"a = provider::ns::f(x.0.y, z[*].w.*.v...)",
        b"a = \"${\n1\n}\\u00e9 100% $\"",
        b"b x \"y\" /* c */ {}\n",
        b"a = [\n  for x in y :\n  !-x\n]",
        b"a = { (k) : 1\n \"l\" = 2, }",
        "été = 1".as_bytes(),
        b"a = format(1,\n)",
        b"a = b ? c ? 1 : 2 : d ? 3 : 4",
    ];
    for source in sources {
        assert!(
            parse(source).is_ok(),
            "{}: {:?}",
            source.escape_ascii(),
            parse(source)
        );
    }
}

#[test]
fn invalid_files_are_refused() {
    let sources: [&[u8]; 25] = [
        b"a = x.*.y.*",
        b"a = x[\n*]",
        b"a = x[*\n]",
        b"a = 1e3.0",
        b"a = 1.5.e3",
        b"a = x.0.e1",
        b"a = 1e99999999999",
        // Terraform's defect: it takes this byte and the next two, whatever they are, for a letter.
        b"a = caf\xe9.b",
        b"a = 1 + * 2",
        b"a = \"x\ny\"",
        b"a = x.0.1",
        b"a = <<E\nx\ry\nE\n",
        b"a = <<E\nx\nE",
        b"a = \"\xe9\"",
        b"a = \"\\d\"",
        b"a = 1\na = 2",
        b"a = 1 b = 2",
        b"b { c {} }",
        b"b {\nc = 1 }",
        b"b \"${x}\" {}",
        b"a = \"%{ if x }\"",
        b"a = [for k, v in x : k => v]",
        b"a = b\n? 1 : 2",
        b"/* open",
        b"b {\n",
    ];
    for source in sources {
        assert!(parse(source).is_err(), "{}", source.escape_ascii());
    }
}

#[test]
fn expressions_give_up_their_parts() {
    let body = parse(b"a = { \"k\" : \"\\u0041$${\", l = [p.q[0].r] } # end").unwrap();
    let entries = body.attributes[0].value.entries().unwrap();
    assert_eq!(entries[0].0.reference().unwrap(), ["k"]);
    assert_eq!(entries[0].1.literal().unwrap(), "A${");
    assert_eq!(
        entries[1].1.items().unwrap()[0].reference().unwrap(),
        ["p", "q"]
    );
}

#[test]
fn json_blocks_follow_the_schema() {
    let labels = |kind: &str, name: &str| (kind.is_empty() && name == "b").then_some(1);
    let source = br#"[{"//": 1, "b": {"x": [{"v": 1}, {}]}}, {"b": [{"y": {}}]}]"#;
    let body = parse_file("a.json", source, labels).unwrap();
    let found: Vec<_> = body
        .blocks
        .iter()
        .map(|block| (&*block.labels[0], block.body.attributes.len()))
        .collect();
    assert_eq!(found, [("x", 1), ("x", 0), ("y", 0)]);
}

#[test]
fn json_may_repeat_a_name_only_where_it_could_be_a_block() {
    let labels = |kind: &str, _: &str| kind.is_empty().then_some(0);
    assert!(
        parse_file(
            "a.json",
            br#"{"resource": {"ingress": {}, "ingress": {}}}"#,
            labels
        )
        .is_ok()
    );
    assert!(parse_file("a.json", br#"{"locals": {"a": 1, "a": 2}}"#, labels).is_err());
}
