//! Taking things out of the explorer: to the clipboard, or to a file.

use std::path::PathBuf;

use tensor_tui_core::internal::Measure;
use tensor_tui_core::{Slice, SliceItem, Tensor};
use tensor_tui_formats::Existing;

use super::looks::{PARTS, SCALINGS, name_of};
use super::picture::MEASURES;
use super::{Effect, Extra, Mode, State};
use crate::colour::{Map, Scaling};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::shown::{SIDES, Side};
use crate::export::Look;
use crate::text::{exact, printable};

/// Terminals refuse long clipboard contents.
const MOST_COPIED: usize = 4096;

#[derive(Debug, Clone)]
pub struct WriteRequest {
    pub name: String,
    pub tensor: Tensor<'static>,
    pub path: PathBuf,
    pub existing: Existing,
    pub look: Look,
    pub inputs: Vec<PathBuf>,
}

impl State {
    /// The elements behind the selection, or else behind the whole plane or mosaic.
    fn chosen_slice(&self) -> Slice {
        let (mut items, view) = (self.view.slice().items().to_vec(), &self.view);
        for (axis, cells) in view.axes.into_iter().zip(view.selection().into_iter().flatten()) {
            axis.into_iter().for_each(|axis| items[axis] = SliceItem::from(cells.clone()));
        }
        let spread = self
            .mosaic()
            .filter(|_| view.selection().is_none())
            .map(|mosaic| mosaic.axis)
            .or(self.rgb_axis());
        spread.into_iter().for_each(|axis| items[axis] = SliceItem::from(..));
        items.into_iter().collect()
    }

