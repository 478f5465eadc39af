//! Seeded random input over awkward tensors.

use proptest::prelude::*;
use tensor_tui_core::DType;

use super::*;
use crate::explorer::action::BINDINGS;
use crate::explorer::graphics::{Graphics, Protocol};

fn awkward() -> Vec<Entry> {
    let as_dtype = |name, dtype| {
        let bytes = entry(name, &[3, 96], |i| (i * 37) as u8);
        bytes.map(|tensor| tensor.reinterpret(dtype)).unwrap()
    };
    vec![
        three_hits(),
        entry("twin", &[3, 40, 50], |i| (i % 23) as i16 - 10),
        entry("scalar", &[], |_| f64::NAN),
        entry("empty", &[2, 0, 3], |_| 0_u8),
        entry("vector", &[3000], |i| i64::MIN + i as i64),
        entry("deep", &[2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1], |i| i % 3 == 0),
        entry("extreme", &[700, 1], |i| if i % 2 == 0 { f64::MAX } else { -f64::MAX / 2.0 }),
        as_dtype("complex", DType::Complex64),
        as_dtype("温度", DType::Unicode(3)),
        as_dtype("untyped", DType::Void(1)),
    ]
}

#[derive(Debug, Clone)]
enum Step {
    Send(Input),
    Type(&'static str),
    Resize(u16, u16),
    RealPixels,
}

fn any_step() -> impl Strategy<Value = Step> {
    let keys: Vec<_> =
        BINDINGS.iter().flat_map(|binding| binding.keys()).chain([Key::Char('7')]).collect();
    let mouse = prop::sample::select(vec![
        Mouse::Press,
        Mouse::Drag,
        Mouse::Wheel(1, 0),
        Mouse::Wheel(-1, 0),
    ]);
    let typed = vec![
        ":-1 Enter",
        ":::-2 Enter",
        ":0:0 Enter",
        "/finite Enter",
        ":shape Space -1 Enter",
        "Esc >",
        "Esc Z X V",
        "E 0 Enter",
        ":labels Space twin Space -2 Enter",
        ":labels Space vector Space -1 Enter",
        ":scale Space rows Enter",
    ];
    prop_oneof![
        12 => prop::sample::select(keys).prop_map(|key| Step::Send(Input::Key(key))),
        2 => (mouse, 0..100_u16, 0..30_u16).prop_map(|(m, x, y)| Step::Send(Input::Mouse(m, Position::new(x, y)))),
        2 => prop::sample::select(typed).prop_map(Step::Type),
        1 => Just(Step::RealPixels),
        1 => (0..110_u16, 0..32_u16).prop_map(|(width, height)| Step::Resize(width, height)),
    ]
}

proptest! {
    #![proptest_config(tensor_tui_test_helpers::seeded(60))]

    #[test]
    fn the_cursor_stays_in_the_tensor_and_on_screen(first in 0..9_usize, steps in prop::collection::vec(any_step(), 40)) {
        let mut entries = awkward();
        entries.rotate_left(first);
        let mut explorer = Explorer::on(entries, 80, 24);
        for step in steps {
            match step {
                Step::Send(input) => drop(explorer.send(input)),
                Step::Type(keys) => drop(explorer.keys(keys)),
                Step::RealPixels => {
                    let graphics = Graphics { protocol: Protocol::Kitty, cell: [4, 4], passes_through_tmux: false };
                    explorer.0.update(|scene| scene.screen.set_graphics(Some(graphics)));
                }
                Step::Resize(width, height) => explorer.0.update(|scene| scene.screen.size = Size::new(width, height)),
            }
            let app = &explorer.answer().0;
            let cx = app.context();
            let frame = app.draw().cells;
            prop_assert!(!cx.answers.has_crashed());
            prop_assert!(frame.content.iter().all(|cell| !cell.symbol().contains(char::is_control)));
            if let Some(subject) = cx.document.subject().filter(|subject| !subject.is_empty()) {
                prop_assert!(subject.get(cx.view.cursor()).is_ok());
                let lattice = cx.body.lattice();
                let cell = cx.view.cell();
                let [rows, columns] = lattice.shown_cells(cx.view.top_left());
                prop_assert!(rows.contains(&cell[0]) && columns.contains(&cell[1]));
            }
        }
    }
}
