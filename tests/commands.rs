use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::process::Stdio;

use ndarray::{Array2, array};
use serde_json::json;

use crate::support::{command, fixtures, run, save};

#[test]
fn print_matches_numpy_character_for_character() {
    let printed = fs::read_to_string(fixtures().join("printed.json")).unwrap();
    for (name, expected) in serde_json::from_str::<BTreeMap<String, String>>(&printed).unwrap() {
        assert_eq!(run(&["print", &format!("{name}.npy")]).stdout, expected + "\n", "{name}");
    }
}

#[test]
fn print_gives_strict_json_and_one_line() {
    let values = run(&["print", "specials.npy", "--slice", "-1", "--json"]).json(0);
    assert_eq!(values, json!(["inf", "-inf", values[2], -2.5]));
    assert!((values[2].as_f64().unwrap() / f64::from(1e-40_f32) - 1.0).abs() < 1e-12);
    assert_eq!(run(&["print", "ids.npy", "--json"]).json(0)[0], json!(u64::MAX));
    let line = run(&["print", "records.npy", "-t", "id", "--style", "compact"]).stdout;
    assert_eq!(line, "Tensor([2], uint8, cpu, [1, 2])\n");
    run(&["print", "records.npy", "--json"]).fails_saying("-t");
}

#[test]
fn check_counts_everything_and_lists_up_to_the_limit() {
    let report = run(&["check", "specials.npy", "--limit", "2", "--json"]).json(1);
    assert_eq!((&report["schema"], &report["count"]), (&json!(1), &json!(3)));
    assert_eq!(report["first"], json!({"tensor": "specials", "index": [0, 3]}));
    assert_eq!(report["tensors"][0]["hits"], json!([[0, 3], [1, 0]]));
    assert_eq!(report["tensors"][0]["truncated"], true);
    assert_eq!(run(&["check", "half.npy", "--json"]).json(0)["first"], json!(null));
    insta::assert_snapshot!(
        run(&["check", "specials.npy", "half.npy", "appended.npy", "--order", "name"]).stdout
    );
}

#[test]
fn check_says_where_and_stats_draws_a_histogram() {
    let found =
        &run(&["check", "abridged.npy", "--check", "x >= 520", "--json"]).json(1)["tensors"][0];
    assert_eq!((&found["where"], &found["fill"]), (&json!("[28:30, :]"), &json!(1.0)));
    let histogram = &run(&["stats", "specials.npy", "--histogram", "--json"]).json(0)["tensors"][0]
        ["histogram"];
    assert_eq!(
        histogram["bars"]
            .as_array()
            .unwrap()
            .iter()
            .map(|bar| bar["count"].as_u64().unwrap())
            .sum::<u64>(),
        5
    );
    insta::assert_snapshot!(run(&["stats", "abridged.npy", "--histogram"]).stdout);
}

#[test]
fn a_png_shows_one_nan_among_a_million() {
    let folder = tempfile::tempdir().unwrap();
    let [npy, png] = ["x.npy", "x.png"].map(|name| folder.path().join(name).display().to_string());
    let values: Vec<_> = (0..1_200_000).map(|i| if i == 77_777 { f32::NAN } else { 0.0 }).collect();
    save(npy.as_ref(), &values, &[600, 2000]);
    assert_eq!(run(&["export", &npy, "-o", &png]).status, 0);
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(png).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    let odd = bytes.chunks(3).enumerate().filter(|(_, pixel)| *pixel != &bytes[..3]);
    assert_eq!(
        odd.map(|(at, _)| (at / width, at % width)).collect::<Vec<_>>(),
        [(38 / 2, 1777 / 2)]
    );
}

#[test]
fn a_png_of_an_image_keeps_its_proportions() {
    let folder = tempfile::tempdir().unwrap();
    let [npy, png] = ["x.npy", "x.png"].map(|name| folder.path().join(name).display().to_string());
    save(npy.as_ref(), &vec![1_f32; 800 * 1200], &[800, 1200]);
    assert_eq!(run(&["export", &npy, "-o", &png]).status, 0);
    let file = std::io::Cursor::new(fs::read(png).unwrap());
    assert_eq!(png::Decoder::new(file).read_info().unwrap().info().size(), (600, 400));
}

#[test]
fn first_and_argmin_are_row_major_in_a_fortran_file() {
    let report = run(&["check", "fortran_big_endian.npy", "--check", "x > 0.5", "--json"]).json(1);
    assert_eq!(report["first"]["index"], json!([0, 2, 0]));
    let stats = &run(&["stats", "fortran_big_endian.npy", "--json"]).json(0)["tensors"][0];
    assert_eq!((&stats["argmax"], &stats["mean"]), (&json!([1, 2, 3]), &json!(1.625)));
}

#[test]
fn summaries_read_well_and_a_pipe_gets_one() {
    assert_eq!(run(&["specials.npy"]).stdout, run(&["stats", "specials.npy"]).stdout);
    let runs = [["info", "records.npy"], ["stats", "specials.npy"], ["stats", "records.npy"]];
    insta::assert_snapshot!(runs.map(|args| run(&args).stdout).join("\n"));
}

