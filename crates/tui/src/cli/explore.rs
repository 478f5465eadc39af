use anyhow::{Result, bail};
use tensor_tui_core::Check;
use tensor_tui_formats::{Entry, Watch};

use super::args::Input;
use super::output::{Output, has_screen};
use super::select::tensor_of;
use super::{Outcome, stats};
use crate::explorer::{self, Lens, Reload, Start};

pub fn files(input: Input, check: Check, output: &Output) -> Result<Outcome> {
    let watch = Watch::new(&input.paths);
    let entries = input.open_stored()?;
    let viewed = input.view(&entries)?;
    if wants_summary(output) {
        return stats::run(&viewed, output);
    }
    if !viewed.iter().any(|entry| entry.tensor().is_ok()) {
        viewed.first().map(tensor_of).transpose()?;
        bail!("{}: there is no tensor in it", input.paths[0].display());
    }
    let lens = input.lens();
    let open = Box::new(move || input.open_stored().map_err(|error| format!("{error:#}")));
    explore(entries, lens, check, Some(Reload { watch, open }), output)
}

pub fn demo(check: Check, output: &Output) -> Result<Outcome> {
    let entries = crate::demo::entries()?;
    if wants_summary(output) {
        return stats::run(&entries, output);
    }
    explore(entries, Lens::default(), check, None, output)
}

fn wants_summary(output: &Output) -> bool {
    output.json || !has_screen()
}

fn explore(
    entries: Vec<Entry>,
    lens: Lens,
    check: Check,
    reload: Option<Reload>,
    output: &Output,
) -> Result<Outcome> {
    explorer::run(Start { entries, lens, check, colour: output.colour }, reload)?;
    Ok(Outcome::Clean)
}
