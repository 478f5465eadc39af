use rustix::process::Signal;

use crate::support::{binary, save, settings};
use tensor_tui_test_helpers::pty::{self, Pty};

fn demo() -> Pty {
    let mut pty = Pty::start(pty::command(binary(), &["demo"]));
    pty.shows("scores[0, 0, 0, 0] =");
    assert!(!pty.is_restored());
    pty
}

#[test]
fn one_key_finds_the_overflow() {
    let mut pty = demo();
    pty.press("n").shows("scores[1, 2, 41, 7] = +Inf");
    pty.press("n\x1b[C").shows("scores[1, 2, 41, 20] =");
    pty.resize(4, 40).press("N").shows("scores[1, 2, 41, 19] = +Inf");
    assert!(pty.press("q").ends().success() && pty.is_restored());
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_in_a_prompt() {
    let mut pty = demo();
    assert!(pty.press("/na\x03").ends().success() && pty.is_restored());
}

#[test]
fn the_terminal_is_restored_before_a_signal_ends_the_process() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut pty = demo();
        assert!(pty.signal(signal).ends().signal().is_some() && pty.is_restored());
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_fg() {
    let script = r#"set -m; "$0" demo; echo "stopped $?"; read line; fg"#;
    let mut pty = Pty::start(pty::command("sh", &["-c", script, binary()]));
    pty.shows("scores[0, 0, 0, 0] =").press("n").shows("= +Inf");
    assert!(pty.press("\x1a").shows("stopped").is_restored());
    pty.press("\n").shows("scores[1, 2, 41, 7] = +Inf");
    assert!(pty.press("q").ends().success() && pty.is_restored());
}

#[test]
fn a_file_rewritten_in_place_is_reloaded_at_the_same_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    save(&path, &vec![1.0; 4_000_000], &[2000, 2000]);
    let mut pty = Pty::start(pty::command(binary(), &[path.to_str().unwrap()]));
    pty.shows("x[0, 0] = 1.0").press(":7,9\r").shows("x[7, 9] = 1.0");
    std::fs::write(&path, "").unwrap();
    pty.press("/zero\r").shows("the file is empty");
    save(&path, &[2.0; 200], &[10, 20]);
    pty.shows("x[7, 9] = 2.0");
    assert!(pty.press("q").ends().success());
}

#[test]
fn the_result_stays_on_screen_until_a_lost_reference_is_back() {
    let folder = tempfile::tempdir().unwrap();
    let [result, reference] = ["x.npy", "r.npy"].map(|name| folder.path().join(name));
    let [x, r] = [&result, &reference].map(|path| path.to_str().unwrap());
    save(&result, &[1.0; 6], &[2, 3]);
    for (args, keys) in [(&[x, "--against", r][..], ""), (&[x], &format!(":against {r}\r"))] {
        save(&reference, &[1.0; 6], &[2, 3]);
        let mut pty = Pty::start(pty::command(binary(), args));
        pty.shows("x[0, 0] = 1.0").press(keys).shows("identical");
        std::fs::remove_file(&reference).unwrap();
        pty.shows("not compared").shows("r.npy: no such file").press("l").shows("x[0, 1] = 1.0");
        save(&reference, &[1.0, 1.0, 1.0, 1.0, 7.0, 1.0], &[2, 3]);
        pty.shows("1 of 6 values beyond");
        assert!(pty.press("q").ends().success());
    }
}

#[test]
fn writing_asks_before_it_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cells.csv");
    std::fs::write(&path, "mine").unwrap();
    let mut pty = Pty::start(pty::command(binary(), &["demo", "--at", "0,0,0,1"]));
    let write = format!("w{}\r", path.display());
    pty.shows("scores[0, 0, 0, 1] =").press(" l").press(&write).shows("Replace it?");
    pty.press("n").shows("nothing was written");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "mine");
    pty.press(&write).shows("Replace it?").press("y").shows("wrote [1, 2]");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "-65504.0,-65504.0\n");
}

