//! Choosing tensors by their names, and what the flags of that choice mean.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tensor_tui_core::Tensor;
use tensor_tui_formats::internal::{listed_places, stack_series};
use tensor_tui_formats::{Catalogue, Entry, Options, Sorting};
use wildmatch::WildMatch;

use super::args::{Choice, command_names};
use super::order::ChosenOrder;
use crate::lens::Lens;
use crate::opened::Opened;
use crate::text::{first_few, warn};

impl Choice {
    /// What is left to apply to the tensors of the catalogue, which may be an expression's results.
    pub fn lens(&self) -> Lens {
        let earlier = if self.expression.is_some() { Lens::default() } else { self.lens_for_x() };
        Lens { slice: self.slice.clone(), ..earlier }
    }

    /// What applies before an expression.
    pub fn lens_for_x(&self) -> Lens {
        let Self { dtype, shape, missing, .. } = self;
        Lens { dtype: *dtype, shape: shape.clone(), missing: missing.clone(), ..Lens::default() }
    }

    /// The flags that the explorer's own commands cannot stand in for.
    pub fn opened(&self, paths: &[PathBuf]) -> Opened {
        let mut flags: Vec<_> = self.tensors.iter().map(|name| ("-t", name.clone())).collect();
        flags.extend(
            self.order.as_ref().map(|order| ("--order", order.typed.display().to_string())),
        );
        flags.extend(self.offset.map(|offset| ("--offset", offset.to_string())));
        flags.extend(self.dtype.map(|dtype| ("--dtype", dtype.to_string())));
        flags.extend(self.stack.then(|| ("--stack", String::new())));
        Opened { paths: paths.into(), flags, command_names: command_names() }
    }

    /// As [`Self::opened`], and with the flags that change how a tensor is seen.
    pub fn opened_in_view(&self, paths: &[PathBuf]) -> Opened {
        let mut opened = self.opened(paths);
        opened.flags.extend(self.shape.as_ref().map(|shape| ("--shape", shape.to_string())));
        opened
            .flags
            .extend(self.missing.as_ref().map(|missing| ("--missing", missing.to_string())));
        opened.flags.extend(self.expression.as_ref().map(|text| ("--expr", text.to_string())));
        opened.flags.extend(self.slice.as_ref().map(|slice| ("--slice", slice.to_string())));
        opened
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.dtype = self.dtype;
        options.offset = self.offset;
        options.sorting = self.order.as_ref().map(|order| order.sorting.clone());
        options
    }

    /// A verdict on what came first must not rest on a list that a typing mistake has spoilt.
    pub fn warn_of_order(&self, sides: &[&Catalogue]) -> Result<()> {
        let Some(ChosenOrder { typed: file, sorting: Sorting::Listed(lines) }) = &self.order else {
            return Ok(());
        };
        let mut placed = sides.iter().map(|side| (side, listed_places(lines, &side.entries)));
        let Some((side, places)) = placed.find(|(_, places)| places.iter().any(Option::is_some))
        else {
            bail!(
                "--order {}: it names none of the tensors, which are {}",
                file.display(),
                some_names(&sides[0].entries)
            );
        };
        let unlisted = side.entries.iter().zip(places).filter(|(_, place)| place.is_none());
        let unlisted: Vec<_> = unlisted.map(|(entry, _)| entry.clone()).collect();
        if !unlisted.is_empty() {
            warn(&format!(
                "--order {} does not list these, so they come last: {}",
                file.display(),
                some_names(&unlisted)
            ));
        }
        Ok(())
    }

    /// Under `--stack`, joins each series. Where `-t` names its members, only those are joined, and
    /// the choice is then made. Returns what is still to be chosen.
    pub fn stack(&self, entries: &mut Vec<Entry>, path: &Path) -> Result<Self> {
        let mut rest = self.clone();
        if !self.stack {
            return Ok(rest);
        }
        let mut members = entries.clone();
        let is_chosen = !self.tensors.is_empty()
            && self.expression.is_none()
            && self.select(&mut members, path).is_ok();
        match is_chosen.then(|| stack_series(&members)).flatten() {
            Some(stacked) => {
                *entries = stacked;
                rest.tensors.clear();
            }
            // A folder may be waiting for its first steps.
            None if entries.len() < 2 => {}
            None => {
                let why = "no two tensors differ only in a visit, or in a step in the name of a file or a folder (a decimal is no step, nor is a number after a word such as h, layer or rank)";
                *entries = stack_series(entries).with_context(|| {
                    format!("{}: there is nothing to stack: {why}", path.display())
                })?;
            }
        }
        Ok(rest)
    }

    /// Keeps the tensors named by `-t`. It changes nothing if that fails.
    pub fn select(&self, entries: &mut Vec<Entry>, path: &Path) -> Result<()> {
        let mut chosen = vec![self.tensors.is_empty(); entries.len()];
        // Of a file that holds `x` and `y`, nobody means `x - y` for each of the two.
        if self.tensors.is_empty()
            && self.expression.is_some()
            && entries.iter().any(|entry| entry.name() == "x")
        {
            chosen = entries.iter().map(|entry| entry.name() == "x").collect();
        }
        for pattern in &self.tensors {
            let found = matching(entries, pattern);
            if found.is_empty() {
                bail!(
                    "{}: no tensor matches {pattern:?}; there is {}",
                    path.display(),
                    some_names(entries)
                );
            }
            found.into_iter().for_each(|place| chosen[place] = true);
        }
        let mut chosen = chosen.into_iter();
        entries.retain(|_| chosen.next() == Some(true));
        Ok(())
    }
}

/// A name wins over a glob, a glob over the end of a dotted name, and that over a glob in another letter case.
pub fn matching(entries: &[Entry], pattern: &str) -> Vec<usize> {
    let glob = WildMatch::new(pattern);
    let suffix = format!(".{pattern}");
    let loose = WildMatch::new_case_insensitive(pattern.trim());
    let rules: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == pattern,
        &|name| glob.matches(name),
        &|name| name.ends_with(&suffix),
        &|name| loose.matches(name),
    ];
    let places = |rule: &dyn Fn(&str) -> bool| {
        (0..entries.len()).filter(|&place| rule(entries[place].name())).collect::<Vec<_>>()
    };
    rules.into_iter().map(places).find(|found| !found.is_empty()).unwrap_or_default()
}

pub fn some_names(entries: &[Entry]) -> String {
    const LISTED: usize = 6;
    if entries.is_empty() {
        "none".into()
    } else {
        first_few(entries.iter().map(Entry::name), LISTED)
    }
}

/// The file, and the tensor if the file's name does not already say it.
pub fn place_of(entry: &Entry) -> String {
    match entry.file() {
        Some(file) if file.with_extension("").ends_with(entry.name()) => file.display().to_string(),
        Some(file) => format!("{}: {}", file.display(), entry.name()),
        None => entry.name().into(),
    }
}

pub fn tensor_of(entry: &Entry) -> Result<&Tensor<'static>> {
    entry.tensor().with_context(|| place_of(entry))
}

/// For a command that has room for one tensor.
pub fn only(entries: &[Entry]) -> Result<&Entry> {
    match entries {
        [entry] => Ok(entry),
        [] => bail!("there is no tensor"),
        _ => bail!("choose one tensor with -t: there is {}", some_names(entries)),
    }
}
