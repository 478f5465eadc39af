//! One pass over a pair, tile by tile.

use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};

use super::marks::{Marks, Word, pack};
use super::meter::RowMeter;
use super::tiling::{Spare, Tiling};
use super::totals::Totals;
use super::{Pair, Precision};
use crate::layout::Bounds;
use crate::scan::in_parallel;
use crate::{DType, Result, Tensor};

/// What some rows add up to, and where their mismatches are.
#[derive(Default)]
pub(super) struct Part {
    pub totals: Totals,
    pub marked: Vec<Word>,
}

impl Part {
    /// Adds one row, or up to `Rows::at_once` whole ones. `position` gives the row-major position
    /// of their nth cell.
    pub fn add_rows(
        &mut self,
        meter: &mut RowMeter,
        bytes: [&[u8]; 2],
        position: impl Fn(usize) -> usize,
    ) {
        let Self { totals, marked } = self;
        meter.measure(bytes, totals.to_beat(), |meter, cells, places| {
            let position = |at: usize| position(cells.start + at);
            totals.add(meter, places, position);
            if meter.row.mismatches > 0 {
                let rows = meter.row.marks.chunks(meter.row_len()).enumerate();
                for (nth, marks) in rows.filter(|(_, marks)| marks.contains(&1)) {
                    marked.extend(pack(position(nth * meter.row_len()), marks));
                }
            }
            totals.to_beat()
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.totals.merge(other.totals);
        self.marked.extend(other.marked);
    }
}

impl<'a> Pair<'a> {
    /// The results name cells by their row-major positions, which a reshape keeps.
    pub(super) fn add_up(
        &self,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<(Totals, Marks)> {
        let mut totals = Totals::default();
        let mut marks = Marks::new(self.got.len());
        let mut done = 0;
        let take = |tile: &Bounds, part: Part| {
            totals.merge(part.totals);
            marks.add(&part.marked);
            done += tile.iter().map(Range::len).product::<usize>();
            progress(done)
        };
        match self.stored_shape() {
            None => self.measure_whole_rows(take)?,
            Some(stored) => match self.rows.under(&stored) {
                Some((rows, shape)) => {
                    self.under(self.sides_under(&shape)?, rows)?.measure_whole_rows(take)?
                }
                None => self.measure_straddling_rows(&self.sides_under(&stored)?, take)?,
            },
        }
        Ok((totals, marks))
    }

    /// The shape that a side had before it was reshaped, if it is a Fortran array or the like.
    /// Such an array can be read in tiles only under its own axes.
    fn stored_shape(&self) -> Option<Vec<usize>> {
        let mut reshaped = [&self.got, &self.want].into_iter().filter_map(Tensor::before_reshape);
        let turned = reshaped.find(|side| side.layout().is_turned())?;
        let shape = turned.layout().coalesced().shape().to_vec();
        let is_quick_under_it = |side: &Tensor<'_>| {
            !side.layout().is_turned() || side.layout().reshaped(&shape).is_some()
        };
        // If both are turned, but under different axes, a box of one is scattered over the other.
        // Plain stretches of the row-major order then cost least.
        let suits_both = self.stored_sides().iter().all(is_quick_under_it);
        Some(if suits_both { shape } else { vec![self.got.len()] })
    }

    fn stored_sides(&self) -> [Tensor<'a>; 2] {
        [&self.got, &self.want].map(|side| side.before_reshape().unwrap_or_else(|| side.clone()))
    }

    fn sides_under(&self, shape: &[usize]) -> Result<[Tensor<'a>; 2]> {
        let [got, want] = self.stored_sides();
        Ok([got.reshape(shape)?, want.reshape(shape)?])
    }

    /// Runs `work` on the tiles in parallel, and hands the results to `take` in order.
    pub(super) fn for_each_tile<T: Send>(
        &self,
        tiling: &Tiling<'_>,
        work: impl Fn(&Bounds, &mut Spare) -> Result<T> + Sync,
        mut take: impl FnMut(&Bounds, T) -> ControlFlow<()>,
    ) -> Result<()> {
        let spares = Mutex::new(Vec::new());
        let spares = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |numbers: Range<usize>| {
            let mut spare = spares().pop().unwrap_or_default();
            let result = work(&tiling.tile(numbers.start), &mut spare);
            spares().push(spare);
            self.confirm().and(result)
        };
        in_parallel(0..tiling.count(), 1, work, |numbers, result| {
            take(&tiling.tile(numbers.start), result)
        })
    }

    fn measure_whole_rows(&self, take: impl FnMut(&Bounds, Part) -> ControlFlow<()>) -> Result<()> {
        let tiling = Tiling::new([&self.got, &self.want], self.rows);
        let strips = self.strips()?;
        let work = |piece: &Bounds, spare: &mut Spare| match strips {
            Some(_) => self.measure_strip(&tiling, piece, spare),
            None => self.measure_tile(&tiling, piece, spare),
        };
        self.for_each_tile(strips.as_ref().unwrap_or(&tiling), work, take)
    }

    /// The strips to measure, if the [shortcut by columns](super::columns) suits this pair.
    fn strips(&self) -> Result<Option<Tiling<'_>>> {
        let sides = [&self.got, &self.want];
        let fits_a_double =
            |dtype: DType| dtype.complex_part().unwrap_or(dtype).widens_to(DType::Float64);
        let is_plain = !matches!(self.precision()?, Precision::Quantised(_))
            && sides.iter().all(|side| fits_a_double(side.dtype()));
        Ok(if is_plain { Tiling::in_strips(sides, self.rows) } else { None })
    }

    fn measure_strip(
        &self,
        tiling: &Tiling<'_>,
        strip: &Bounds,
        spare: &mut Spare,
    ) -> Result<Part> {
        if let Some(totals) = self.measure_columns(strip, tiling.rows.width_of(strip))? {
            return Ok(Part { totals, marked: Vec::new() });
        }
        let mut part = Part::default();
        for tile in tiling.tiles_in(strip) {
            part.merge(self.measure_tile(tiling, &tile, spare)?);
        }
        Ok(part)
    }

    fn measure_tile(&self, tiling: &Tiling<'_>, tile: &Bounds, spare: &mut Spare) -> Result<Part> {
        let mut meter = RowMeter::new(self)?;
        let mut part = Part::default();
        tiling.read([&self.got, &self.want], tile, spare, |cells| {
            for batch in tiling.batches(tile) {
                let position = |at: usize| cells.position(batch.start + at);
                part.add_rows(&mut meter, cells.bytes(batch.clone()), position);
            }
        })?;
        Ok(part)
    }
}
