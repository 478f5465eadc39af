//! Text that people type, and text that files hold.

use std::fs;

use serde_json::json;

use crate::support::{Ran, command, run, save};

fn run_in(folder: &tempfile::TempDir, args: &[&str]) -> Ran {
    command(args).current_dir(folder).output().unwrap().into()
}

/// A folder `demo`, of two tensors that both hold a NaN.
fn two_steps() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("demo")).unwrap();
    for name in ["a.npy", "b.npy"] {
        save(&folder.path().join("demo").join(name), &[f32::NAN], &[1]);
    }
    folder
}

#[test]
fn flags_take_what_people_write() {
    let plain = run(&[
        "print",
        "fortran_big_endian.npy",
        "--shape",
        "4,6",
        "--slice",
        "1,2:",
        "--precision",
        "1",
    ])
    .stdout;
    for [shape, slice] in
        [["4x6", "1 2:"], ["torch.Size([4, 6])", "x[1, 2:]"], [" (4, -1) ", "( 1 , 2 : )"]]
    {
        let args = [
            "print",
            "fortran_big_endian.npy",
            "--shape",
            shape,
            "--slice",
            slice,
            "--precision",
            " 1",
            "--colour",
            "NEVER",
            "-t",
            "FORTRAN*",
        ];
        let ran = run(&args);
        assert_eq!((ran.status, &ran.stdout), (0, &plain), "{}", ran.stderr);
    }
}

#[test]
fn an_order_file_is_read_however_it_was_saved_and_its_mistakes_are_named() {
    let folder = two_steps();
    let check = |order: &str| {
        fs::write(folder.path().join("order"), order).unwrap();
        run_in(&folder, &["check", "./demo", "--order", "order", "--json"])
    };
    assert_eq!(check("\u{feff}b.npy\r\n a\r\n").json(1)["origin"]["tensor"], "b");
    assert!(check("bb\na").stderr.contains("come last: b"));
    check("B\nA").fails_saying("names none of the tensors");

    fs::write(folder.path().join("demo/run.jsonl"), r#"{"name": "z", "file": "b.npy"}"#).unwrap();
    assert_eq!(run_in(&folder, &["check", "./demo", "--json"]).json(1)["origin"]["tensor"], "z");
}

#[test]
fn a_printed_command_cannot_be_mistaken_for_another() {
    let said = run_in(&two_steps(), &["check", "demo", "--order", "name"]).stdout;
    assert!(said.contains("tensor-tui ./demo --order name"), "{said}");
}

#[test]
fn names_stay_text_and_namesakes_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let tensor = r#""a\u001b\u009b\u202e":{"dtype":"U8","shape":[],"data_offsets":[0,1]}"#;
    let header = format!("{{{tensor},{tensor}}}");
    fs::write(
        folder.path().join("t"),
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[0]].concat(),
    )
    .unwrap();
    for args in [
        &["info", "t"][..],
        &["stats", "t", "--json"],
        &["check", "t", "--check", "zero"],
        &["print", "t"],
        &["diff", "t", "t", "--json"],
    ] {
        let said = run_in(&folder, args).stdout;
        assert!(said.contains("202e") && !said.contains(['\x1b', '\u{9b}', '\u{202e}']), "{said}");
    }
    assert_eq!(
        run_in(&folder, &["info", "t", "--json"]).json(0)["tensors"][1]["name"],
        json!("a\x1b\u{9b}\u{202e}#2")
    );
}

#[test]
fn a_missing_tensor_is_in_the_verdict_and_can_fail_it() {
    let folder = two_steps();
    let ran = run_in(&folder, &["diff", "demo", "demo/a.npy"]);
    assert!(
        ran.status == 0 && ran.stdout.starts_with("identical: every value of 1 tensor; 1 unpaired"),
        "{}",
        ran.stdout
    );
    assert_eq!(run_in(&folder, &["diff", "demo", "demo/a.npy", "--require-all"]).status, 2);
}
