//! Opening a result and its reference under one set of flags.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tensor_tui_formats::{Catalogue, Entry, Options};

use super::args::Choice;
use super::expression::compute;
use super::select::matching;
use crate::diff::{Links, Side, Standard, align, follow_order, knows_better_order, pair_up};
use crate::lens::Lens;

pub struct Sides {
    pub results: Catalogue,
    pub reference: Catalogue,
    /// If they were needed to put the results in order.
    links: Option<Links>,
}

impl Sides {
    pub fn open(
        results: &[PathBuf],
        reference: &Path,
        choice: &Choice,
        standard: &Standard,
    ) -> Result<Self> {
        if reference == Path::new("-") && results.iter().any(|path| path == reference) {
            bail!("only one side can be standard input");
        }
        let mut of_reference = choice.options();
        of_reference.takes_bare_bytes = choice.expression.is_none();
        let mut sides = Self {
            results: open_side(results, choice, choice.options())?,
            reference: open_side(&[reference.into()], choice, of_reference)?,
            links: None,
        };
        choice.stack(&mut sides.reference.entries, reference)?;
        let choice = &choice.stack(&mut sides.results.entries, &results[0])?;
        let named = choice.expression.as_ref().map(|expression| {
            (expression, [&sides.results, &sides.reference].map(|side| side.entries.clone()))
        });
        // A name may be known to one side only. If all are, the other keeps what pairs with them.
        let is_in =
            |side: &Catalogue, pattern: &String| !matching(&side.entries, pattern).is_empty();
        let are_all_found = choice
            .tensors
            .iter()
            .all(|pattern| is_in(&sides.results, pattern) || is_in(&sides.reference, pattern));
        let [for_results, for_reference] = [&sides.results, &sides.reference].map(|side| {
            let own: Vec<_> =
                choice.tensors.iter().filter(|pattern| is_in(side, pattern)).cloned().collect();
            Choice {
                tensors: if own.is_empty() || !are_all_found {
                    choice.tensors.clone()
                } else {
                    own
                },
                expression: choice.expression.clone(),
                ..Choice::default()
            }
        });
        match (
            for_results.select(&mut sides.results.entries, &results[0]),
            for_reference.select(&mut sides.reference.entries, reference),
        ) {
            (Ok(()), Ok(())) => {}
            (Err(error), Err(_)) => return Err(error),
            (of_results, _) => {
                let paired = sides.links(standard)?;
                let (side, kept): (_, Vec<_>) = match of_results {
                    Ok(()) => (
                        &mut sides.reference,
                        paired.iter().flatten().map(|paired| paired.place).collect(),
                    ),
                    Err(_) => (
                        &mut sides.results,
                        (0..paired.len()).filter(|place| paired[*place].is_some()).collect(),
                    ),
                };
                if !kept.is_empty() {
                    side.entries =
                        kept.into_iter().map(|place| side.entries[place].clone()).collect();
                }
            }
        }
        if let Some((expression, all)) = named {
            let lens = Lens { dtype: None, ..choice.lens_for_x() };
            for (side, all) in [&mut sides.results, &mut sides.reference].into_iter().zip(all) {
                side.entries = compute(expression, &all, std::mem::take(&mut side.entries), &lens)?;
            }
        }
        if knows_better_order(&sides.reference, &sides.results) {
            let mut links = sides.links(standard)?;
            follow_order(&sides.reference, &mut sides.results, &mut links);
            sides.links = Some(links);
        }
        Ok(sides)
    }

    /// Under `--align` it reads the values.
    pub fn links(&self, standard: &Standard) -> Result<Links> {
        if let Some(links) = &self.links {
            return Ok(links.clone());
        }
        let results = Side::of(&self.results);
        let reference = Side::of(&self.reference);
        let mut links = pair_up(&results, &reference, standard);
        if standard.aligns {
            align(&results, &reference, &mut links, &|| true)?;
        }
        Ok(links)
    }

    /// For when the reference cannot be read.
    pub fn open_results(results: &[PathBuf], choice: &Choice) -> Result<Catalogue> {
        let mut catalogue = open_side(results, choice, choice.options())?;
        let choice = choice.stack(&mut catalogue.entries, &results[0])?;
        choice.select(&mut catalogue.entries, &results[0])?;
        Ok(catalogue)
    }
}

/// `--offset` is for a side that is raw binary, and `--dtype` for tensors that are not plainly floats.
fn open_side(paths: &[PathBuf], choice: &Choice, options: Options) -> Result<Catalogue> {
    let mut by_content = options.clone();
    by_content.offset = None;
    by_content.takes_bare_bytes &= options.offset.is_none();
    by_content.dtype = options.dtype.filter(|_| options.offset.is_none());
    let is_stream = paths.iter().any(|path| path == Path::new("-"));
    let mut catalogue = match Catalogue::open(paths, if is_stream { &options } else { &by_content })
    {
        Err(_) if options.offset.is_some() && !is_stream => Catalogue::open(paths, &options),
        opened => opened,
    }?;
    let is_plain_float = |entry: &Entry| {
        entry.note().is_none() && entry.tensor().is_ok_and(|tensor| tensor.dtype().is_float())
    };
    for entry in catalogue
        .entries
        .iter_mut()
        .filter(|entry| choice.dtype.is_some() && !is_plain_float(entry))
    {
        *entry = Lens { dtype: choice.dtype, ..Lens::default() }.apply(entry)?;
    }
    Ok(catalogue)
}

impl Choice {
    /// The dtype is settled as the sides are opened.
    pub fn lens_for_sides(&self) -> Lens {
        Lens { dtype: None, ..self.lens() }
    }
}