#[test]
fn unread_numbers_never_get_a_clean_verdict() {
    run(&["check", "half.npy", "float8.npy"]).fails_saying("--dtype");
    assert_eq!(run(&["check", "float8.npy", "--dtype", "E4M3FN", "--json"]).json(1)["count"], 1);
    run(&["check", "strings.npy"]).fails_saying("not numbers");
    run(&["stats", "objects.npy"]).fails_saying("no array inside");
    let mixed = run(&["check", "half.npy", "strings.npy", "objects.npy"]);
    assert!(mixed.status == 0 && mixed.stderr.contains("skipped strings.npy"));
    let listed = run(&["info", "objects.npy", "--json"]).json(0);
    assert!(listed["tensors"][0]["unreadable"].as_str().unwrap().contains("pickled"));
}

#[test]
fn mistakes_name_the_file_and_the_cause() {
    run(&["check", "absent.npy"]).fails_saying("absent.npy: no such file");
    run(&["print", "half.npy", "--slice", "5"]).fails_saying("half.npy: index 5 is outside axis 0");
    run(&["info", "records.npy", "-t", "z*"]).fails_saying("there is records.id, records.at.xy");
    run(&["info", "ids.npy", "--dtype", "complex128"]).fails_saying("not a multiple of 16");
}

#[test]
fn export_writes_what_other_readers_load_and_destroys_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let [npy, csv] = ["a.npy", "a.CSV"].map(|name| folder.path().join(name).display().to_string());
    let export = ["export", "fortran_big_endian.npy", "--slice", "0, :2, ::-2", "-o"];
    for out in [&npy, &csv] {
        assert_eq!(run(&[&export[..], &[out]].concat()).status, 0);
    }
    let loaded: Array2<f64> = ndarray_npy::read_npy(&npy).unwrap();
    assert_eq!(loaded, array![[-0.5, -1.0], [0.5, 0.0]]);
    assert_eq!(fs::read_to_string(&csv).unwrap(), "-0.5,-1.0\n0.5,0.0\n");

    run(&["export", "strings.npy", "-o", &csv]).fails_saying("--force");
    assert_eq!(run(&["export", "strings.npy", "-o", &csv, "--force"]).status, 0);
    assert_eq!(fs::read_to_string(&csv).unwrap(), "\"naïve\"\n\"'=1+1\"\n\"\"\n");
    run(&["export", &npy, "-o", &npy, "--force"]).fails_saying("never modified");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_draws_no_complaint() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    save(&path, &vec![0.25; 200_000], &[200_000]);
    let mut command = command(&["print", path.to_str().unwrap(), "--json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_origin_passes_over_a_mask_and_standard_input_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let causal: Vec<_> =
        (0..36).map(|i| if i % 6 > i / 6 { f32::NEG_INFINITY } else { 0.0 }).collect();
    save(&folder.path().join("step9.npy"), &causal, &[6, 6]);
    save(&folder.path().join("step10.npy"), &[0.0, f32::NAN], &[2]);
    let args = ["check", folder.path().to_str().unwrap(), "--order", "name"];
    let report = run(&[&args[..], &["--json"]].concat()).json(1);
    assert_eq!(
        (&report["first"]["tensor"], &report["origin"]),
        (&json!("step9"), &json!({"tensor": "step10", "index": [1]}))
    );
    let ending =
        "The -Inf in step9 is taken as a mask.\nThe origin is step10[1] = NaN, after step9.";
    assert!(run(&args).stdout.contains(ending));

    let piped = command(&["print", "-"])
        .stdin(fs::File::open(folder.path().join("step10.npy")).unwrap())
        .output();
    assert_eq!(piped.unwrap().stdout, b"[ 0. nan]\n");
}

#[test]
fn several_tensors_are_exported_as_npz_but_never_over_one_of_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    save(path("b.npy").as_ref(), &[1.0, 2.0], &[2]);
    save(path("a.npy").as_ref(), &[3.0], &[]);
    assert_eq!(run(&["export", &path(""), "--order", "name", "-o", &path("all.npz")]).status, 0);
    let printed = run(&["print", &path("all.npz"), "--style", "compact"]).stdout;
    assert!(printed.starts_with("a: ") && printed.ends_with("[1.0, 2.0])\n"), "{printed}");
    run(&["export", &path(""), "-o", &path("all.npz"), "--force"]).fails_saying("this is an input");
}

#[test]
fn completions_and_the_man_page_reach_the_flags_of_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&["completions", shell]).stdout.contains("histogram"), "{shell}");
    }
    assert!(run(&["man"]).stdout.contains(r"\-\-histogram"));
}

#[test]
fn export_writes_to_standard_output() {
    let csv = run(&["export", "specials.npy", "--slice", "0, :1", "-o", "-", "--format", "csv"]);
    assert_eq!((csv.status, csv.stdout.lines().count()), (0, 1));
}
