use std::path::Path;

use serde_json::{Value, json};
use tensor_tui_core::Tensor;
use tensor_tui_formats::write_npz;

use crate::support::{Ran, command, fixtures, save};

const SHAPE: [usize; 2] = [16, 64];

fn values(seed: usize, change: impl Fn(usize, f32) -> f32) -> Vec<f32> {
    (0..1024).map(|i| change(i, ((i * i * 31 + seed * 17) % 1009) as f32 / 333.0 - 1.51)).collect()
}

/// Off by this share, with a sign that varies.
fn noisy(seed: usize, share: f32) -> Vec<f32> {
    values(seed, |i, x| x * (1.0 + if i * 7 % 11 < 5 { share } else { -share }))
}

fn save_run(path: &Path, tensors: &[(&str, Vec<f32>)]) {
    let views: Vec<_> =
        tensors.iter().map(|(_, values)| Tensor::from_slice(values, &SHAPE).unwrap()).collect();
    let named: Vec<_> = tensors.iter().map(|tensor| tensor.0).zip(&views).collect();
    write_npz(&named, &mut std::fs::File::create(path).unwrap()).unwrap();
}

fn save_safetensors(path: &Path, tensors: &[(&str, Vec<f32>)]) {
    let described = |(nth, (name, _)): (usize, &(&str, _))| {
        (
            name.to_string(),
            json!({"dtype": "F32", "shape": SHAPE, "data_offsets": [4096 * nth, 4096 * (nth + 1)]}),
        )
    };
    let header = Value::Object(tensors.iter().enumerate().map(described).collect()).to_string();
    let data: Vec<_> =
        tensors.iter().flat_map(|tensor| &tensor.1).flat_map(|x| x.to_le_bytes()).collect();
    std::fs::write(path, [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat())
        .unwrap();
}

fn diff(folder: &Path, args: &str) -> Ran {
    command(&["diff"]).args(args.split(' ')).current_dir(folder).output().unwrap().into()
}

#[test]
fn noise_may_grow_through_a_run_but_not_jump() {
    let folder = tempfile::tempdir().unwrap();
    let run = |file: &str, errors: [f32; 5]| {
        let steps: Vec<_> = ["e", "d", "c", "b", "a"]
            .into_iter()
            .zip(0..)
            .map(|(name, nth)| (name, noisy(nth, errors[nth])))
            .collect();
        save_run(&folder.path().join(file), &steps);
    };
    run("ref.npz", [0.0; 5]);
    run("fine.npz", [1e-6, 2e-6, 5e-6, 1e-5, 2e-5]);
    run("bug.npz", [1e-6, 1e-6, 1e-5, 2e-5, 1e-2]);
    let verdict = |args: &str, status| {
        let report = diff(folder.path(), &format!("{args} --json")).json(status);
        (report["verdict"].as_str().unwrap().to_owned(), report["first_divergent"].clone())
    };
    assert_eq!(verdict("ref.npz ref.npz", 0), ("identical".into(), Value::Null));
    assert_eq!(verdict("ref.npz fine.npz", 0), ("noise".into(), Value::Null));
    assert_eq!(verdict("ref.npz bug.npz", 1), ("diverged".into(), json!("c")));
    assert_eq!(verdict("ref.npz bug.npz --rtol 1e-3", 1), ("diverged".into(), json!("a")));
    assert_eq!(verdict("ref.npz bug.npz --rtol 0.1", 0), ("close".into(), Value::Null));
    insta::assert_snapshot!(diff(folder.path(), "ref.npz bug.npz").stdout);
    assert_eq!(verdict("ref.npz fine.npz -t a --rename a=b -t b", 1).0, "diverged");
}

#[test]
fn a_shared_input_in_bfloat16_does_not_excuse_a_float32_run() {
    let folder = tempfile::tempdir().unwrap();
    let embedding = values(0, |_, x| half::bf16::from_f32(x).to_f32());
    for (file, error) in [("ref.npz", 0.0), ("got.npz", 1e-4)] {
        save_run(
            &folder.path().join(file),
            &[("embed", embedding.clone()), ("norm", noisy(1, error))],
        );
    }
    assert_eq!(diff(folder.path(), "ref.npz got.npz --json").json(1)["first_divergent"], "norm");
}

#[test]
fn one_gross_cell_is_found_under_the_noise_of_a_bfloat16_run() {
    let folder = tempfile::tempdir().unwrap();
    let rounded = |seed, error| {
        noisy(seed, error).into_iter().map(|x| half::bf16::from_f32(x).to_f32()).collect::<Vec<_>>()
    };
    let mut spiked = rounded(3, 0.05);
    spiked[700] = 3.5;
    save_run(
        &folder.path().join("ref.npz"),
        &[("a", noisy(1, 0.0)), ("b", noisy(2, 0.0)), ("c", noisy(3, 0.0))],
    );
    save_run(
        &folder.path().join("got.npz"),
        &[("a", rounded(1, 0.02)), ("b", rounded(2, 0.055)), ("c", spiked)],
    );
    assert_eq!(diff(folder.path(), "ref.npz got.npz --json").json(1)["first_divergent"], "c");
}

#[test]
fn a_gradient_may_lose_a_cell_at_a_kink_but_not_be_off_throughout() {
    let folder = tempfile::tempdir().unwrap();
    let first_divergent = |name: &str, last: Vec<f32>, status| {
        let rounded = last.into_iter().map(|x| half::bf16::from_f32(x).to_f32()).collect();
        let sides = [("ref.npz", noisy(2, 0.0)), ("got.npz", rounded)];
        for (file, last) in sides {
            save_run(&folder.path().join(file), &[("in", noisy(1, 0.0)), (name, last)]);
        }
        diff(folder.path(), "ref.npz got.npz --json").json(status)["first_divergent"].clone()
    };
    let kinked = || values(2, |i, x| if i % 200 == 7 { 0.0 } else { x });
    assert_eq!(first_divergent("fc.grad", kinked(), 0), Value::Null);
    assert_eq!(first_divergent("fc", kinked(), 1), "fc");
    assert_eq!(first_divergent("fc.grad", noisy(2, 0.05), 1), "fc.grad");
}

#[test]
fn checkpoints_are_ranked_and_what_does_not_pair_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let same = |seed| values(seed, |_, x| x);
    let reference = [
        ("model.layers.3.mlp.up_proj.weight", same(0)),
        ("x.one", same(1)),
        ("x.two", same(2)),
        ("lost", same(3)),
    ];
    let result = [
        ("blk.3.ffn_up.weight", same(0)),
        ("y.one", noisy(1, 0.01)),
        ("y.two", noisy(2, 0.1)),
        ("extra", same(4)),
    ];
    save_safetensors(&folder.path().join("ref"), &reference);
    save_safetensors(&folder.path().join("got"), &result);
    let report = diff(folder.path(), "ref got --rename y.=x. --json").json(1);
    let names: Vec<_> = report["tensors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tensor| tensor["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, ["y.two", "y.one", "blk.3.ffn_up.weight"]);
    assert_eq!(
        [&report["first_divergent"], &report["only_ref"], &report["only_got"]],
        [&Value::Null, &json!(["lost"]), &json!(["extra"])]
    );
    diff(folder.path(), "ref got -t x.*").fails_saying("no names pair up");
    assert!(
        diff(folder.path(), "ref got -t blk*")
            .stdout
            .starts_with("identical: every value of 1 tensor")
    );
}

