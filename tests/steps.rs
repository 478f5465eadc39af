//! `--stack` in the commands.

use serde_json::json;

use crate::support::{run, save};

#[test]
fn a_stack_goes_by_the_steps_numbers_and_names_a_misfit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let write =
        |name: &str, values: &[f32]| save(&folder.path().join(name), values, &[values.len()]);
    write("u_10.npy", &[10.0, f32::NAN]);
    write("u_9.npy", &[9.0, 0.0]);
    write("u_100.npy", &[100.0, 1.0]);
    write("layer_1.npy", &[1.0]);
    write("layer_2.npy", &[2.0]);
    let first_cells = |pattern| {
        run(&["print", path, "--stack", "-t", pattern, "--slice", ":, 0", "--json"]).json(0)
    };
    assert_eq!(
        [first_cells("u"), first_cells("u_1*")],
        [json!([9.0, 10.0, 100.0]), json!([10.0, 100.0])]
    );
    let checked = run(&["check", path, "--stack"]);
    assert!(checked.stdout.contains("[1, 1]  NaN  at step 10"), "{}", checked.stdout);
    assert!(checked.stdout.contains("in 1 of 3 tensors"), "{}", checked.stdout);
    assert_eq!(run(&["diff", path, path, "--stack", "--json"]).json(0)["verdict"], "identical");

    write("u_11.npy", &[11.0]);
    run(&["print", path, "--stack", "-t", "u"])
        .fails_saying("u_9 is float32 [2], but u_11 is float32 [1]");
    run(&["print", "specials.npy", "specials.npy", "--stack", "-t", "none"])
        .fails_saying("no tensor matches");
}
