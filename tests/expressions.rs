//! `--expr` and `--missing` in the commands.

use std::path::Path;

use serde_json::json;

use crate::support::{run, save};

fn saved(folder: &Path, name: &str, values: &[f32], shape: &[usize]) -> String {
    let path = folder.join(name).with_extension("npy");
    save(&path, values, shape);
    path.display().to_string()
}

#[test]
fn x_is_each_tensor_and_names_alone_give_one() {
    let folder = tempfile::tempdir().unwrap();
    saved(folder.path(), "a", &[1.0, 2.0, 3.0, 4.0], &[2, 2]);
    saved(folder.path(), "step-2", &[10.0, 20.0], &[2]);
    let path = folder.path().to_str().unwrap();
    let stats = run(&["stats", path, "--expr", "sum(x)", "--order", "name", "--json"]).json(0);
    let totals =
        [0, 1].map(|nth| &stats["tensors"][nth]).map(|one| json!([one["name"], one["max"]]));
    assert_eq!(totals, [json!(["a", 10.0]), json!(["step-2", 30.0])]);
    let printed = run(&["print", path, "--expr", "`step-2` - a", "--slice", "-1", "--json"]);
    assert_eq!(printed.json(0), json!([7.0, 16.0]));
}

#[test]
fn a_mistake_is_marked_under_its_place() {
    let ran = run(&["print", "specials.npy", "--expr", "1 + sofmax(x, -1)"]);
    ran.fails_saying("did you mean softmax?");
    let lines: Vec<_> = ran.stderr.lines().collect();
    let marked = lines.iter().position(|line| line.contains("^^^^^^")).unwrap();
    assert_eq!(lines[marked].find('^'), lines[marked - 1].find("sofmax"));
    run(&["print", "specials.npy", "--expr", "x + x[:, :3]"]).fails_saying("[2, 4] and [2, 3]");
}

#[test]
fn missing_values_are_no_hits_but_a_computed_nan_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = saved(folder.path(), "t", &[f32::NAN, -999.0, -1.0, 3.0], &[4]);
    let with = |command: &str, more: &[&str]| {
        run(&[&[command, path.as_str(), "--missing", "nan,-999", "--json"], more].concat())
    };
    let stats = &with("stats", &[]).json(0)["tensors"][0];
    assert_eq!(json!([stats["missing"], stats["nan"], stats["mean"]]), json!([2, 0, 1.0]));
    assert_eq!(with("check", &[]).json(0)["count"], 0);
    assert_eq!(with("check", &["--expr", "log(x)"]).json(1)["tensors"][0]["hits"], json!([[2]]));
    assert_eq!(with("print", &["--expr", "sum(x)"]).json(0), json!(2.0));
}

#[test]
fn diff_computes_on_both_sides() {
    let folder = tempfile::tempdir().unwrap();
    let want = saved(folder.path(), "want", &[1.0, 2.0, 3.0, 5.0], &[2, 2]);
    let shifted = saved(folder.path(), "shifted", &[9.0, 10.0, 4.0, 6.0], &[2, 2]);
    assert_eq!(run(&["diff", &want, &shifted]).status, 1);
    assert_eq!(run(&["diff", &want, &shifted, "--expr", "softmax(x, -1)"]).status, 0);
}

#[test]
fn a_value_that_one_side_lacks_is_a_mismatch_and_no_error() {
    let folder = tempfile::tempdir().unwrap();
    let want = saved(folder.path(), "want", &[1e-12, 2.0, 0.0, 5.0], &[4]);
    let got = saved(folder.path(), "got", &[0.0, 2.0, -999.0, -999.0], &[4]);
    let report = run(&["diff", &want, &got, "--missing", "0,-999", "--json"]).json(1);
    let pair = &report["tensors"][0];
    assert_eq!(json!([pair["mismatches"], pair["max_abs"]]), json!([2, 0.0]));
    let count = |missing: &[&str]| {
        run(&[&["print", &got, "--expr", "sum(ismissing(x))", "--json"], missing].concat()).json(0)
    };
    assert_eq!([count(&["--missing", "-999"]), count(&[])], [json!(2), json!(0)]);
}

#[test]
fn what_numpy_would_read_otherwise_is_refused() {
    for bitwise in ["view(x, int8) & 1", "~x", "(x > 0) | x"] {
        run(&["print", "specials.npy", "--expr", bitwise]).fails_saying("never work on bits");
    }
    run(&["print", "specials.npy", "--expr", "std(x, ddof=1)"]).fails_saying("only keywords");
    run(&["check", "specials.npy", "--expr", "x > 5"]).fails_saying("--check 'x == 1'");
}