#[test]
fn the_rows_that_llama_cpp_permutes_are_matched_up() {
    let folder = tempfile::tempdir().unwrap();
    let rows = values(0, |_, x| x);
    save_safetensors(
        &folder.path().join("hf"),
        &[("model.layers.0.self_attn.q_proj.weight", rows.clone())],
    );
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut gguf = [
        b"GGUF".to_vec(),
        words(&[3, 1, 0, 2, 0]),
        text("general.architecture"),
        words(&[8]),
        text("llama"),
        text("llama.attention.head_count"),
        words(&[4, 2]),
        text("blk.0.attn_q.weight"),
        words(&[2, 64, 0, 16, 0, 0, 0, 0]),
    ]
    .concat();
    gguf.resize(gguf.len().next_multiple_of(32), 0);
    let order = [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15];
    gguf.extend(order.iter().flat_map(|row| &rows[64 * row..][..64]).flat_map(|x| x.to_le_bytes()));
    std::fs::write(folder.path().join("gguf"), gguf).unwrap();
    for args in ["hf gguf", "gguf hf"] {
        assert!(diff(folder.path(), args).stdout.starts_with("identical"), "{args}");
    }
}

#[test]
fn unequal_shapes_diverge_and_unread_numbers_give_no_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let plain = values(0, |_, x| x);
    save(&folder.path().join("ref.npy"), &plain, &SHAPE);
    save(
        &folder.path().join("t.npy"),
        &(0..1024).map(|i| plain[i % 16 * 64 + i / 16]).collect::<Vec<_>>(),
        &[64, 16],
    );
    let ran = diff(folder.path(), "ref.npy t.npy");
    assert!(
        ran.status == 1
            && ran.stdout.contains("shape [64, 16] and the reference [16, 64]")
            && ran.stdout.contains("transposed")
    );

    let bytes = std::fs::read(folder.path().join("ref.npy")).unwrap();
    std::fs::write(folder.path().join("cut.npy"), &bytes[..2000]).unwrap();
    diff(folder.path(), "ref.npy cut.npy").fails_saying("truncated");
    assert_eq!(diff(folder.path(), "ref.npy ref.npy --rtol=-1").status, 2);
    std::fs::write(folder.path().join("raw"), &bytes[100..]).unwrap();
    let offset = bytes.len() - 4096 - 100;
    assert_eq!(
        diff(folder.path(), &format!("ref.npy raw --dtype f32 --offset {offset} --shape 16x64"))
            .status,
        0
    );
}

#[test]
fn an_all_clear_counts_the_pairs_that_were_skipped() {
    let folder = tempfile::tempdir().unwrap();
    for side in ["ref", "got"].map(|side| folder.path().join(side)) {
        std::fs::create_dir(&side).unwrap();
        for name in ["ids.npy", "objects.npy"] {
            std::fs::copy(fixtures().join(name), side.join(name)).unwrap();
        }
    }
    let said = diff(folder.path(), "ref got").stdout;
    assert!(said.starts_with("identical: every value of 1 tensor; 1 skipped\n"), "{said}");
}

#[test]
fn what_a_program_dumped_is_an_activation_whatever_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let steps = [("q", 1e-6), ("scores", 2e-6), ("attn_weight", 4e-6)];
    for (side, factor) in [("ref", 0.0), ("got", 1.0)] {
        std::fs::create_dir(folder.path().join(side)).unwrap();
        for (name, error) in steps {
            save(
                &folder.path().join(format!("{side}/{name}.npy")),
                &noisy(1, factor * error),
                &SHAPE,
            );
        }
    }
    for (visit, status) in [(Value::Null, 1), (json!(1), 0)] {
        let line = |(name, _)| {
            json!({"name": name, "file": format!("{name}.npy"), "visit": visit}).to_string()
        };
        std::fs::write(folder.path().join("ref/run.jsonl"), steps.map(line).join("\n")).unwrap();
        assert_eq!(diff(folder.path(), "ref got").status, status);
    }
}