#[test]
fn a_folder_grows_on_screen_and_the_first_nan_is_selected_when_it_comes() {
    let folder = tempfile::tempdir().unwrap();

    let mut pty = Pty::start(pty::command(binary(), &[folder.path().to_str().unwrap()]));
    pty.shows("no tensor here yet");
    save(&folder.path().join("step1.npy"), &[1.0, 2.0], &[2]);
    pty.shows("step1[0] = 1.0");
    save(&folder.path().join("step2.npy"), &[3.0, 4.0], &[2]);
    pty.shows("tensor 1 of 2, by file times");
    save(&folder.path().join("step3.npy"), &[5.0, f32::NAN], &[2]);
    pty.shows("step3[1] = NaN").press("<").shows("step2[1] = 4.0");
}

#[test]
fn settings_rebind_keys_and_a_mistake_in_them_names_its_line() {
    let demo_with = |folder: &tempfile::TempDir| {
        let mut command = pty::command(binary(), &["demo"]);
        command.env("XDG_CONFIG_HOME", folder.path());
        Pty::start(command)
    };
    let folder = settings("[keys]\nnext-hit = 'q'");
    let mut pty = demo_with(&folder);
    pty.shows("Ctrl-c quit").press("q").shows("scores[1, 2, 41, 7] = +Inf");
    assert!(pty.press("\x03").ends().success() && pty.is_restored());

    let folder = settings("\ntheme = 'pink'");
    assert_eq!(
        demo_with(&folder).shows("settings.toml: line 2: choose from").ends().exit_code(),
        2
    );
}

#[test]
fn keys_still_work_after_the_start_of_a_sequence_that_never_ends() {
    for start in ["\x1b]", "\x1bP", "\x1b[200~half a paste", "\x1b]11;rgb"] {
        let mut pty = demo();
        assert!(pty.press(start).press("\x03").ends().success() && pty.is_restored(), "{start:?}");
    }
    demo()
        .press("\x1b]")
        .shows("scores[0, 1, 0, 0] =")
        .press(":\x1b[200~1,2,41,7")
        .shows(":1,2,41,7")
        .press("\r")
        .shows("= +Inf");
}

#[test]
fn under_tmux_a_copy_goes_through_its_buffer_or_says_that_it_failed() {
    let folder = tempfile::tempdir().unwrap();
    let install =
        r#"printf '#!/bin/sh\necho "$@" $(/bin/cat) >%s/asked\n' "$PWD" >tmux && chmod +x tmux"#;
    for (script, words) in [("true", "not copied"), (install, "copied through tmux: ")] {
        assert!(
            std::process::Command::new("sh")
                .args(["-c", script])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        let mut command = pty::command(binary(), &["demo", "--at", "1,2,41,7"]);
        command.env("TMUX", "a server");
        command.env("PATH", folder.path());
        Pty::start(command).shows("= +Inf").press("y").shows(words);
    }
    assert_eq!(
        std::fs::read_to_string(folder.path().join("asked")).unwrap(),
        "load-buffer -w - +Inf\n"
    );
}

#[test]
fn real_pixels_come_only_if_the_terminal_has_them_and_the_settings_allow_it() {
    let start = |config: &tempfile::TempDir| {
        let mut command = pty::command(crate::support::binary(), &["demo"]);
        command.env("XDG_CONFIG_HOME", config.path());
        command.env_remove("TMUX");
        let mut pty = Pty::start(command);
        pty.shows("scores[").claim_pixels().press("m").shows("m numbers");
        pty
    };
    let mut pty = start(&crate::support::settings(""));
    assert!(pty.shows_pixels().press("q").ends().success() && pty.is_restored());

    let mut pty = start(&crate::support::settings("pixels = 'off'"));
    pty.press("n").shows("= +Inf").shows("▀");
    assert!(!pty.text().contains('\u{10EEEE}'));
}
