use std::io::{self, Write};

use ndarray_npy::npy::header::{Header, Layout};
use py_literal::Value;
use tensor_tui_core::{ByteOrder, DType, Tensor};

const WRITTEN_AT_ONCE: usize = 8 << 20;

/// Streams a tensor as a version 1.0 `.npy` file, keeping every bit.
///
/// NumPy has no name for bfloat16 or float8, so these are written as raw `V2` and `V1` values, as
/// ml_dtypes writes them. A tensor in Fortran order stays so.
pub fn write_npy(tensor: &Tensor<'_>, out: &mut dyn Write) -> io::Result<()> {
    let transposed = tensor.transpose();
    let fortran = transposed.layout().is_row_major() && !tensor.layout().is_row_major();
    let header = Header {
        type_descriptor: Value::String(descriptor(tensor.dtype())),
        layout: if fortran { Layout::Fortran } else { Layout::Standard },
        shape: tensor.shape().to_vec(),
    };
    out.write_all(&header.to_bytes().map_err(io::Error::other)?)?;

    let source = if fortran { &transposed } else { tensor };
    let step = (WRITTEN_AT_ONCE / source.dtype().size()).max(1);
    for start in (0..source.len()).step_by(step) {
        out.write_all(&source.read_bytes(start..source.len().min(start + step))?)?;
    }
    Ok(())
}

fn descriptor(dtype: DType) -> String {
    use DType::*;
    let size = dtype.size();
    let order = match ByteOrder::NATIVE {
        _ if size == 1 || matches!(dtype, Bytes(_) | Void(_)) => '|',
        ByteOrder::Little => '<',
        ByteOrder::Big => '>',
    };
    let kind = match dtype {
        Unicode(len) => return format!("{order}U{len}"),
        DateTime(unit) => return format!("{order}M8{unit}"),
        TimeDelta(unit) => return format!("{order}m8{unit}"),
        Bool => 'b',
        Int8 | Int16 | Int32 | Int64 => 'i',
        UInt8 | UInt16 | UInt32 | UInt64 => 'u',
        Float16 | Float32 | Float64 | Float96 | Float128 | Binary128 => 'f',
        Complex64 | Complex128 | Complex192 | Complex256 | ComplexBinary128 => 'c',
        Bytes(_) => 'S',
        _ => 'V',
    };
    format!("{order}{kind}{size}")
}
