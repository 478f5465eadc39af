use tensor_tui::{assert_close, breakpoint};

use super::{Scene, activations};
use crate::support::Ran;

#[test]
fn a_snapshot_is_the_reference_at_later_stops_and_is_removed_at_the_end() {
    let scene = Scene::with(|| (1..=2).for_each(|step| breakpoint!("loop", x = activations(step))));
    let mut pty = scene.on_terminal();
    pty.shows("x[0, 0, 0] = 1.0").press("Z").shows("against loop visit 1").press("c");
    pty.shows("x[0, 0, 0] = 2.0   reference 1.0")
        .shows("diverges")
        .press("c")
        .shows("the program finished");
    assert!(pty.ends().success());
    let mut left = std::fs::read_dir(scene.folder.path().join("sockets")).unwrap();
    assert!(!left.any(|file| file.unwrap().path().extension().unwrap() == "npz"));
}

#[test]
fn a_mark_serves_the_other_tensors_of_its_stop_and_later_stops() {
    let scene = Scene::with(|| {
        for step in 1..=2 {
            breakpoint!("loop", x = [step as f32; 2], y = [10.0 * step as f32; 2], ids = [7]);
        }
        breakpoint!("other", z = [5.0_f32; 2]);
    });
    let mut pty = scene.on_terminal();
    pty.shows("x[0] = 1.0")
        .press("Z")
        .shows("against x")
        .press(">")
        .shows("y[0] = 10.0   reference 1.0");
    pty.press(">").shows("not compared").press("<").shows("y[0] = 10.0").press("c");
    pty.shows("against loop visit 1").shows("y[0] = 20.0   reference 10.0").press("c");
    pty.shows("z[0] = 5.0   reference 1.0").press("Z").shows("against other visit 1").press("Z");
    pty.shows("no longer comparing").press("c").shows("the program finished");
}

#[test]
fn a_mark_outlasts_a_reference_that_is_refused() {
    let scene = Scene::with(|| {
        breakpoint!("first", x = [1.0_f32; 2], y = [2.0_f32; 2]);
        breakpoint!("other", z = [5.0_f32; 2]);
    });
    let mut pty = scene.on_terminal();
    pty.shows("x[0] = 1.0").press("Z").shows("against x");
    let gone = scene.folder.path().join("gone.npy");
    pty.press(&format!(":against {}\r", gone.display())).shows("no such file").press("c");
    pty.shows("z[0] = 5.0   reference 1.0").press("c").shows("the program finished");
}

#[test]
fn a_reference_that_is_gone_at_one_stop_is_waited_for() {
    let scene = Scene::with(|| (1..=2).for_each(|step| breakpoint!("loop", x = [step as f32; 2])));
    let reference = scene.folder.path().join("r.npy");
    crate::support::save(&reference, &[1.0; 2], &[2]);
    let mut pty = scene.on_terminal();
    pty.shows("x[0] = 1.0").press(&format!(":against {}\r", reference.display()));
    pty.shows("identical");
    std::fs::remove_file(&reference).unwrap();
    pty.shows("not compared").press("c").shows("x[0] = 2.0").shows("not compared");
    crate::support::save(&reference, &[5.0; 2], &[2]);
    pty.shows("x[0] = 2.0   reference 5.0").press("c").shows("the program finished");
}

#[test]
fn a_recorded_run_is_matched_by_tag_and_visit() {
    let mut scene = Scene::with(|| {
        let has_bug = std::env::var("TENSOR_TUI").unwrap() != "record";
        for step in 1..=2 {
            breakpoint!(
                "loop",
                x = activations(step),
                y = activations(if has_bug { 1 } else { step })
            );
        }
    });
    scene.set("TENSOR_TUI", "record").start().finishes();
    let program = scene.set("TENSOR_TUI", "wait").start();
    let mut viewer = scene.viewer(&["--against", scene.dumps().to_str().unwrap()]);
    viewer.shows("visit 1").shows("identical").press("c").shows("x[0, 0, 0] = 2.0   reference 2.0");
    viewer.press("O").shows("y[0, 0, 0] = 1.0   reference 2.0").press("c").shows("has ended");
    program.finishes();
}

#[test]
fn a_failed_assertion_describes_the_difference_and_gives_a_command_that_opens_it() {
    let scene = Scene::with(|| {
        let want = activations(2) + 0.3;
        assert_close!(want.mapv(f64::from), want);
        assert_close!(&want * 2.0, want, rtol = 1e-3);
    });
    let words = Scene::program_words();
    let stderr = Ran::from(scene.command(&words[0]).args(&words[1..]).output().unwrap()).stderr;
    assert!(
        stderr.contains("`&want * 2.0` is not close to `want`") && stderr.contains("scaled by 2"),
        "{stderr}"
    );
    let words =
        shlex::split(stderr.split("to look").nth(1).unwrap().lines().next().unwrap()).unwrap();
    let mut explorer = scene.terminal(
        crate::support::binary(),
        &words[1..].iter().map(String::as_str).collect::<Vec<_>>(),
    );
    explorer.shows("diverges").shows("got_1[0, 0, 0] = 4.6   reference 2.3");
}
