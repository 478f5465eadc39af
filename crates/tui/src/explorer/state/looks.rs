//! Choices of colour and of measure, each cycled by a key or set by name.

use tensor_tui_core::internal::ComplexPart;

use super::State;
use super::picture::MEASURES;
use crate::colour::{Map, Scaling};
use crate::lens::Lens;

pub const SCALINGS: [(Scaling, &str); 4] = [
    (Scaling::Auto, "auto"),
    (Scaling::Log, "log"),
    (Scaling::Linear, "linear"),
    (Scaling::MinMax, "min-max"),
];

pub const PARTS: [(Option<ComplexPart>, &str); 5] = [
    (None, "complex"),
    (Some(ComplexPart::Real), "real"),
    (Some(ComplexPart::Imaginary), "imag"),
    (Some(ComplexPart::Magnitude), "magnitude"),
    (Some(ComplexPart::Phase), "phase"),
];

pub fn name_of<T: PartialEq>(choices: &[(T, &'static str)], chosen: &T) -> &'static str {
    choices.iter().find(|choice| choice.0 == *chosen).map_or("", |choice| choice.1)
}

/// The choice whose name starts with `typed`, or with nothing typed the one after `current`.
pub fn pick<T: Copy + PartialEq>(
    choices: &[(T, &'static str)],
    current: T,
    typed: &str,
) -> Result<(T, &'static str), String> {
    let squeezed =
        |name: &str| name.trim().to_lowercase().replace(['-', '_'], "").replace("gray", "grey");
    if typed.trim().is_empty() {
        let place = choices.iter().position(|choice| choice.0 == current);
        return Ok(choices[place.map_or(0, |place| (place + 1) % choices.len())]);
    }
    let found = choices.iter().find(|choice| squeezed(choice.1).starts_with(&squeezed(typed)));
    found.copied().ok_or_else(|| {
        format!("choose from {}", choices.iter().map(|c| c.1).collect::<Vec<_>>().join(", "))
    })
}

impl State {
    pub(super) fn choose_measure(&mut self, typed: &str) -> Result<(), String> {
        let name;
        (self.view.measure, name) = pick(&MEASURES, self.view.measure, typed)?;
        self.notify(format!("a pixel or reduced axis shows: {name}"));
        Ok(())
    }

    pub(super) fn choose_scaling(&mut self, typed: &str) -> Result<(), String> {
        let name;
        (self.scaling, name) = pick(&SCALINGS, self.scaling, typed)?;
        self.notify(format!("colour scale: {name}"));
        Ok(())
    }

    pub(super) fn choose_map(&mut self, typed: &str) -> Result<(), String> {
        let name;
        (self.theme.map, name) = pick(&Map::ALL, self.theme.map, typed)?;
        self.notify(format!("colours: {name}"));
        Ok(())
    }

    pub(super) fn choose_part(&mut self, typed: &str) -> Result<(), String> {
        let lens = self.tensors.lens().clone();
        if lens.part.is_none()
            && self.numbers().is_none_or(|subject| subject.dtype().complex_part().is_none())
        {
            return Err("this tensor is not complex".into());
        }
        self.set_lens(Lens { part: pick(&PARTS, lens.part, typed)?.0, ..lens })
    }

    /// Takes `low, high`, or one number for a range about zero, or nothing.
    pub(super) fn set_range(&mut self, typed: &str) -> Result<(), String> {
        let words =
            typed.split([',', ' ', ':', '[', ']', '(', ')']).filter(|word| !word.is_empty());
        let ends: Option<Vec<f64>> =
            words.map(|word| word.parse().ok().filter(|end: &f64| end.is_finite())).collect();
        self.scaling = match ends.as_deref() {
            Some([]) => Scaling::Auto,
            Some(&[end]) if end != 0.0 => Scaling::Range(-end.abs(), end.abs()),
            Some(&[low, high]) if low < high => Scaling::Range(low, high),
            _ => return Err("give a range such as -1,1".into()),
        };
        Ok(())
    }

    pub(super) fn toggle_lock(&mut self) {
        self.scaling = match (self.scaling, self.scale()) {
            (Scaling::Locked(_), _) | (_, None) => Scaling::Auto,
            (_, Some(scale)) => Scaling::Locked(scale),
        };
    }

    /// Takes `32x64`, or one number for squares, or nothing.
    pub(super) fn set_tiles(&mut self, typed: &str) -> Result<(), String> {
        let words = typed.split([',', ' ', 'x', 'X']).filter(|word| !word.is_empty());
        let sizes: Option<Vec<usize>> =
            words.map(|word| word.parse().ok().filter(|size| *size > 0)).collect();
        self.tile = match sizes.as_deref() {
            Some([]) => None,
            Some(&[side]) => Some([side; 2]),
            Some(&[rows, columns]) => Some([rows, columns]),
            _ => return Err("give a tile size such as 32 or 16x64".into()),
        };
        Ok(())
    }

    pub(super) fn set_names(&mut self, typed: &str) -> Result<(), String> {
        let names: Vec<_> =
            typed.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
        if !names.is_empty() && names.len() != self.view.shape.len() {
            return Err(format!("give {} names, one for each axis", self.view.shape.len()));
        }
        self.view.names = names;
        Ok(())
    }
}
