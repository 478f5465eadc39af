//! From paths and flags to the tensors that a command works on.

use anyhow::{Context, Result};
use tensor_tui_formats::{Catalogue, Entry};

use super::args::Input;
use super::expression::compute;
use super::passed_over::Unread;
use super::select::place_of;
use crate::lens::Lens;

impl Input {
    /// The tensors named by `-t` as they are stored, or what `--expr` makes of them.
    pub fn catalogue(&self) -> Result<Catalogue> {
        let Self { paths, choice } = self;
        let mut catalogue = Catalogue::open(paths, &choice.options())?;
        let choice = &choice.stack(&mut catalogue.entries, &paths[0])?;
        let all = if choice.expression.is_some() { catalogue.entries.clone() } else { Vec::new() };
        choice.select(&mut catalogue.entries, &paths[0])?;
        if let Some(expression) = &choice.expression {
            catalogue.entries = compute(expression, &all, catalogue.entries, &choice.lens_for_x())?;
        }
        Ok(catalogue)
    }

    /// The tensors named by `-t`, as the other flags show them, and what was passed over.
    pub fn open(&self) -> Result<(Vec<Entry>, Unread)> {
        let catalogue = self.catalogue()?;
        let unread = Unread::of([&catalogue]);
        Ok((self.view(catalogue.entries)?, unread))
    }

    pub fn view(&self, entries: Vec<Entry>) -> Result<Vec<Entry>> {
        let lens = self.choice.lens();
        if lens == Lens::default() {
            return Ok(entries);
        }
        entries.iter().map(|entry| lens.apply(entry).with_context(|| place_of(entry))).collect()
    }
}
