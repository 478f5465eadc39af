//! Numbers as text, saved in the ways that people save them.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tensor_tui_formats::{Catalogue, Options, open};

use crate::build::{folder, npy};

/// The shape, the values and any labels, or else the message.
fn read(text: impl AsRef<[u8]>) -> String {
    match open(&[folder(&[("t.txt", text.as_ref())]).path().join("t.txt")]) {
        Ok(entries) => {
            let tensor = entries[0].tensor().unwrap();
            let labels =
                entries[0].axes().last().and_then(|axis| axis.names()).map(|all| all.join("|"));
            format!(
                "{:?} {:?} {}",
                tensor.shape(),
                tensor.to_vec::<f64>().unwrap(),
                labels.unwrap_or_default()
            )
            .trim()
            .into()
        }
        Err(error) => error.to_string().split_once("t.txt: ").unwrap().1.into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_dialect_gives_the_same_table(
        (width, values) in (2..5_usize, 1..5_usize).prop_flat_map(|(width, height)| {
            let value = select(vec![0.5, -12.25, 3.0, 1e-7, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
            (Just(width), prop::collection::vec(value, width * height))
        }),
        (separator, point) in select(vec![(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", "."), (" ", ","), (" | ", ".")]),
        line_end in select(vec!["\n", "\r\n", "\r", "\n\n", "\r\r\n"]),
        title in select(vec!["", "Results of run 12", "# made today", "% a, b; c"]),
        flags in any::<[bool; 5]>(),
    ) {
        let [has_header, has_trailing_separator, is_upper_case, is_utf16, is_quoted] = flags;
        let names: Vec<_> = (0..width).map(|column| format!("Größe{column}")).collect();
        let line = |cells: Vec<String>| {
            let quote = if is_quoted { "\"" } else { "" };
            let cells: Vec<_> = cells.iter().map(|cell| format!("{quote}{cell}{quote}")).collect();
            cells.join(separator) + if has_trailing_separator { separator } else { "" }
        };
        let spell = |value: &f64| {
            let text = format!("{value:?}").replace('.', point);
            if is_upper_case { text.to_uppercase() } else { text }
        };
        let rows = values.chunks(width).map(|row| line(row.iter().map(spell).collect()));
        let lines: Vec<_> = [title.into()].into_iter().chain(has_header.then(|| line(names.clone()))).chain(rows).collect();
        let text = lines.join(line_end);
        let utf16 = || format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let read = read(if is_utf16 { utf16() } else { text.clone().into_bytes() });
        let table = format!("{:?} {values:?}", [values.len() / width, width]);
        prop_assert!(read.starts_with(&table), "{text:?} gave {read}");
        prop_assert!(!has_header || read.ends_with(&names.join("|")), "{text:?} gave {read}");
    }
}

#[test]
fn the_spellings_of_c_fortran_and_spreadsheets() {
    let nans = "-nan nan(ind) -1.#IND00 1.#QNAN NaNQ #N/A #DIV/0! NA null";
    assert_eq!(read(nans), format!("[1, 9] {:?}", [f64::NAN; 9]));
    assert_eq!(
        read("#NUM!,1\n-1.#INF00,+Infinity\n∞,−2"),
        "[3, 2] [NaN, 1.0, -inf, inf, inf, -2.0]"
    );
    assert_eq!(read(" 1.5D+02 0.1-100 0x1.8p-1 # a remark"), "[1, 3] [150.0, 1e-101, 0.75]");
}

#[test]
fn headers_titles_and_empty_cells() {
    for (text, table) in [
        ("Title,,\n,,\na,b,c\n1,,3\n,,\n", "[2, 3] [1.0, NaN, 3.0, NaN, NaN, NaN] a|b|c"),
        ("a,b\n1,\n2,\n", "[2, 2] [1.0, NaN, 2.0, NaN] a|b"),
        ("1,2,\n3,4,5\n", "[2, 3] [1.0, 2.0, NaN, 3.0, 4.0, 5.0]"),
        ("1,2,\n3,4", "[2, 2] [1.0, 2.0, 3.0, 4.0]"),
        (",0,1\n0,2.5,3\n", "[1, 3] [0.0, 2.5, 3.0] |0|1"),
        (",0\n0,2.5\n", "[1, 2] [0.0, 2.5] |0"),
        ("1,2\n#SPILL!,4\n#¡DIV/0!,#N/D\n", "[3, 2] [1.0, 2.0, NaN, 4.0, NaN, NaN]"),
        ("*********\nThe matrix A\n1 2\n", "[1, 2] [1.0, 2.0]"),
        ("# x y\n1 2\n", "[1, 2] [1.0, 2.0] x|y"),
        ("loss\n1.5\n2\n", "[2, 1] [1.5, 2.0] loss"),
        ("\"a, b\",c\n\"1,5\",2\n", "[1, 2] [1.5, 2.0] a, b|c"),
        ("sep=;\n1,05\n2,5\n", "[2, 1] [1.05, 2.5]"),
    ] {
        assert_eq!(read(text), table, "{text:?}");
    }
    assert_eq!(read(b"t \xb0C,p\n1,2.5\n"), "[1, 2] [1.0, 2.5] t \u{fffd}C|p");
}

#[test]
fn nested_lists() {
    assert_eq!(read("[[[1, \"nan\"]],\n [[-Infinity, null]]]"), "[2, 1, 2] [1.0, NaN, -inf, NaN]");
    assert_eq!(read("[[1. 2.]\n [3. 4.]]\n"), "[2, 2] [1.0, 2.0, 3.0, 4.0]");
    assert_eq!(read("[[], []]"), "[2, 0] []");
}

#[test]
fn what_is_ragged_or_ambiguous_is_refused_with_its_line() {
    for (text, message) in [
        ("# c\n1 2\n\n3\n", "line 4 has 1 value, but line 2 has 2"),
        ("1,2\n3,4,5\n", "line 2 has 3 values, but line 1 has 2"),
        ("1,2,\n3,\n", "line 2 has 1 value, but line 1 has 2"),
        ("1,2,x\n3,4,5\n", "line 1: \"x\" is not a number"),
        (" **** ****\n 1.0 2.0\n", "line 1: \"****\" is not a number"),
        ("1,2\n#####,4\n", "line 2: \"#####\" is not a number"),
        ("(1.5),2\n3,4\n", "line 1: \"(1.5)\" is not a number"),
        ("1.0f, nanf,\n2.0, 3.0,\n", "line 1: \"1.0f\" is not a number"),
        ("row 0: nan nan\n1 2\n", "line 1: \"row\" is not a number"),
        ("{1,2},\n{3,4}\n", "no table of numbers"),
        ("1.0.0\n2.5\n", "line 1: \"1.0.0\" is not a number"),
        ("1,2\n3,4\ndone\n", "line 3: \"done\" is not a number"),
        ("name,v\nfoo,1\n", "line 2: \"foo\" is not a number"),
        ("1,5\n2,05\n", "line 2: \"2,05\" may be two numbers"),
        ("loss\n1,5\n", "line 2: \"1,5\" may be two numbers"),
        ("1,234\t5\n", "line 1: the comma in \"1,234\" may mark decimals or thousands"),
        ("1.234;5\n2,5;6\n", "line 1: \"1.234\" has a point"),
        ("[[1, 2],\n [3]]", "line 2: a list has 1 items"),
        ("[1, [2]]", "line 1: a list stands among numbers"),
        ("[[1], 2]", "line 1: a number stands among lists"),
        ("[1, ..., 9]", "printed abridged"),
        ("[[1, 2],", "truncated"),
        ("[1]\n[2]", "line 2: more follows"),
    ] {
        assert!(read(text).contains(message), "{text:?} gave {}", read(text));
    }
    assert!(read("[".repeat(100_000)).contains("the limit"));
}

#[test]
fn in_a_folder_text_is_read_only_if_the_index_lists_it() {
    let index = br#"{"name":"listed","file":"a.txt"}"#;
    let folder = folder(&[
        ("a.txt", b"1 2"),
        ("b.csv", b"nan,1\n2,3\n"),
        ("c.npy", &npy(&[1])),
        ("run.jsonl", index),
    ]);
    let catalogue = Catalogue::open(&[folder.path()], &Options::default()).unwrap();
    assert_eq!(
        catalogue.entries.iter().map(|entry| entry.name()).collect::<Vec<_>>(),
        ["listed", "c"]
    );
    assert_eq!(catalogue.passed_over[0].path, folder.path().join("b.csv"));
}
