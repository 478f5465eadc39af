//! The stop of a watch.

use insta::assert_snapshot;
use serde_json::json;
use tensor_tui_probe::protocol::{Program, Stop};

use super::*;
use crate::explorer::document::contents::Item;

/// At a product of `[3, 4]` and `[4, 5]` whose result has two hits.
fn stopped_at_product(width: u16, height: u16) -> Explorer {
    let entries = [
        entry("mm.result", &[3, 5], |i| if i == 7 || i == 14 { f32::INFINITY } else { 1.0 }),
        entry("mm.self", &[3, 4], |i| i as f32),
        entry("mm.mat2", &[4, 5], |i| 100.0 + i as f32),
        entry("weight", &[2], |_| 0.5_f32),
    ];
    let described = |entry: &Entry| {
        let layout = tensor_tui_core::Layout::row_major(entry.shape(), 4).unwrap();
        json!({"name": entry.name(), "values": {"number": 0, "dtype": "float32",
            "byte_order": "little", "layout": layout, "device": "cpu"}})
    };
    let stop = json!({"id": 1, "tag": "attention", "visit": 1, "file": "model.py", "line": 10,
        "thread": "main", "waiting": 0, "tensors": entries.each_ref().map(described),
        "hit": {"tensor": 0, "index": [1, 2], "count": 2, "check": "abnormal"},
        "diagnosis": {"headline": "mm made +Inf", "cause": "a sum of 4 products exceeds float32",
            "source": [["9", "q, k = split(x)"], ["10", "scores = q @ k.T"], ["11", "return scores"]],
            "marked": 1, "result": 0,
            "operands": [{"tensor": 1, "axes": [0, null], "index": [1, 3]},
                {"tensor": 2, "axes": [null, 1], "index": [3, 2]}]}});
    let stop: Stop = serde_json::from_value(stop).unwrap();
    let items = entries.into_iter().map(|entry| Item::flagged(entry, None)).collect();
    let mut explorer = Explorer::new(Start::default(), width, height);
    explorer.0.update(|scene| scene.attach(Program::default()));
    explorer.0.update(|scene| scene.peer_stopped(0, stop, items));
    explorer.answer();
    explorer
}

#[test]
fn the_cause_and_the_source_stand_above_the_result() {
    assert_snapshot!(stopped_at_product(80, 20).styled());
}

#[test]
fn a_low_screen_keeps_the_marked_line() {
    stopped_at_product(80, 16).shows("scores = q @ k.T").hides("split").hides("return");
}

#[test]
fn a_key_goes_round_the_operands_of_the_cell_under_the_cursor() {
    let mut explorer = stopped_at_product(100, 30);
    explorer.keys("U").shows("mm.self[1, 3] = 7").shows("mm.self[1, :] went into");
    explorer.keys("U").shows("mm.mat2[3, 2] = 117").shows("mm.mat2[:, 2] went into");
    explorer.keys("U").shows("mm.result[1, 2] =");
    explorer.keys("n U").shows("mm.self[2, 3] = 11");
    explorer.keys("h U").shows("mm.mat2[3, 4] = 119");
    explorer.keys("> U").shows("mm.result[2, 4] =");
}

#[test]
fn missing_values_do_not_bar_the_way_to_the_operands() {
    stopped_at_product(100, 30).runs("missing -999").keys("U").shows("mm.self[1, 3] = 7");
}