    /// As the screen has it: transposed if that is.
    fn chosen_values(&self) -> Result<Tensor<'static>, String> {
        let subject = self.tensors.subject().ok_or("there is no tensor here")?;
        let tensor = subject.slice(&self.chosen_slice()).map_err(|error| error.to_string())?;
        Ok(if tensor.shape().len() == 2 && self.view.axes[ROWS] > self.view.axes[COLUMNS] {
            tensor.transpose()
        } else {
            tensor
        })
    }

    pub(super) fn copy_values(&self) -> Result<Effect, String> {
        if self.view.selection().is_none() {
            let value = self.tiles().value(self.view.cell()).zip(self.tensors.subject());
            let (value, subject) = value.ok_or("there is no value here yet")?;
            return Ok(Effect::Copy(exact(&value, subject.dtype())));
        }
        let tensor = Some(self.chosen_values()?).filter(|tensor| tensor.len() <= MOST_COPIED);
        tensor
            .map(Effect::CopyValues)
            .ok_or(format!("more than {MOST_COPIED} values are too many to copy; w writes them"))
    }

    pub(super) fn copy_slice(&self) -> Effect {
        let (label, name) = (
            self.tensors.label(),
            printable(self.tensors.current().map_or("", |entry| entry.name())),
        );
        let reshape = self
            .tensors
            .lens()
            .shape
            .as_ref()
            .map(|shape| format!(".reshape({shape})"))
            .unwrap_or_default();
        Effect::Copy(format!("{name}{reshape}{}{}", &label[name.len()..], self.chosen_slice()))
    }

    pub(super) fn write(&self, path: &str, existing: Existing) -> Result<Effect, String> {
        let path = expand_home(path);
        let look = Look {
            measure: self.view.measure,
            scaling: self.scaling,
            map: self.theme.map,
            check: self.check.clone(),
        };
        let request = WriteRequest {
            name: self.tensors.current().map_or("", |entry| entry.name()).into(),
            tensor: self.chosen_values()?,
            path,
            existing,
            look,
            inputs: self
                .opened
                .paths
                .iter()
                .cloned()
                .chain(self.tensors.files())
                .chain(
                    self.against
                        .reference
                        .iter()
                        .flat_map(|reference| &reference.entries)
                        .filter_map(|entry| entry.file().map(PathBuf::from)),
                )
                .collect(),
        };
        Ok(Effect::Write(Box::new(request)))
    }

    /// A shell command that opens this view again.
    pub(super) fn reopening_command(&self) -> Result<String, String> {
        let entry = self.tensors.current().filter(|_| self.live.is_none());
        let entry = entry.ok_or("a live tensor cannot be opened again; D dumps it")?;
        let mut opened = self.opened.clone();
        opened.flags.extend(
            self.against
                .source
                .as_ref()
                .map(|source| ("--against", source.0.display().to_string())),
        );
        opened.absolute().command(&self.commands_for_view(entry.name()), &self.view.cursor)
    }

    fn commands_for_view(&self, name: &str) -> Vec<String> {
        let (view, lens) = (&self.view, self.tensors.lens());
        let number = |axis: Option<usize>| axis.map_or("-".into(), |axis| axis.to_string());
        let marked = self.against.reference.iter().filter(|reference| reference.is_marked);
        let mut commands: Vec<_> = marked
            .flat_map(|marked| [format!("tensor {}", marked.label), "reference".into()])
            .collect();
        commands.extend((self.tensors.place().1 > 1).then(|| format!("tensor {name}")));
        commands.extend(
            self.against.standard.tolerance.map(|tolerance| format!("tolerance {tolerance}")),
        );
        if self.tensors.compared().is_some() {
            commands.extend(
                (self.tensors.side != Side::Result)
                    .then(|| format!("side {}", name_of(&SIDES, &self.tensors.side))),
            );
            commands.extend(self.twin().map(|_| "side-by-side".into()));
            commands.extend(self.is_ranking().then(|| "worst-first".into()));
        }
        commands.extend(lens.dtype.map(|dtype| format!("dtype {dtype}")));
        commands.extend(lens.shape.as_ref().map(|shape| format!("shape {shape}")));
        commands.extend(lens.slice.as_ref().map(|slice| format!("slice {slice}")));
        commands.extend(lens.part.map(|_| format!("part {}", name_of(&PARTS, &lens.part))));
        commands
            .extend((self.check != Default::default()).then(|| format!("check {}", self.check)));
        commands.extend(
            (!view.has_default_axes()).then(|| {
                format!("axes {},{}", number(view.axes[ROWS]), number(view.axes[COLUMNS]))
            }),
        );
        commands
            .extend((!view.names.is_empty()).then(|| format!("names {}", view.names.join(","))));
        commands.extend(view.reduced.iter().map(|axis| format!("reduce {axis}")));
        commands.extend(match (self.mode, view.extra) {
            (Mode::Numbers, _) => None,
            (Mode::Plot, _) => Some("plot".into()),
            (_, Some((axis, Extra::Mosaic))) => Some(format!("mosaic {axis}")),
            (_, Some((_, Extra::Rgb))) => Some("rgb".into()),
            (_, None) => Some("heatmap".into()),
        });
        commands.extend(
            (0..view.zoom).filter(|_| self.mode != Mode::Numbers).map(|_| "zoom-in".into()),
        );
        commands.extend(
            (view.measure != Measure::Largest)
                .then(|| format!("measure {}", name_of(&MEASURES, &view.measure))),
        );
        commands.extend(
            (self.theme.map != Map::default())
                .then(|| format!("colours {}", name_of(&Map::ALL, &self.theme.map))),
        );
        commands.extend(match self.scaling {
            Scaling::Auto => None,
            Scaling::Range(low, high) => Some(format!("range {low:?},{high:?}")),
            Scaling::Locked(scale) => Some(format!("range {:?},{:?}", scale.low, scale.high)),
            named => Some(format!("scale {}", name_of(&SCALINGS, &named))),
        });
        commands.extend(self.shows_bits.then(|| "hex".into()));
        commands.extend(self.tile.map(|[rows, columns]| format!("tiles {rows}x{columns}")));
        commands
    }
}

pub(super) fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
