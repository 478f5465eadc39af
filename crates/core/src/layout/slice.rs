use std::fmt;
use std::ops::{Range, RangeFull};
use std::str::FromStr;

use super::Layout;
use crate::{Error, Result};

/// A selection by NumPy's rules for basic indexing.
///
/// ```
/// use tensor_tui_core::{Slice, SliceItem};
///
/// let typed: Slice = "[0, :, 2:10]".parse()?;
/// assert_eq!(typed, Slice::from_iter([SliceItem::Index(0), (..).into(), (2..10).into()]));
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Slice(Vec<SliceItem>);

/// One comma-separated term of a [`Slice`]. Negative numbers count from the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SliceItem {
    /// Picks one index and drops the axis.
    Index(isize),
    /// `start:stop:step`, clamped to the axis.
    Range(Option<isize>, Option<isize>, isize),
    /// `...`: all of every axis that no other term names.
    Ellipsis,
    /// `None`: a new axis of length 1.
    NewAxis,
}

fn saturate(index: usize) -> isize {
    index.try_into().unwrap_or(isize::MAX)
}

impl From<usize> for SliceItem {
    fn from(index: usize) -> Self {
        Self::Index(saturate(index))
    }
}

impl From<Range<usize>> for SliceItem {
    fn from(range: Range<usize>) -> Self {
        Self::Range(Some(saturate(range.start)), Some(saturate(range.end)), 1)
    }
}

impl From<RangeFull> for SliceItem {
    fn from(_: RangeFull) -> Self {
        Self::Range(None, None, 1)
    }
}

impl<T: Into<SliceItem>> FromIterator<T> for Slice {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().map(Into::into).collect())
    }
}

impl Slice {
    /// The terms, in order.
    pub fn items(&self) -> &[SliceItem] {
        &self.0
    }
}

impl Layout {
    #[doc(hidden)]
    pub fn sliced(&self, slice: &Slice) -> Result<Self> {
        let count = |wanted: fn(&&SliceItem) -> bool| slice.0.iter().filter(wanted).count();
        if count(|item| **item == SliceItem::Ellipsis) > 1 {
            return Err(Error::Index(format!("{slice} has more than one `...`")));
        }
        let named = count(|item| matches!(item, SliceItem::Index(_) | SliceItem::Range(..)));
        let unnamed = self.shape.len().checked_sub(named).ok_or_else(|| {
            Error::Index(format!("{slice} has too many indices for shape {:?}", self.shape))
        })?;

        let mut kept: Vec<(usize, isize)> = Vec::new();
        let mut axis = 0;
        let mut offset = self.offset;
        for item in &slice.0 {
            let first = match *item {
                SliceItem::NewAxis => {
                    kept.push((1, 0));
                    continue;
                }
                SliceItem::Ellipsis => {
                    kept.extend(self.axes().skip(axis).take(unnamed));
                    axis += unnamed;
                    continue;
                }
                SliceItem::Index(index) => resolve_index(index, axis, self.shape[axis])?,
                SliceItem::Range(start, stop, step) => {
                    let (first, len) = resolve_range(start, stop, step, self.shape[axis])?;
                    // It can wrap only if it is never taken, and is then set to 0.
                    kept.push((len, self.strides[axis].wrapping_mul(step)));
                    first
                }
            };
            offset = offset.wrapping_add_signed(first.wrapping_mul(self.strides[axis]));
            axis += 1;
        }
        let (shape, strides): (Vec<_>, Vec<_>) =
            kept.into_iter().chain(self.axes().skip(axis)).unzip();
        Self::new(&shape, &strides, offset, self.item_size)
    }
}

fn resolve_index(index: isize, axis: usize, len: usize) -> Result<isize> {
    let resolved = if index < 0 { index + len as isize } else { index };
    (0..len as isize).contains(&resolved).then_some(resolved).ok_or_else(|| {
        Error::Index(format!("index {index} is outside axis {axis}, whose length is {len}"))
    })
}

/// The first index taken, and how many are.
fn resolve_range(
    start: Option<isize>,
    stop: Option<isize>,
    step: isize,
    len: usize,
) -> Result<(isize, usize)> {
    if step == 0 {
        return Err(Error::Index("a slice's step cannot be 0".into()));
    }
    let len = len as isize;
    let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
    let place = |end: isize| (if end < 0 { end + len } else { end }).clamp(low, high);
    let start = start.map_or(if step > 0 { low } else { high }, place);
    let stop = stop.map_or(if step > 0 { high } else { low }, place);
    let distance = ((stop - start) * step.signum()).max(0) as usize;
    Ok((start, distance.div_ceil(step.unsigned_abs())))
}

impl FromStr for Slice {
    type Err = Error;

    /// Brackets, a name before them and a trailing comma are optional. Spaces may stand for commas.
    fn from_str(text: &str) -> Result<Self> {
        let is_name =
            |name: &str| name.trim().chars().all(|c| c.is_alphanumeric() || "_./".contains(c));
        let unnamed =
            text.split_once('[').filter(|parts| is_name(parts.0)).map_or(text, |parts| parts.1);
        let inner =
            unnamed.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
        let is_spaced = !inner.contains(',') && parse_item(inner).is_none();
        let terms: Vec<_> = if is_spaced {
            inner.split_whitespace().collect()
        } else {
            inner.split_terminator(',').collect()
        };
        let terms = terms.into_iter().map(str::trim);
        let items = terms.map(|term| {
            parse_item(term).ok_or_else(|| {
                Error::Syntax(format!(
                    "{term:?} is not an index or a range; write a slice like 0, :, 2:10:2, ..., -1"
                ))
            })
        });
        items.collect()
    }
}

fn parse_item(term: &str) -> Option<SliceItem> {
    let number = |text: &str| match text.trim() {
        "" => Some(None),
        digits => digits.replace('−', "-").replace('_', "").parse().ok().map(Some),
    };
    match term.to_lowercase().split(':').collect::<Vec<_>>()[..] {
        ["..." | "…"] => Some(SliceItem::Ellipsis),
        ["none" | "newaxis" | "np.newaxis"] => Some(SliceItem::NewAxis),
        [index] => number(index)?.map(SliceItem::Index),
        [start, stop] => Some(SliceItem::Range(number(start)?, number(stop)?, 1)),
        [start, stop, step] => {
            Some(SliceItem::Range(number(start)?, number(stop)?, number(step)?.unwrap_or(1)))
        }
        _ => None,
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |end: Option<isize>| end.map(|end| end.to_string()).unwrap_or_default();
        let terms = self.0.iter().map(|item| match *item {
            SliceItem::Index(index) => index.to_string(),
            SliceItem::Range(start, stop, 1) => format!("{}:{}", end(start), end(stop)),
            SliceItem::Range(start, stop, step) => format!("{}:{}:{step}", end(start), end(stop)),
            SliceItem::Ellipsis => "...".into(),
            SliceItem::NewAxis => "None".into(),
        });
        write!(f, "[{}]", terms.collect::<Vec<_>>().join(", "))
    }
}
