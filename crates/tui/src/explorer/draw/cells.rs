use tensor_tui_core::{Matcher, Scalar};

use crate::explorer::colour::{Class, Scale};
use crate::explorer::plane::Pair;
use crate::explorer::query::Tiles;
use crate::explorer::state::State;

/// The visible values and how to class them, looked up once for a frame.
pub struct Cells<'a> {
    pub tiles: Tiles<'a>,
    pub scale: Scale<'a>,
    matcher: Option<Matcher>,
    mask: Option<Tiles<'a>>,
}

impl<'a> Cells<'a> {
    pub fn of(state: &'a State) -> Self {
        let matcher =
            state.numbers().and_then(|subject| Matcher::new(&state.check, subject.dtype()).ok());
        Self {
            tiles: state.tiles(),
            scale: Scale(state.spread()),
            matcher,
            mask: state.mask_tiles(),
        }
    }

    pub fn class_at(&self, cell: Pair<usize>) -> Class {
        let Some(value) = self.tiles.value(cell) else { return Class::Plain };
        let is_hit = match &self.mask {
            Some(mask) => mask.value(cell) == Some(Scalar::Bool(true)),
            None => self.matcher.as_ref().is_some_and(|matcher| matcher.matches(&value)),
        };
        self.class(&value, is_hit)
    }

    pub fn class(&self, value: &Scalar, is_hit: bool) -> Class {
        let Some(number) = value.to_f64() else { return Class::Plain };
        if number.is_finite() && is_hit { Class::Hit } else { self.scale.class(number) }
    }
}
