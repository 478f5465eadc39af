//! Stacked series and monitored runs.

use std::fs;
use std::path::Path;

use tensor_tui_core::Tensor;
use tensor_tui_formats::internal::monitor::{INDEX, RECORDS, Record};
use tensor_tui_formats::{Catalogue, Options, write_npy};

use super::super::document::contents::Contents;
use super::super::scene::Start;
use super::Explorer;

fn contents(folder: &Path) -> Contents {
    Catalogue::open(&[folder], &Options::default()).unwrap().into()
}

impl Explorer {
    fn in_folder(folder: &Path) -> Self {
        Self::started(
            Start { contents: contents(folder), goes_to_origin: true, ..Start::default() },
            80,
            24,
        )
    }

    fn reloads(&mut self, folder: &Path) -> &mut Self {
        self.0.update(|scene| scene.reload(Ok(contents(folder))));
        self.answer()
    }
}

#[test]
fn a_series_is_offered_played_and_followed() {
    let folder = tempfile::tempdir().unwrap();
    let save = |step: usize| {
        let file = &mut fs::File::create(folder.path().join(format!("u_{step}.npy"))).unwrap();
        write_npy(&Tensor::from_vec(vec![step as i32; 4], &[2, 2]).unwrap(), file).unwrap();
    };
    [5, 100, 20].into_iter().for_each(save);
    let mut explorer = Explorer::in_folder(folder.path());
    explorer
        .shows("& join the steps")
        .keys("&")
        .shows("u[0, 0, 0] = 5   step 5")
        .shows("; play")
        .keys(";");
    for _ in 0..3 {
        explorer.0.play_on();
        explorer.answer();
    }
    explorer.shows("step ◂ 100 ▸").hides("playing");
    save(250);
    explorer.reloads(folder.path()).shows("u[3, 0, 0] = 250");
    explorer.runs("slice ::-2").runs("1,0,0").shows("= 20   step 20").keys("&").hides("step ◂");
}

/// The second layer doubles at every step from 60 on.
fn write_monitor(folder: &Path, steps: u32) {
    let series = [("activation", "h.0"), ("activation", "h.1"), ("logged", "loss")];
    let mut index = String::from("{\"tensor_tui_monitor\": 1}\n");
    for (nth, (kind, name)) in series.into_iter().enumerate() {
        index += &format!("{{\"series\": {nth}, \"kind\": \"{kind}\", \"name\": \"{name}\"}}\n");
    }
    let records_of = |step: u32| {
        let growth =
            if step < 90 { (step.saturating_sub(59) as f32).exp2() } else { f32::INFINITY };
        let record = move |(series, size): (u32, f32)| Record {
            step,
            series,
            largest: size,
            rms: size,
            non_finite: size.is_infinite().into(),
        };
        (0..).zip([1.0, growth, 3.0 - step as f32 / 400.0]).map(record)
    };
    // Both end as a job that is killed may leave them.
    fs::write(folder.join(INDEX), index + "{\"series\": 3, \"ki").unwrap();
    let bytes = (0..steps).flat_map(records_of).flat_map(Record::to_bytes).chain([7; 11]);
    fs::write(folder.join(RECORDS), bytes.collect::<Vec<_>>()).unwrap();
}

#[test]
fn a_monitored_run_opens_on_its_layers_and_names_its_onset() {
    let folder = tempfile::tempdir().unwrap();
    write_monitor(folder.path(), 50);
    let mut explorer = Explorer::in_folder(folder.path());
    explorer.shows("no onset").shows("h.0, step 49");
    write_monitor(folder.path(), 100);
    explorer.reloads(folder.path()).shows("h.0, step 99");
    explorer.shows("h.1 began to grow near step 60, and reached Inf at step 90");
    insta::assert_snapshot!(Explorer::in_folder(folder.path()).shows("h.1, step 60").styled());
}
