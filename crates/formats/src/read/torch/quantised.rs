//! PyTorch's quantised tensors, which become float32 as they are read.

use tensor_tui_core::internal::chunks::{Bounds, Chunks};
use tensor_tui_core::internal::compare::Quantisation;
use tensor_tui_core::{DType, Result, Tensor};

use super::dense::{dense, inner_tensor};
use super::pickle::{Pickle, Value, count};
use super::storages::Storages;
use crate::read::Entry;
use crate::read::chunked::tensor_of;
use crate::read::fault::Fault;

const DAMAGED: &str = "its description as a quantised tensor is damaged";

/// As for a dense tensor, with `(scheme, scale, zero point[, axis])` after the strides.
pub(super) fn rebuild(
    pickle: &Pickle,
    arguments: &[Value],
    storages: &Storages,
    name: &str,
) -> Result<Entry, Fault> {
    let (described, [parameters, ..]) = arguments.split_at_checked(4).ok_or(DAMAGED)? else {
        return Err(DAMAGED.into());
    };
    let codes = dense(pickle, described, storages)?;
    let numbers = |value: &Value| {
        let listed = pickle.node(value).filter(|list| list.class.is_none());
        let items = listed.map_or(std::slice::from_ref(value), |list| &list.items);
        let number = |item: &Value| match item {
            Value::Float(number) => Some(*number),
            Value::Int(number) => Some(*number as f64),
            _ => None,
        };
        match items.iter().map(number).collect::<Option<Vec<_>>>() {
            Some(numbers) => Ok(Tensor::from_vec(numbers, &[items.len()])?),
            None => inner_tensor(pickle, value, storages),
        }
    };
    let (scales, zero_points, axis) = match &pickle.node(parameters).ok_or(DAMAGED)?.items[..] {
        [_, scale, zero] => (numbers(scale)?, numbers(zero)?, None),
        [_, scales, zeros, axis] => {
            (numbers(scales)?, numbers(zeros)?, Some(count(axis).ok_or(DAMAGED)?))
        }
        _ => return Err(DAMAGED.into()),
    };
    let channels = axis.map_or(Some(&1), |axis| codes.shape().get(axis)).ok_or(DAMAGED)?;
    if scales.shape() != [*channels] || zero_points.shape() != [*channels] {
        return Err(DAMAGED.into());
    }
    let (dtype, bytes, shape) = (codes.dtype(), codes.size_in_bytes(), codes.shape().to_vec());
    let quantisation =
        Quantisation { name: format!("q{dtype}"), bits: 8 * dtype.size() as u32, block_len: 1 };
    let tensor =
        tensor_of(Affine { codes, scales, zero_points, axis }, DType::Float32, &shape, None)?;
    Ok(Entry::new(name, tensor).stored_as(quantisation, bytes))
}

/// A value is `(code - zero point) * scale`. With an axis, each of its indices has those two.
struct Affine {
    codes: Tensor<'static>,
    scales: Tensor<'static>,
    zero_points: Tensor<'static>,
    axis: Option<usize>,
}

impl Chunks for Affine {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        let codes = self.codes.slice(&bounds.iter().cloned().collect())?.to_vec::<i32>()?;
        let channels = self.axis.map_or(0..1, |axis| bounds[axis].clone());
        let of_channels = |all: &Tensor<'_>| -> Result<Vec<f64>> {
            let values = all.read(channels.clone())?;
            Ok(values.iter().map(|value| value.to_f64().unwrap_or(f64::NAN)).collect())
        };
        let parameters =
            of_channels(&self.scales)?.into_iter().zip(of_channels(&self.zero_points)?);
        let later_axes = &bounds[self.axis.map_or(0, |axis| axis + 1)..];
        let runs = codes.chunks(later_axes.iter().map(ExactSizeIterator::len).product());
        let mut bytes = Vec::with_capacity(4 * codes.len());
        for (run, (scale, zero)) in runs.zip(parameters.cycle()) {
            // PyTorch rounds a scale to float32 first, unless it is one of a float64 list.
            let is_single = self.axis.is_none() || self.scales.dtype() == DType::Float32;
            let value = |code: &i32| match is_single {
                true => (*code as f32 - zero as f32) * scale as f32,
                false => ((f64::from(*code) - zero) * scale) as f32,
            };
            bytes.extend(run.iter().map(value).flat_map(f32::to_ne_bytes));
        }
        Ok(bytes)
    }

    fn confirm(&self) -> Result<()> {
        self.codes.read_bytes(0..0).map(drop)
    }
}
