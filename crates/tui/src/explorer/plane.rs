use std::ops::Range;

use tensor_tui_core::{Result, Slice, SliceItem, Tensor};

/// A pair for the rows and the columns, in that order.
pub type Pair<T> = [T; 2];
pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;

/// A range of indices along every axis.
pub type Window = Vec<Range<usize>>;

pub fn volume(window: &Window) -> usize {
    window.iter().map(Range::len).product()
}

pub fn is_within(index: &[usize], shape: &[usize]) -> bool {
    index.len() == shape.len() && index.iter().zip(shape).all(|(at, length)| at < length)
}

/// The two-dimensional slice that is on screen. A side with no axis has length 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Plane {
    pub axes: Pair<Option<usize>>,
    pub size: Pair<usize>,
    /// The index of the plane's first element.
    corner: Vec<usize>,
}

impl Plane {
    pub fn through(index: &[usize], axes: Pair<Option<usize>>, shape: &[usize]) -> Self {
        let size = axes.map(|axis| axis.map_or(1, |axis| shape[axis]));
        let mut plane = Self { axes, size, corner: index.to_vec() };
        plane.corner = plane.index_at([0, 0]);
        plane
    }

    pub fn index_at(&self, cell: Pair<usize>) -> Vec<usize> {
        let mut index = self.corner.clone();
        for (axis, at) in self.axes.into_iter().zip(cell) {
            if let Some(axis) = axis {
                index[axis] = at;
            }
        }
        index
    }

    pub fn cell_of(&self, index: &[usize]) -> Pair<usize> {
        self.axes.map(|axis| axis.map_or(0, |axis| index[axis]))
    }

    /// The plane as a NumPy slice of its tensor.
    pub fn slice(&self) -> Slice {
        let item = |(axis, at): (usize, &usize)| {
            if self.axes.contains(&Some(axis)) { SliceItem::from(..) } else { SliceItem::from(*at) }
        };
        self.corner.iter().enumerate().map(item).collect()
    }

    /// The plane as a matrix.
    pub fn of<'a>(&self, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        let sliced = tensor.slice(&self.slice())?;
        match self.axes {
            [Some(rows), Some(columns)] if rows > columns => Ok(sliced.transpose()),
            [Some(_), Some(_)] => Ok(sliced),
            [Some(_), None] => sliced.slice(&Slice::from_iter([(..).into(), SliceItem::NewAxis])),
            [None, Some(_)] => sliced.slice(&Slice::from_iter([SliceItem::NewAxis])),
            [None, None] => sliced.slice(&Slice::from_iter([SliceItem::NewAxis; 2])),
        }
    }

    pub fn window<'a>(&self, tensor: &Tensor<'a>, cells: Pair<Range<usize>>) -> Result<Tensor<'a>> {
        self.of(tensor)?.slice(&Slice::from_iter(cells))
    }
}
