//! A history as tensors: a row for each series, and a column for each step.

use std::ops::Range;
use std::sync::Arc;

use tensor_tui_core::internal::Missing;
use tensor_tui_core::{ByteOrder, DType, Layout, Result, Storage, Tensor};

use super::history::{History, Kind, Series};
use crate::monitor::Record;
use crate::read::Entry;
use crate::read::axis::{Axis, AxisLabels};

/// Stands where a series has no record. No figure is so low.
const NO_RECORD: f32 = f32::MIN;
/// The usual size is taken from at most about this many records.
const SAMPLED_RECORDS: usize = 1000;

/// The name of each table, and what its rows are.
const TABLES: [(&str, &[Kind], &str); 4] = [
    ("activations", &[Kind::Input, Kind::Activation], "layer"),
    ("breakpoints", &[Kind::Breakpoint], "tensor"),
    ("gradients", &[Kind::Gradient], "weight"),
    ("weights", &[Kind::Weight], "weight"),
];

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Growth,
    Largest,
    Rms,
    NonFinite,
}

const FIGURES: [(Figure, &str); 4] = [
    (Figure::Growth, "growth"),
    (Figure::Largest, "max"),
    (Figure::Rms, "rms"),
    (Figure::NonFinite, "nonfinite"),
];

/// The growth of each kind comes first, then what was logged, and then the plain figures.
pub(super) fn entries(history: &Arc<History>) -> Result<Vec<Entry>> {
    let numbers_of = |kinds: &[Kind]| -> Vec<usize> {
        (0..history.series.len()).filter(|nth| kinds.contains(&history.series[*nth].kind)).collect()
    };
    let mut growths = Vec::new();
    let mut others = Vec::new();
    for (table_name, kinds, row_name) in TABLES {
        let rows: Arc<[usize]> = numbers_of(kinds).into();
        let steps = steps_of(rows.iter().map(|row| &history.series[*row]));
        let names = rows.iter().map(|row| history.series[*row].name.clone()).collect();
        let row_axis = Axis { name: Some(row_name.into()), labels: Some(AxisLabels::Names(names)) };
        for (figure, figure_name) in FIGURES.into_iter().filter(|_| !rows.is_empty()) {
            let tensor = Table::tensor(history, &rows, &steps, figure)?;
            let entry = Entry::new(format!("{table_name}.{figure_name}"), tensor)
                .with_axes(vec![row_axis.clone(), Axis::of_steps(steps.clone())]);
            if figure == Figure::Growth {
                growths.push(entry);
            } else {
                others.push(entry);
            }
        }
    }
    for number in numbers_of(&[Kind::Logged]) {
        let series = &history.series[number];
        let steps = steps_of([series].into_iter());
        let tensor = Table::tensor(history, &Arc::from([number]), &steps, Figure::Largest)?
            .reshape(&[steps.len()])?;
        growths.push(Entry::new(&series.name, tensor).with_axes(vec![Axis::of_steps(steps)]));
    }
    growths.append(&mut others);
    Ok(growths)
}

/// Every step at which any of them was measured.
fn steps_of<'a>(all: impl Iterator<Item = &'a Series>) -> Arc<[u64]> {
    let mut steps: Vec<u64> = Vec::new();
    for series in all {
        let own = || series.records.iter().map(|record| u64::from(record.step));
        if !own().eq(steps.iter().copied()) {
            steps.extend(own());
            steps.sort();
            steps.dedup();
        }
    }
    steps.into()
}

/// The median RMS of the first half of the steps at which it was finite and not zero.
fn usual_size(series: &Series) -> f32 {
    let records = series.records.iter().step_by(series.records.len() / SAMPLED_RECORDS + 1);
    let mut sizes: Vec<_> = records
        .filter(|record| record.largest.is_finite() && record.rms > 0.0)
        .map(|record| record.rms)
        .collect();
    sizes.truncate(sizes.len().div_ceil(2));
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(1.0)
}

struct Table {
    history: Arc<History>,
    /// The number of each row's series.
    rows: Arc<[usize]>,
    steps: Arc<[u64]>,
    figure: Figure,
    /// Of each row, if the figure is its growth.
    usual_sizes: Vec<f32>,
}

impl Table {
    fn tensor(
        history: &Arc<History>,
        rows: &Arc<[usize]>,
        steps: &Arc<[u64]>,
        figure: Figure,
    ) -> Result<Tensor<'static>> {
        let series = || rows.iter().map(|row| &history.series[*row]);
        let usual_sizes = series().filter(|_| figure == Figure::Growth).map(usual_size).collect();
        let table = Self {
            history: history.clone(),
            rows: rows.clone(),
            steps: steps.clone(),
            figure,
            usual_sizes,
        };
        let layout = Layout::row_major(&[rows.len(), steps.len()], 4)?;
        let tensor = Tensor::new(Arc::new(table), DType::Float32, ByteOrder::NATIVE, layout)?;
        let has_gaps =
            figure == Figure::Growth || series().any(|series| series.records.len() < steps.len());
        Ok(if has_gaps { tensor.with_missing(&Missing::only(NO_RECORD.into())?) } else { tensor })
    }

    fn record_at(&self, row: usize, column: usize) -> Option<&Record> {
        let records = &self.history.series[self.rows[row]].records;
        if records.len() == self.steps.len() {
            return records.get(column);
        }
        let found = records.binary_search_by_key(&self.steps[column], |record| record.step.into());
        found.ok().map(|nth| &records[nth])
    }

    fn value_at(&self, position: usize) -> f32 {
        let row = position / self.steps.len();
        let Some(record) = self.record_at(row, position % self.steps.len()) else {
            return NO_RECORD;
        };
        match self.figure {
            Figure::Growth if !record.largest.is_finite() => record.largest,
            // Zeros have no logarithm.
            Figure::Growth if record.rms == 0.0 => NO_RECORD,
            Figure::Growth => record.rms.log2() - self.usual_sizes[row].log2(),
            Figure::Largest => record.largest,
            Figure::Rms => record.rms,
            Figure::NonFinite => record.non_finite as f32,
        }
    }
}

impl Storage for Table {
    fn size(&self) -> usize {
        4 * self.rows.len() * self.steps.len()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let positions = range.start / 4..range.end.div_ceil(4);
        let words: Vec<_> =
            positions.map(|position| self.value_at(position).to_ne_bytes()).collect();
        visit(&words.as_flattened()[range.start % 4..][..range.len()]);
        Ok(())
    }
}
