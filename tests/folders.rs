//! Nothing in a folder is dropped in silence, and nothing is counted twice.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, binary, command, save};
use tensor_tui_test_helpers::pty::{self, Pty};

struct Tree(TempDir);

impl Tree {
    /// Each `.npy` holds one NaN.
    fn of(arrays: &[&str], others: &[(&str, &[u8])]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        for name in arrays {
            tree.write(name, b"");
            save(&tree.0.path().join(name), &[f32::NAN], &[1]);
        }
        others.iter().for_each(|(name, bytes)| tree.write(name, bytes));
        tree
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn run(&self, args: &str) -> Ran {
        command(&[]).args(args.split(' ')).current_dir(&self.0).output().unwrap().into()
    }

    fn names(&self, args: &str) -> Vec<String> {
        field(&self.run(&format!("info {args} --json")).json(0)["tensors"], "name")
    }
}

fn field(objects: &Value, key: &str) -> Vec<String> {
    objects.as_array().unwrap().iter().map(|each| each[key].as_str().unwrap().into()).collect()
}

#[test]
fn what_may_hold_tensors_is_named_and_the_rest_is_counted() {
    let named: [(&str, &[u8], &str); 9] = [
        ("m/.hidden.npy", b"", "hidden"),
        ("m/.tensor-tui-7.part", b"", "not finished"),
        ("m/dcp/__0_0.distcp", b"PK\x03\x04 and more archives", "distributed checkpoint"),
        ("m/grid.nc", b"CDF\x01\0", "netCDF"),
        ("m/model.bin", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("m/model.tflite", b"\x1c\0\0\0TFL3", "TensorFlow"),
        ("m/state.pkl", b"(dp0\n", "pickle"),
        ("m/table.txt", b"# x y\n1.5 nan\n2e3 4\n", "text"),
        ("m/weights.dat", b"\0\0\xc0\x7f", "--dtype"),
    ];
    let plain: [(&str, &[u8]); 7] = [
        ("m/README.md", "# Modèle 🤗".as_bytes()),
        ("m/config.json", b"{\n  \"layers\": 12,\n  \"heads\": 12\n}"),
        ("m/vocab.txt", b"[PAD]\n1\n2\nthe\nof\nand\n"),
        ("m/__init__.py", b""),
        ("m/loss.png", b"\x89PNG\r\n\x1a\n\0"),
        ("m/.gitattributes", b""),
        ("m/.git/index", b"\0"),
    ];
    let tree = Tree::of(&["m/a.npy"], &plain);
    let complete = tree.run("check m --check inf --require-all");
    assert!(
        complete.status == 0 && complete.stdout.contains("7 other files"),
        "{}",
        complete.stdout
    );

    named.iter().for_each(|(name, bytes, _)| tree.write(name, bytes));
    let paths = named.map(|(name, ..)| name);
    for args in ["check m --check inf", "stats m", "info m", "diff m/a.npy m"] {
        let report = &tree.run(&format!("{args} --json")).json(0)["passed_over"];
        assert_eq!(field(report, "path"), paths, "{args}");
        for (reason, (.., word)) in field(report, "reason").iter().zip(named) {
            assert!(reason.contains(word), "{reason}");
        }
        let text = tree.run(args).stdout;
        assert!(paths.iter().all(|path| text.contains(path)) && !text.contains("README"), "{text}");
    }
    assert!(
        tree.run("check m --check inf")
            .stdout
            .contains("no hits among 1 value; 9 paths passed over")
    );
    assert_eq!(tree.run("check m --require-all").status, 2);
    assert_eq!(tree.run("check m --require-all --ignore m/?*").status, 1);
    tree.run("check m/dcp").fails_saying("distributed checkpoint");
    tree.run("check m/model.bin --dtype u8").fails_saying("Git LFS");

    let mut explorer =
        Pty::start(pty::command(binary(), &[tree.0.path().join("m").to_str().unwrap()]));
    explorer
        .shows("passed over 9 paths")
        .press("/inf\rn")
        .shows("no hits for inf; 9 paths passed over");
    explorer.press("F").shows("weights.dat");
}

#[test]
fn links_are_followed_and_each_file_counts_once() {
    let tree = Tree::of(&["run/step/a.npy", "elsewhere/b.npy"], &[]);
    let links = [
        ("step", "latest"),
        ("../elsewhere", "linked"),
        ("step/a.npy", "0.npy"),
        (".", "again"),
        ("..", "up"),
    ];
    for (target, link) in links {
        symlink(target, tree.0.path().join("run").join(link)).unwrap();
    }
    assert_eq!(tree.names("run --order name"), ["linked/b", "step/a"]);
    let report = tree.run("check run run/step elsewhere/b.npy elsewhere/b.npy --json").json(1);
    assert_eq!(
        (&report["count"], field(&report["passed_over"], "path")),
        (&json!(2), vec!["run/up".into()])
    );
}

#[test]
fn an_ordinary_index_gives_the_order_however_it_was_written() {
    let tree = Tree::of(&["run/a.npy", "run/z.npy", "run/sub/m.npy"], &[]);
    let lines = |prefix: &str| {
        let line = |(name, file)| {
            json!({"name": name, "file": format!("{prefix}{file}"), "visit": "x"}).to_string()
        };
        [("z", "z.npy"), ("m", "sub/m.npy"), ("a", "a.npy")].map(line).join("\r\n")
    };
    let utf16 = |text: String, to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
    };
    let indexes: [Vec<u8>; 7] = [
        format!("\u{feff}{{\"tensor_tui_run\": 1.0}}\n{}", lines("")).into(),
        utf16(lines("./"), u16::to_le_bytes),
        utf16(lines(""), u16::to_be_bytes),
        lines(&format!("{}/run/", tree.0.path().display())).into(),
        lines("/where/the/run/was/").into(),
        format!("\n\n{}\n\n", lines("")).into(),
        format!("{{\"name\": \"gone\", \"file\": \"gone.npy\"}}\n{}", lines("")).into(),
    ];
    for index in indexes {
        tree.write("run/run.jsonl", &index);
        let mut names = tree.names("run");
        names.retain(|name| name != "gone");
        assert_eq!(names, ["z", "sub/m", "a"], "{}", String::from_utf8_lossy(&index));
    }
    tree.run("check run").fails_saying("gone.npy");
}

#[test]
fn an_index_that_cannot_be_used_is_reported_with_its_line() {
    let tree = Tree::of(&["run/a.npy", "run/b.npy", "run/previous-1/a.npy"], &[]);
    let good = "{\"name\": \"b\", \"file\": \"b.npy\"}\n";
    for (index, words) in [
        ("\nname,file\n".into(), "line 2 is not valid: expected ident"),
        ("{\"step\": 1}\n".into(), "line 1 is not valid: missing field `name`"),
        (format!("{good}{{\"name\": \"a"), "last line, 2, is unfinished"),
        (
            format!("{good}{{\"name\": \"a\"}}\n"),
            "line 2 of run.jsonl is not valid: missing field `file`",
        ),
        ("{\"tensor_tui_run\": 2}\n".into(), "line 1 of run.jsonl gives version 2"),
    ] {
        tree.write("run/run.jsonl", index.as_bytes());
        for paths in ["run", "run/a.npy run/b.npy"] {
            let ran = tree.run(&format!("check {paths} --require-all"));
            let said = ran.stdout + &ran.stderr;
            assert!(
                ran.status == 2 && said.contains("run.jsonl") && said.contains(words),
                "{said}"
            );
        }
    }
    tree.write("run/run.jsonl", b"{\"tensor_tui_run\": 1}\n");
    assert!(tree.run("check run").stdout.contains("run/previous-1: it holds an earlier run"));
}

#[test]
fn an_order_may_be_what_ls_prints() {
    let tree =
        Tree::of(&["run/a.npy", "run/m n.npy", "run/z.1.npy"], &[("run/notes.txt", b"hello")]);
    for listing in [
        "ls -r run",
        "ls -r run/*",
        "ls -lr run",
        "ls -rQ \"$PWD\"/run/*",
        "ls -r run | iconv -t UTF-16",
    ] {
        let script = format!("{listing} | \"$0\" check run --order /dev/stdin --json");
        let ran = Ran::from(
            Command::new("sh")
                .args(["-c", &script, binary()])
                .current_dir(&tree.0)
                .output()
                .unwrap(),
        );
        assert_eq!(field(&ran.json(1)["tensors"], "name"), ["z.1", "m n", "a"], "{listing}");
    }
    tree.run("check run --order /dev/zero").fails_saying("the limit");
}

#[test]
fn a_cache_is_named_unless_it_is_that_of_a_download() {
    let passed_over =
        |tree: Tree| field(&tree.run("check m --json").json(1)["passed_over"], "path");
    let download = Tree::of(&["m/a.npy"], &[("m/.cache/huggingface/a.lock", b"")]);
    assert_eq!(passed_over(download), [""; 0]);
    assert_eq!(passed_over(Tree::of(&["m/a.npy", "m/.cache/b.npy"], &[])), ["m/.cache"]);
}

#[test]
fn the_own_files_of_a_zarr_group_are_not_counted_as_left_out() {
    let files: [(&str, &[u8]); 5] = [
        ("m/.zgroup", br#"{"zarr_format": 2}"#),
        ("m/.zattrs", b"{}"),
        ("m/.zmetadata", b"{}"),
        ("m/new/zarr.json", br#"{"zarr_format": 3, "node_type": "group"}"#),
        ("m/.gitattributes", b""),
    ];
    let said = Tree::of(&["m/a.npy"], &files).run("check m").stdout;
    assert!(said.contains("Left out 1 other file "), "{said}");
}

#[test]
fn require_all_fails_on_a_tensor_of_objects_that_was_skipped() {
    let args = ["check", "ids.npy", "objects.npy"];
    assert_eq!(crate::support::run(&args).status, 0);
    assert_eq!(crate::support::run(&[&args[..], &["--require-all"]].concat()).status, 2);
}

#[test]
fn nan_among_the_metadata_is_pointed_out() {
    let header =
        br#"{"__metadata__":{"loss":"nan"},"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#;
    let file = [&(header.len() as u64).to_le_bytes()[..], header, &[7]].concat();
    let ran = Tree::of(&[], &[("m.safetensors", &file)]).run("check m.safetensors");
    assert!(ran.status == 0 && ran.stderr.contains("loss"), "{}", ran.stderr);
}
