//! Expressions with the answers that `terraform console` 1.15.5 gave, as JSON.

use super::{assert_invalid, assert_values};

#[test]
fn operators() {
    assert_values(&[
        ("1 + 2 * 3 - 4 / 2", "5"),
        ("10 - 3 - 2", "5"),
        ("[7 % 3, -7 % 3, 5.5 % 2]", "[1,-1,1.5]"),
        (r#""1" + "2""#, "3"),
        (
            r#""${0.1 + 0.2} ${0.3 / 0.1} ${1e3} ${1.50}""#,
            r#""0.3 3 1000 1.5""#,
        ),
        ("1 < 2 == true", "true"),
        ("true || false && false", "true"),
        (
            r#"[1 == "1", null == null, [1] == [1], {a = 1} != {a = 2}]"#,
            "[false,true,true,true]",
        ),
        (r#"[!"true", -"2", !"0"]"#, "[false,-2,true]"),
        ("false && [][0]", "false"),
        ("[][0] && false", "false"),
        ("true || [][0]", "true"),
        ("null && false", "false"),
        ("false && null", "false"),
        ("true && null", "false"),
        ("null || true", "true"),
        (r#"true ? 1 : "a""#, r#""1""#),
        (r#"false ? "a" : true"#, r#""true""#),
        ("true ? 1 : [][0]", "1"),
        (r#"true ? null : "a""#, "null"),
        (r#"true ? [1] : ["a", "b"]"#, r#"["1"]"#),
        (r#"true ? {a = 1, b = "x"} : {}"#, r#"{"a":"1","b":"x"}"#),
        (r#""true" ? 1 : 2"#, "1"),
        ("false ? 1 : false ? 2 : 3", "3"),
    ]);
    assert_invalid(&[
        r#""a" < "b""#,
        "1 + null",
        "true && [][0]",
        "true ? 1 : false",
        r#"true ? "a" : []"#,
        "null ? 1 : 2",
    ]);
}

#[test]
fn collections_and_calls() {
    assert_values(&[
        (r#"{a = 1, a = 2, "a" = 3, "a" = 4}"#, r#"{"a":4}"#),
        (
            r#"{null = 1, true = 2, 3 = 4, ("a") = 5}"#,
            r#"{"3":4,"a":5,"null":1,"true":2}"#,
        ),
        (
            r#"[["a", "b"]["1"], ["a"].0, {"1" = 2}[1]]"#,
            r#"["b","a",2]"#,
        ),
        ("[{a = [1, 2]}, {a = [3]}][*].a[0]", "[1,3]"),
        ("[{a = [1, 2]}, {a = [3]}].*.a[0]", "[1,2]"),
        (r#"[null[*], "a"[*], {a = 1}[*].a]"#, r#"[[],["a"],[1]]"#),
        (
            r#"[for i, v in ["a", "b", "c"] : "${i}${v}" if v != "b"]"#,
            r#"["0a","2c"]"#,
        ),
        (
            "{for k, v in {b = 1, a = 1, c = 2} : v => k...}",
            r#"{"1":["a","b"],"2":["c"]}"#,
        ),
        (r#"[for k, v in toset(["b", "a"]) : k]"#, r#"["a","b"]"#),
        ("[for x in [1] : [for x in [2] : x]]", "[[2]]"),
        ("max([1, 3, 2]...)", "3"),
        (r#"core::upper("a")"#, r#""A""#),
        (r#"try([][0], {}.a, "c")"#, r#""c""#),
        ("[can(1), can([][0])]", "[true,false]"),
    ]);
    assert_invalid(&[
        "{(null) = 1}",
        "[1][-1]",
        "[1][0.5]",
        "{a = 1}.b",
        "{for v in [1, 1] : v => v}",
        r#"[for x in "a" : x]"#,
        "[for x in null : x]",
        "try([][0])",
        r#"upper("a", "b")"#,
    ]);
}

#[test]
fn quoted_templates() {
    assert_values(&[
        (r#""${[1]}""#, "[1]"),
        (r#""a${1}${true}""#, r#""a1true""#),
        (r#""$${a} %%{b} \u00e9\t\"\\""#, r#""${a} %{b} é\t\"\\""#),
        (r#""$${a}\n${1}""#, r#""${a}\n1""#),
        (r#""e\u0301" == "\u00e9""#, "true"),
        (r#""e${"\u0301"}" == "\u00e9""#, "true"),
        (r#""a \n ${~ "b" ~} \n c""#, r#""abc""#),
        (
            r#""%{ if true }a\n\"$${%{ else }b%{ endif }""#,
            r#""a\n\"${""#,
        ),
        (r#""%{ if false } a %{~ else ~} b %{ endif }""#, r#""b ""#),
        (
            r#""%{ for k, v in {a = 1, b = 2} }${k}=${v},%{ endfor }""#,
            r#""a=1,b=2,""#,
        ),
        (r#""%{ if true }${1}%{ endif }""#, r#""1""#),
    ]);
    assert_invalid(&[r#""a${null}""#, r#""a${[]}""#]);
}

#[test]
fn string_functions() {
    assert_values(&[
        (
            r#"format("%s-%d-%v-%t-%q-%%", "a", "2", 1.5, true, "<\"")"#,
            r#""a-2-1.5-true-\"\\u003c\\\"\"-%""#,
        ),
        (
            r#"format("%5s|%-5s|%05s|%.2s|%3d|%-3d|%03d|%+d", "a", "b", "c", "xyz", 1, 2, -3, 4)"#,
            r#""    a|b    |0000c|xy|  1|2  |-03|+4""#,
        ),
        (
            r#"format("%x %X %o %b", 255, 255, 8, 5)"#,
            r#""ff FF 10 101""#,
        ),
        (
            r#"format("%f %.2f %6.1f %.0f", 1.5, 3.14159, -2.26, 2.5)"#,
            r#""1.500000 3.14   -2.3 2""#,
        ),
        (r#"format("%[2]s %[1]s %s", "a", "b")"#, r#""b a b""#),
        (
            r#"format("%v %v %#v %v %v", [1, "a"], {a = null}, "s", null, 999999)"#,
            r#""[1,\"a\"] {\"a\":null} \"s\" null 999999""#,
        ),
        (r#"format("%v", 1000000)"#, r#""1e+06""#),
        (r#"format("%v", 123456789012)"#, r#""1.23456789012e+11""#),
        (r#"format("%v", 0.00001)"#, r#""1e-05""#),
        (
            r#"format("%6t|%.0s|%-03d", true, "abc", 1)"#,
            r#""true|abc|1  ""#,
        ),
        (r#"formatlist("%s=%s", ["a", "b"], 1)"#, r#"["a=1","b=1"]"#),
        (
            r#"[formatlist("%s", []), formatlist("a")]"#,
            r#"[[],["a"]]"#,
        ),
        (r#"join("-", ["a", 1], [true])"#, r#""a-1-true""#),
        (
            r#"[split(",", "a,,b"), split(",", ""), split("", "ab"), split("", "")]"#,
            r#"[["a","","b"],[""],["a","b"],[]]"#,
        ),
        (
            r#"[lower("ÀB"), upper("éß"), title("hello wor-ld a_b it's")]"#,
            r#"["àb","Éß","Hello Wor-Ld A_b It'S"]"#,
        ),
        (
            r#"[trim("?!a!", "!?"), trimprefix("aab", "a"), trimsuffix("a", "b"), trimspace(" a\n"), chomp("a\r\n\n\r")]"#,
            r#"["a","ab","a","a","a"]"#,
        ),
        (
            r#"[substr("hello", 1, 3), substr("hello", -3, -1), substr("hello", 9, 1), substr("hello", 1, 0)]"#,
            r#"["ell","llo","",""]"#,
        ),
        (
            r#"[substr("hello", -9, 2), substr("hello", -2, 0), substr("hello", 3, 9), substr("hello", -5, 0)]"#,
            r#"["he","lo","lo","hello"]"#,
        ),
        (
            r#"[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "")]"#,
            "[true,false,true]",
        ),
        (
            r#"[strrev("abq\u0301"), length("q\u0301\r\né")]"#,
            "[\"q\u{301}ba\",3]",
        ),
        (r#"indent(2, "a\nb\n")"#, r#""a\n  b\n  ""#),
        (
            r#"[replace("a.b", ".", "$1"), replace("ab", "", "-"), replace("a/b", "/", "-")]"#,
            r#"["a$1b","-a-b-","a-b"]"#,
        ),
        (
            r#"[replace("v1.2", "/v(\\d)\\.(\\d)/", "$2-$${1}x$1x$$"), replace("baac", "/a*/", "-")]"#,
            r#"["2-1x$","-b-c-"]"#,
        ),
        (
            r#"[regex("[a-z]+", "12ab"), regex("(a)(b)?", "a"), regex("(?P<x>a)(?P<y>b)", "ab")]"#,
            r#"["ab",["a",null],{"x":"a","y":"b"}]"#,
        ),
        (
            r#"[regexall("\\d", "1a2"), regexall("(a)", "aa"), regexall("x", "")]"#,
            r#"[["1","2"],[["a"],["a"]],[]]"#,
        ),
        (
            r#"[regex("^[\\w-.]+$", "a-b.c"), regex("[[a&&]+", "[&"), regex("\\<{a}", "<{a}"), regex("[]a]+", "]a")]"#,
            r#"["a-b.c","[\u0026","\u003c{a}","]a"]"#,
        ),
        (
            r#"[regex("[[:alpha:]]{2}", "1abc"), regex("[a-z0-9-_]+", "a-_"), regex("(?i)\\/\\_A", "/_a")]"#,
            r#"["ab","a-_","/_a"]"#,
        ),
    ]);
    assert_invalid(&[
        r#"format("%d", 1.5)"#,
        r#"format("%s", null)"#,
        r#"format("%s")"#,
        r#"format("%s", 1, 2)"#,
        r#"format("%z", 1)"#,
        r#"format("%")"#,
        r#"formatlist("%s%s", [1], [1, 2])"#,
        r#"join("-", [null])"#,
        r#"regex("a", "b")"#,
        r#"regex("(?P<x>a)(b)", "ab")"#,
        r#"regex("(?=a)", "a")"#,
        r#"regex("(a", "a")"#,
    ]);
}

#[test]
fn other_functions() {
    assert_values(&[
        (
            r#"[lookup({a = 1}, "a", 2), lookup({a = 1}, "b", null), lookup({a = null}, "a", 2), lookup({a = 1}, "a")]"#,
            "[1,null,null,1]",
        ),
        ("[element([1, 2], 3), element([1, 2, 3], -1)]", "[2,3]"),
        (r#"[length([]), length({a = 1}), length("")]"#, "[0,1,0]"),
        (
            "[merge({a = 1}, null, {a = 2, b = 3}), merge()]",
            r#"[{"a":2,"b":3},{}]"#,
        ),
        (r#"concat([1], [], ["a"])"#, r#"[1,"a"]"#),
        (
            r#"[coalesce(null, "", "a"), coalesce(1, "a"), coalescelist([], [1])]"#,
            r#"["a","1",[1]]"#,
        ),
        (r#"compact(["a", "", null, 1])"#, r#"["a","1"]"#),
        (
            r#"[contains(["a"], "a"), contains([1], "1"), contains([], 1)]"#,
            "[true,false,false]",
        ),
        (r#"distinct([2, 1, "2"])"#, r#"["2","1"]"#),
        (
            "flatten([1, [2, [3]], {a = [4]}, null])",
            r#"[1,2,3,{"a":[4]},null]"#,
        ),
        (
            "[keys({b = 1, a = 2}), values({b = 1, a = 2})]",
            r#"[["a","b"],[2,1]]"#,
        ),
        (
            r#"[one([]), one([1]), index(["a", "b"], "b")]"#,
            "[null,1,1]",
        ),
        (
            r#"[slice([1, 2, 3], 1, 2), sort([10, 9, "a"]), reverse([1, "a"]), chunklist([1, 2, 3], 2)]"#,
            r#"[[2],["10","9","a"],["a",1],[[1,2],[3]]]"#,
        ),
        (
            "[range(3), range(3, 1), range(0, 1, 0.5), range(0), range(-2), length(range(1024))]",
            "[[0,1,2],[3,2],[0,0.5],[],[0,-1],1024]",
        ),
        (r#"zipmap(["a", 1], [1, []])"#, r#"{"1":[],"a":1}"#),
        (
            r#"[alltrue([]), alltrue([true, "true"]), alltrue([null]), anytrue([]), anytrue([null, true])]"#,
            "[true,true,false,false,true]",
        ),
        (
            r#"[sum([1, "2", 0.5]), min(2, 1), abs(-1), ceil(7 / 3), floor(-1.5), pow(2, 10), signum(-3), parseint("-ff", 16)]"#,
            "[3.5,1,1,3,-2,1024,-1,-255]",
        ),
        (
            r#"[toset([10, 9, 10]), toset(["b", 1, null]), toset([{a = 2}, {a = 10}])]"#,
            r#"[[9,10],["1","b",null],[{"a":10},{"a":2}]]"#,
        ),
        (
            r#"[setunion([2], ["1"]), setintersection([1, 2], [2, 3], [2]), setsubtract([3, 1, 2], [2])]"#,
            r#"[["1","2"],[2],[1,3]]"#,
        ),
        (
            r#"setproduct(["b", "a"], [1, 2])"#,
            r#"[["b",1],["b",2],["a",1],["a",2]]"#,
        ),
        (
            r#"[tolist([1, "a"]), tomap({a = true, b = "x"}), tolist(null), tolist([{a = 1}, {a = "x"}])]"#,
            r#"[["1","a"],{"a":"true","b":"x"},null,[{"a":"1"},{"a":"x"}]]"#,
        ),
        (
            r#"[tostring(1), tostring(null), tonumber("1e2"), tonumber("007"), tobool("false"), tobool("1"), nonsensitive(1)]"#,
            r#"["1",null,100,7,false,true,1]"#,
        ),
        (
            r#"jsonencode({b = [1.5, null, 1e-7], a = "<é>&\n\u0008"})"#,
            r#""{\"a\":\"\\u003cé\\u003e\\u0026\\n\\b\",\"b\":[1.5,null,0.0000001]}""#,
        ),
        (
            r#"jsondecode("{\"a\": [1, true, null]}")"#,
            r#"{"a":[1,true,null]}"#,
        ),
        (
            r#"[base64encode("é"), base64decode("w6\nk="), urlencode("a b/é~*+")]"#,
            r#"["w6k=","é","a+b%2F%C3%A9~%2A%2B"]"#,
        ),
        (
            r#"[md5("a"), sha1("a")]"#,
            r#"["0cc175b9c0f1b6a831c399e269772661","86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"]"#,
        ),
        (
            r#"[sha256("a"), substr(sha512("a"), 0, 16)]"#,
            r#"["ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb","1f40fc92da241694"]"#,
        ),
        (
            r#"[base64sha256("a"), substr(base64sha512("a"), 0, 16)]"#,
            r#"["ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=","H0D8ktokFpR1CXnu"]"#,
        ),
        (
            r#"[basename("a/b/"), basename(""), basename("//"), dirname("a/b/"), dirname("a"), dirname("/a"), dirname("../../a")]"#,
            r#"["b",".","/","a/b",".","/","../.."]"#,
        ),
        (r#"abspath("/a/../../b/./c/")"#, r#""/b/c""#),
    ]);
    assert_invalid(&[
        r#"lookup({}, "a")"#,
        "element([], 0)",
        "length(1)",
        "merge([])",
        r#"coalesce("", null)"#,
        "coalescelist(null, [1])",
        r#"contains(["a"], null)"#,
        "one([1, 2])",
        "slice([1], 1, 0)",
        "range(1025)",
        "range(1, 2, -1)",
        "sum([])",
        "tolist([1, true])",
        "tolist([1, []])",
        r#"tonumber(" 1")"#,
        r#"tonumber("nan")"#,
        "tonumber(true)",
        "tobool(1)",
        r#"jsondecode("{")"#,
        r#"base64decode("/w==")"#,
    ]);
}

#[test]
fn heredocs_comments_and_line_breaks() {
    assert_values(&[
        ("<<E\n a\n  ${1}\nE", r#"" a\n  1\n""#),
        ("<<E\nE", r#""""#),
        (
            "<<-E\n    a\n\n \n      b ${1} c\n    E",
            r#""a\n\n \n  b 1 c\n""#,
        ),
        ("<<-E\n  a\nb${1}\n  c\n  E", r#""  a\nb1\n  c\n""#),
        ("<<-E\n${1}\n  c\n  E", r#""1\n  c\n""#),
        ("<<-E\r\n  a\r\n   b\r\n  E", r#""a\r\n b\r\n""#),
        (
            "<<-E\n  %{ for x in [1, 2] }\n    ${x}\n  %{ endfor }\n  E",
            r#""\n  1\n\n  2\n\n""#,
        ),
        (
            "<<-E\n  a\n  %{ for x in [1, 2] ~}\n    ${x}\n  %{ endfor ~}\n  b\n  E",
            r#""a\n    1\n    2\n  b\n""#,
        ),
        (
            "<<E\na\n\n  ${~ 1 ~}  \n\n b\\n $${c}\nE",
            r#""a\n\n1\n b\\n ${c}\n""#,
        ),
        ("upper(<<-E\n\ta\n\tE\n)", r#""A\n""#),
        ("# one\n1 /* two */ +\n2 // three", "3"),
        ("{for k in [1] : k => true\n? 1\n: 2}", r#"{"1":1}"#),
    ]);
}
