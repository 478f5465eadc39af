use std::io::BufRead;

use rustix::process::Signal;
use serde_json::json;
use tensor_tui_probe::{Check, break_if, breakpoint};

use super::{Scene, activations};
use crate::support::{Ran, binary};

#[test]
fn a_viewer_waits_for_a_program_and_follows_it_from_stop_to_stop() {
    let scene = Scene::with(|| {
        for step in 1..=5 {
            breakpoint!("first", x = activations(step));
            breakpoint!("second", y = activations(step));
        }
        std::io::stdin().lock().lines().next();
        breakpoint!("last", z = activations(0));
    });
    let mut viewer = scene.viewer(&[]);
    viewer.shows("waiting for a program");
    let program = scene.start();
    viewer.shows("first  visit 1").press("S").shows("second  visit 1");
    viewer.press("u").shows("second  visit 3").shows("y[1, 2, 3] = NaN");
    viewer.press("S").shows("The program is running");
    let program = program.type_in("\n");
    viewer.shows("last  visit 1").shows("z[1, 2, 3] = 0.0").press("c").shows("has ended");
    assert!(viewer.ends().success() && viewer.is_restored());
    program.finishes();
    assert_eq!(std::fs::read_dir(scene.folder.path().join("sockets")).unwrap().count(), 0);
}

#[test]
fn plain_stops_can_be_skipped_while_conditional_ones_go_on() {
    let scene = Scene::with(|| {
        for step in 1..=9 {
            breakpoint!("plain", activations(step));
            break_if!(Check::Nan, "guard", activations(step));
        }
    });
    let program = scene.start();
    let mut viewer = scene.viewer(&[]);
    viewer.shows("plain  visit 1").press("B").shows("guard  visit 3").press("I").shows("has ended");
    program.finishes();
}

#[test]
fn threads_take_turns() {
    let scene = Scene::with(|| {
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| breakpoint!("worker", activations(1)));
            }
        });
    });
    let program = scene.start();
    let mut viewer = scene.viewer(&[]);
    let other = if viewer.shows("1 thread waiting").text().contains("visit 1") { 2 } else { 1 };
    assert!(!viewer.press("c").shows(&format!("visit {other}")).text().contains("waiting"));
    viewer.press("c").shows("has ended");
    program.finishes();
}

#[test]
fn several_programs_are_listed_and_a_killed_viewer_releases_its_own() {
    let mut scene = Scene::with(|| breakpoint!("step", activations(1)));
    let mut programs = ["1", "1"].map(|rank| scene.set("RANK", rank).start());
    let sockets = programs.each_mut().map(|program| program.paused());
    let listed =
        Ran::from(scene.command(binary()).args(["attach", "--list", "--json"]).output().unwrap());
    let second = &listed.json(0)["programs"][1];
    let fields = ["pid", "socket", "rank", "paused", "tag", "visit"].map(|key| second[key].clone());
    assert_eq!(json!(fields), json!([programs[1].child().id(), sockets[1], 1, true, "step", 1]));

    let mut viewer = scene.viewer(&[]);
    viewer.shows("Attach to which?").press("2\n").shows("rank 1");
    scene.viewer(&[&sockets[1]]).shows("another viewer is attached");
    viewer.signal(Signal::KILL);
    let [mut first, second] = programs;
    second.finishes();
    assert!(first.child().try_wait().unwrap().is_none());
}

#[test]
fn the_ranks_of_a_job_are_switched_between_compared_and_continued_together() {
    let mut scene = Scene::with(|| {
        let rank: usize = std::env::var("RANK").unwrap().parse().unwrap();
        (0..2).for_each(|step| breakpoint!("step", x = activations(step * rank)));
    });
    let mut first = scene.set("RANK", "0").start();
    first.paused();
    let mut viewer = scene.viewer(&[]);
    viewer.shows("rank 0");
    let second = scene.set("RANK", "1").start();
    viewer.shows("2 of 2 ranks paused").press("@").shows("rank 1  2 of 2");
    viewer.press(":against rank 0\r").shows("against rank 0").shows("identical").press("c");
    viewer.shows("x[0, 0, 0] = 1.0   reference 0.0").press("c").shows("has ended");
    first.finishes();
    second.finishes();
}

#[test]
fn a_relay_moves_only_counts_and_visible_cells() {
    let mut scene = Scene::with(|| {
        let mut big = ndarray::Array2::<f32>::zeros((4000, 4000));
        big[[3998, 5]] = f32::INFINITY;
        breakpoint!("big", view = big.slice(ndarray::s![..;2, ..]).t());
    });
    let mut program = scene.start();
    program.paused();
    let log = scene.folder.path().join("traffic");
    let via = format!("echo Welcome; relay() {{ \"$@\" | tee {log:?}; }}; relay");
    let mut viewer = scene.install_the_explorer().viewer(&["--via", &via]);
    viewer.shows("view[0, 0] = 0.0").press("n").shows("view[5, 1999] = +Inf").shows("7,999,999");
    viewer.press("m").shows("■ +Inf").shows("] shown as +Inf");
    assert!(viewer.press("q").ends().success());
    program.finishes();
    assert!(log.metadata().unwrap().len() < 1_000_000);
}

#[test]
fn in_attached_mode_a_program_stops_only_for_a_viewer() {
    let mut scene = Scene::with(|| {
        breakpoint!("unseen", activations(1));
        eprintln!("passed");
        std::io::stdin().lock().lines().next();
        breakpoint!("seen", activations(2));
    });
    let mut program = scene.set("TENSOR_TUI", "attached").start();
    program.says("passed");
    let mut viewer = scene.viewer(&[]);
    viewer.shows("Waiting for the program");
    let program = program.type_in("\n");
    viewer.shows("seen  visit 1").press("q");
    program.finishes();
}
