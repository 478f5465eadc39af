use half::f16;
use tensor_tui_formats::Order;

use super::*;
use crate::explorer::Contents;

/// 36 tensors that grow with their layer. Layer 10's `mlp.up` overflows.
fn model(order: Order, width: u16) -> Explorer {
    let names = (0..12).flat_map(|layer| ["attn.q", "attn.k", "mlp.up"].map(|part| (layer, part)));
    let tensor = |(layer, part): (usize, &str)| {
        let overflows = |i| (layer, part, i) == (10, "mlp.up", 5);
        let value = |i| {
            if overflows(i) { f16::INFINITY } else { f16::from_f32(2.7_f32.powi(layer as i32)) }
        };
        entry(&format!("model.layers.{layer}.{part}"), &[2, 4 + layer % 5], value)
    };
    let contents = Contents {
        order: Some(order),
        metadata: vec![("epoch".into(), "7\x1b".into())],
        ..names.map(tensor).collect::<Vec<_>>().into()
    };
    Explorer::started(Start { contents, goes_to_origin: true, ..Start::default() }, width, 30)
}

#[test]
fn a_checkpoint_is_a_tree_that_is_open_at_the_origin() {
    let mut explorer = model(Order::Unknown, 160);
    insta::assert_snapshot!(explorer.shows("model.layers.10.mlp.up[1, 1] = +Inf").styled());
    explorer.keys("T h h").hides("+ attn").keys("k l j l j").shows("model.layers.9.attn.q[1, 1]");
    explorer.keys("t").shows("model.layers.8.mlp.up").keys("Enter k").shows("attn.q[0, 1]");
}

#[test]
fn stepping_follows_the_search_and_the_sorting() {
    let mut explorer = model(Order::RunIndex, 110);
    explorer.shows("by run.jsonl").keys("Ctrl-f U P Enter").shows("UP: 12 of 36");
    explorer.keys("<").shows("layers.9.mlp.up[1, 1]").keys("Esc <").shows("layers.9.attn.k[1, 1]");
    explorer.keys("Ctrl-f lyr3atq Enter").shows("layers.3.attn.q[1, 1]");
    explorer
        .keys("Ctrl-f zz")
        .shows("no name matches")
        .keys("Esc s s g")
        .shows("by size")
        .shows("layers.4.attn.q[");
    explorer
        .keys("s g")
        .shows("by trouble")
        .shows("layers.10.mlp.up[")
        .keys("j")
        .shows("layers.11.attn.q[");
}

#[test]
fn metadata_has_a_view_of_its_own() {
    model(Order::Time, 80)
        .keys("F")
        .shows("by file times")
        .shows(r"epoch    7\u{1b}")
        .keys("Esc")
        .hides("epoch");
}

#[test]
fn with_no_room_for_the_list_the_tensor_before_the_origin_is_described() {
    let run = vec![
        entry("wo", &[2], |_| f16::from_f32(63488.0)),
        entry("resid", &[2], |_| f16::INFINITY),
    ];
    Explorer::on(run, 80, 24)
        .shows("resid[0] = +Inf")
        .shows("wo before it stood at 97% of float16's max");
}
