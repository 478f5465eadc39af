//! PyTorch's sparse layouts: by coordinates, or compressed by rows or columns, with or without blocks.

use tensor_tui_core::Tensor;

use super::dense::inner_tensor;
use super::pickle::{Pickle, Value, counts};
use super::storages::Storages;
use crate::read::fault::Fault;
use crate::read::sparse::{self, position};

const DAMAGED: &str = "its description as a sparse tensor is damaged";

/// `(layout, (indices, values, shape, ...))`, or `(layout, (starts, indices, values, shape))`.
pub(super) fn rebuild(
    pickle: &Pickle,
    arguments: &[Value],
    storages: &Storages,
) -> Result<Tensor<'static>, Fault> {
    let [layout, parts] = arguments else { return Err(DAMAGED.into()) };
    let layout = match pickle.node(layout).and_then(|call| call.items.first()).unwrap_or(layout) {
        Value::Text(name) | Value::Global(name) => name.trim_start_matches("torch.sparse_"),
        _ => return Err(DAMAGED.into()),
    };
    let tensor = |value| inner_tensor(pickle, value, storages);
    let shape = |value| counts(pickle, value).ok_or(DAMAGED);
    match (layout, &pickle.node(parts).ok_or(DAMAGED)?.items[..]) {
        ("coo", [indices, values, size, ..]) => {
            by_coordinates(tensor(indices)?, tensor(values)?, shape(size)?)
        }
        ("csr" | "csc" | "bsr" | "bsc", [starts, indices, values, size]) => {
            let compressed = Compressed {
                starts: tensor(starts)?,
                indices: tensor(indices)?,
                shape: shape(size)?,
                is_by_rows: layout.ends_with('r'),
            };
            compressed.with_values(tensor(values)?, layout.starts_with('b'))
        }
        _ => Err(Fault::Unsupported(format!("its sparse layout {layout} is not supported"))),
    }
}

/// `indices` has a row for each of the first axes, and a column for each run of values.
fn by_coordinates(
    indices: Tensor<'static>,
    values: Tensor<'static>,
    shape: Vec<usize>,
) -> Result<Tensor<'static>, Fault> {
    let &[axes, count] = indices.shape() else { return Err(DAMAGED.into()) };
    if shape.get(axes..).map(|dense| [&[count], dense].concat()).as_deref() != Some(values.shape())
    {
        return Err(DAMAGED.into());
    }
    sparse::tensor(&shape.clone(), values, &[&indices.clone()], move || {
        let all = indices.to_vec::<i64>()?;
        (0..count)
            .map(|nth| position(all.iter().skip(nth).step_by(count).copied(), &shape))
            .collect()
    })
}

/// Any axes before the last of `starts` and `indices` are those of a batch.
struct Compressed {
    starts: Tensor<'static>,
    indices: Tensor<'static>,
    shape: Vec<usize>,
    is_by_rows: bool,
}

impl Compressed {
    fn with_values(
        self,
        values: Tensor<'static>,
        has_blocks: bool,
    ) -> Result<Tensor<'static>, Fault> {
        let (_, batch) = self.indices.shape().split_last().ok_or(DAMAGED)?;
        let (block, dense) = match (has_blocks, values.shape().strip_prefix(self.indices.shape())) {
            (true, Some([height, width, dense @ ..])) => ([*height, *width], dense),
            (false, Some(dense)) => ([1, 1], dense),
            _ => return Err(DAMAGED.into()),
        };
        let plane = self.shape.strip_prefix(batch).and_then(|rest| rest.strip_suffix(dense));
        let Some(&[rows, columns]) = plane else { return Err(DAMAGED.into()) };
        if block.contains(&0) || rows % block[0] != 0 || columns % block[1] != 0 {
            return Err(DAMAGED.into());
        }
        let lines = if self.is_by_rows { rows / block[0] } else { columns / block[1] };
        if self.starts.shape() != [batch, &[lines + 1]].concat() {
            return Err(DAMAGED.into());
        }
        let of_planes = [batch.iter().product(), rows, columns, dense.iter().product()];
        let (shape, starts) = (self.shape.clone(), self.starts.clone());
        sparse::tensor(&shape, values, &[&starts], move || self.locate(lines, block, of_planes))
    }

    /// Each row of a block is a run.
    fn locate(
        &self,
        lines: usize,
        block: [usize; 2],
        shape: [usize; 4],
    ) -> Result<Vec<usize>, Fault> {
        let (starts, indices) = (self.starts.to_vec::<i64>()?, self.indices.to_vec::<i64>()?);
        let planes = starts.chunks(lines + 1).zip(indices.chunks(indices.len() / shape[0]));
        let mut positions = Vec::new();
        for (plane, (starts, indices)) in (0..).zip(planes) {
            if !starts.is_sorted() || [starts[0], starts[lines]] != [0, indices.len() as i64] {
                return Err("its compressed indices are not in order".into());
            }
            for (line, ends) in (0..).zip(starts.windows(2)) {
                for &other in &indices[ends[0] as usize..ends[1] as usize] {
                    let place: [i64; 2] =
                        if self.is_by_rows { [line, other] } else { [other, line] };
                    let [top, left] =
                        [0, 1].map(|side| place[side].saturating_mul(block[side] as i64));
                    for row in 0..block[0] as i64 {
                        positions.push(position(
                            [plane, top.saturating_add(row), left].into_iter(),
                            &shape,
                        )?);
                    }
                }
            }
        }
        Ok(positions)
    }
}
