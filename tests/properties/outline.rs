//! The outline pass against hcl-edit, and the summary of damaged modules.

use proptest::prelude::*;
use tfinit::internals::check;

use crate::hcl_grammar;
use crate::support::{mutated, one_of, seeded};

const TOKENS: &[&str] = &[
    "", "\"", "{", "}", "[", "]", "(", ")", ",", ".", "\n", "=", ":", "?", "${", "%{", "\\", "#",
    "/*", "*", "1", " ", "é", "\u{1b}", "null",
];

const MODULES: &[&str] = &[
    "terraform {\n required_version = \">= 1\"\n required_providers {\n a = { source = \"x/a\", version = \"~> 1\", \
     configuration_aliases = [a.b] }\n }\n backend \"s3\" {}\n}\n",
    "module \"m\" {\n source = \"a/b/c\"\n version = \"1\"\n providers = { a = a.b }\n}\nprovider \"a\" { alias = \"b\" }\n",
    "variable \"v\" {\n type = list(string)\n default = []\n}\nresource \"a_b\" \"c\" { provider = a.b }\n",
    r#"{"module": {"m": {"source": "./m", "providers": {"a": "a.b"}}}, "locals": [{"l": [1, null]}]}"#,
    r#"{"terraform": {"required_providers": {"a": {"source": "x/a"}}}, "resource": {"a_b": {"c": {}}}}"#,
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn generated_files_read_as_with_hcl_edit(text in hcl_grammar::file()) {
        let taken = check::outline(text.as_bytes());
        prop_assert!(taken.native && taken.hcl_edit, "{taken:?}");
    }

    #[test]
    fn mutated_files_get_hcl_edits_verdict(text in mutated(hcl_grammar::file(), TOKENS)) {
        let taken = check::outline(text.as_bytes());
        prop_assert!(taken.native == taken.hcl_edit || is_known_fault(&text, taken), "{taken:?}");
    }

    #[test]
    fn a_damaged_module_is_never_both_native_and_json(text in mutated(one_of(MODULES), TOKENS)) {
        let taken = check::outline(text.as_bytes());
        prop_assert!(!(taken.native && taken.json));
    }
}

/// hcl-edit takes a raw line break in a quoted string.
fn is_known_fault(text: &str, taken: check::Taken) -> bool {
    let error = check::syntax_error(text.as_bytes()).unwrap_or_default();
    taken.hcl_edit && error == "Expected the closing quote, but found the end of the line."
}
