use std::fs;

use ndarray::s;
use serde_json::{Map, json};

use super::{Runs, Values, random};
use crate::support::save;

#[test]
fn valid_leaves_out_padding_and_nothing_else() {
    let hidden = random(1, &[2, 4, 16]);
    let mut padded = hidden.clone();
    padded.slice_mut(s![1, 2.., ..]).fill(f32::NAN);
    let pooled = ("pooled", random(2, &[2, 16]));
    let runs = Runs::of(&[("hidden", hidden), pooled.clone()], &[("hidden", padded), pooled]);
    let with_mask = |mask: &[f32], shape: &[usize]| {
        save(&runs.path("mask.npy"), mask, shape);
        runs.diff("--valid mask.npy")
    };
    assert_eq!(runs.diff("").status, 1);
    let ran = with_mask(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0], &[2, 4]);
    assert!(ran.status == 0 && ran.stdout.contains("In 1 of 2 pairs, only"), "{}", ran.stdout);
    assert_eq!(with_mask(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0], &[2, 4]).status, 1);
    with_mask(&[1.0; 3], &[3]).fails_saying("no tensor's shape starts with the mask's");
    with_mask(&[0.0; 8], &[2, 4]).fails_saying("nothing would be compared");
    with_mask(&[0.0, -1e9], &[2]).fails_saying("additive mask");
}

#[test]
fn valid_applies_where_flags_give_the_sides_one_shape() {
    let shapes: [(&[usize], &[usize], &str); 5] = [
        (&[120], &[6, 20], "--shape 6,20"),
        (&[6, 20], &[120], "--shape=-1"),
        (&[120], &[120], "--shape 6,20"),
        (&[20, 6], &[4, 30], "--shape 6,-1"),
        (&[6, 20], &[6, 24], "--slice :,:1"),
    ];
    for (of_reference, of_result, flags) in shapes {
        // Each sixth of a tensor holds its own number, and the last one is wrong in the result.
        let sixths = |shape: &[usize], last: f32| {
            let len = shape.iter().product::<usize>();
            let values = (0..len).map(|at| [0.0, 1.0, 2.0, 3.0, 4.0, last][at * 6 / len]);
            Values::from_shape_vec(shape, values.collect()).unwrap()
        };
        let runs = Runs::of(&[("y", sixths(of_reference, 5.0))], &[("y", sixths(of_result, 9.0))]);
        for (mask, status) in
            [([1.0, 1.0, 1.0, 1.0, 1.0, 0.0], 0), ([0.0, 1.0, 1.0, 1.0, 1.0, 1.0], 1)]
        {
            save(&runs.path("mask.npy"), &mask, &[6]);
            let ran = runs.diff(&format!("--valid mask.npy {flags}"));
            assert!(
                ran.status == status && ran.stdout.contains("In 1 of 1 pair,"),
                "{flags}: {}",
                ran.stdout
            );
        }
    }
}

#[test]
fn noise_states_a_precision_that_the_dtype_does_not_show() {
    let want = random(1, &[32, 64]);
    let off_by = |share: f32| {
        Runs::of(&[("y", want.clone())], &[("y", &want + random(2, &[32, 64]) * share)])
    };
    let tf32 = off_by(3e-4);
    let plain = &tf32.report("", 1)["tensors"][0];
    assert_eq!([&plain["rule"], &plain["cause_kind"]], ["mismatches", "rounding"]);
    assert_eq!(tf32.report("--noise TF32", 0)["tensors"][0]["rule"], "noise");
    off_by(0.1).report("--noise tf32", 1);
}

/// Each tensor is its name, its dtype as safetensors calls it, its shape and its bytes.
fn save_checkpoint(runs: &Runs, file: &str, tensors: &[(&str, &str, &[usize], Vec<u8>)]) {
    let mut header = Map::new();
    let mut data = Vec::new();
    for (name, dtype, shape, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        let described = json!({"dtype": dtype, "shape": shape, "data_offsets": offsets});
        header.insert(name.to_string(), described);
        data.extend(bytes);
    }
    let header = json!(header).to_string();
    let whole = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat();
    fs::write(runs.path(file), whole).unwrap();
}

fn bytes(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

#[test]
fn a_float8_weight_is_compared_with_its_scale_applied_but_printed_as_stored() {
    const ONE_IN_E4M3: u8 = 0x38;
    let runs = Runs::new();
    // Of the tensor, of each row, and of blocks of 2 by 4 of which the last are short.
    type Position = fn(usize, usize) -> usize;
    let cases: [(&str, &[usize], Position); 3] = [
        ("fc.weight_scale", &[], |_, _| 0),
        ("fc.weight_scale", &[3, 1], |row, _| row),
        ("fc.weight_scale_inv", &[2, 2], |row, column| row / 2 * 2 + column / 4),
    ];
    for (name, shape, scale_of) in cases {
        let scale = |nth: usize| 4_f32.powi(nth as i32 + 1);
        let products = (0..18).map(|cell| scale(scale_of(cell / 6, cell % 6)));
        save_checkpoint(&runs, "ref", &[("fc.weight", "F32", &[3, 6], bytes(products))]);
        for (factor, status) in [(1.0, 0), (2.0, 1)] {
            let scales = bytes((0..shape.iter().product()).map(|nth| factor * scale(nth)));
            let weight = ("fc.weight", "F8_E4M3", &[3, 6][..], vec![ONE_IN_E4M3; 18]);
            save_checkpoint(&runs, "got", &[weight, (name, "F32", shape, scales)]);
            runs.report("--require-all", status);
        }
        assert_eq!(runs.run("stats got -t fc.weight --json").json(0)["tensors"][0]["max"], 1.0);
    }
}

#[test]
fn all_sums_a_fine_tune_up_by_layer_and_tells_equal_values_from_equal_bits() {
    let runs = Runs::new();
    let weight = |seed| random(seed, &[8, 8]);
    let save = |file, tuned: Values, zero: f32| {
        let tensors = [
            ("layers.10.fc.weight", "F32", &[8, 8][..], bytes(tuned)),
            ("layers.2.fc.weight", "F32", &[8, 8], bytes(weight(2))),
            ("layers.2.fc.bias", "F32", &[1], bytes([zero])),
        ];
        save_checkpoint(&runs, file, &tensors);
    };
    save("ref", weight(1), 0.0);
    save("got", weight(1) + weight(3) * 0.01, -0.0);
    let layers = &runs.report("--all", 1)["layers"];
    assert_eq!([&layers[0]["name"], &layers[0]["identical"]], [&json!("layers.2"), &json!(1)]);
    assert_eq!(layers[1]["diverged"], 1);
    insta::assert_snapshot!(runs.diff("--all").stdout);
}
