use std::fs;
use std::io::BufRead;
use std::path::Path;

use ndarray::Array3;
use serde_json::Value;
use tensor_tui_probe::{Check, Inspect, break_if, breakpoint};

use super::{Scene, activations};

fn listed(folder: &Path) -> Vec<String> {
    let index = fs::read_to_string(folder.join("run.jsonl")).unwrap();
    let mut lines = index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(lines.next().unwrap()["tensor_tui_run"], 1);
    let files: Vec<String> = lines.map(|line| line["file"].as_str().unwrap().into()).collect();
    assert!(files.iter().all(|file| folder.join(file).is_file()));
    files
}

fn dump_three() {
    for (step, tag) in [(1, "z"), (2, "../a"), (3, "z")] {
        activations(step).t().inspect().dump(tag).unwrap();
    }
}

#[test]
fn dumps_are_numbered_listed_in_order_and_load_elsewhere() {
    let scene = Scene::with(dump_three);
    scene.start().finishes();
    assert_eq!(listed(&scene.dumps()), ["z_1.npy", "a_1.npy", "z_2.npy"]);
    let loaded: Array3<f32> = ndarray_npy::read_npy(scene.dumps().join("a_1.npy")).unwrap();
    assert_eq!(loaded, activations(2).t());
}

#[test]
fn a_new_run_moves_the_last_aside_and_replaces_nothing() {
    let scene = Scene::with(dump_three);
    fs::create_dir(scene.dumps()).unwrap();
    fs::write(scene.dumps().join("z_2.npy"), "not ours").unwrap();
    fs::write(scene.dumps().join(".tensor-tui-12.part"), "of a run that was killed").unwrap();
    assert_eq!(scene.start().finishes().stderr, "");
    assert!(!scene.dumps().join(".tensor-tui-12.part").exists());
    for previous in ["previous-1", "previous-2"] {
        let said = scene.start().finishes().stderr;
        assert!(said.contains("moved the dumps") && said.contains(previous), "{said}");
    }
    for folder in ["", "previous-1", "previous-2"] {
        assert_eq!(listed(&scene.dumps().join(folder)), ["z_1.npy", "a_1.npy", "z_2-2.npy"]);
    }
    assert_eq!(fs::read(scene.dumps().join("z_2.npy")).unwrap(), b"not ours");
}

#[test]
fn other_processes_and_ranks_get_their_own_folders() {
    let mut scene = Scene::with(|| {
        dump_three();
        eprintln!("dumped");
        std::io::stdin().lock().lines().next();
    });
    let mut first = scene.start();
    first.says("dumped");
    let mut second = scene.start();
    let own = format!("pid-{}", second.child().id());
    second.finishes();
    scene.set("RANK", "3").start().finishes();
    for folder in ["", &own, "rank-3"] {
        assert_eq!(listed(&scene.dumps().join(folder)).len(), 3);
    }
}

#[test]
fn record_mode_dumps_what_would_have_stopped() {
    let mut scene = Scene::with(|| {
        for step in 2..=3 {
            let x = activations(step);
            breakpoint!("pair", x, ids = [1_u8]);
            break_if!(Check::Nan, "bad", x);
        }
    });
    let said = scene.set("TENSOR_TUI", "record").start().finishes().stderr;
    assert!(
        said.matches("recorded in").count() == 3 && said.contains("first x[1, 2, 3] = NaN"),
        "{said}"
    );
    let expected =
        ["pair.x_1.npy", "pair.ids_1.npy", "pair.x_2.npy", "pair.ids_2.npy", "bad_2.npy"];
    assert_eq!(listed(&scene.dumps()), expected);
}

#[test]
fn a_write_that_runs_out_of_room_is_an_error_and_leaves_no_file() {
    let scene = Scene::with(|| {
        let error = vec![0_u8; 1 << 20].inspect().dump("large").unwrap_err();
        assert!(error.to_string().contains("cannot dump large_1"));
        [0_u8].inspect().dump("small").unwrap();
    });
    scene.in_shell("trap '' XFSZ; ulimit -f 64; exec \"$@\"").shows("the program finished");
    assert_eq!(listed(&scene.dumps()), ["small_1.npy"]);
    assert_eq!(fs::read_dir(scene.dumps()).unwrap().count(), 2);
}

#[test]
fn a_monitor_appends_figures_by_visit_and_a_later_job_carries_on() {
    let mut scene = Scene::with(|| {
        for step in 1..=3 {
            let u = [3.0 * step as f32, -4.0 * step as f32, f32::NEG_INFINITY];
            break_if!(Check::Nan, "solve", u);
        }
    });
    scene.set("TENSOR_TUI", "monitor");
    assert_eq!(scene.start().finishes().stderr, "");
    let records = scene.dumps().join("monitor.bin");
    fs::write(&records, [fs::read(&records).unwrap(), vec![9; 7]].concat()).unwrap();
    assert!(scene.start().finishes().stderr.contains("carries on from step 4"));
    let figure = |name| {
        crate::support::run(&["print", scene.dumps().to_str().unwrap(), "-t", name, "--json"])
            .json(0)
    };
    assert_eq!(figure("max"), serde_json::json!([[4.0, 8.0, 12.0, 4.0, 8.0, 12.0]]));
    assert_eq!(figure("nonfinite")[0][5], 1.0);
    assert!((figure("rms")[0][0].as_f64().unwrap() - 12.5_f64.sqrt()).abs() < 1e-6);
}
