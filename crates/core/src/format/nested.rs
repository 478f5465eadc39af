use std::io::{self, Write};

use super::Formatted;
use crate::{Result, Scalar};

pub(super) fn write(formatted: &Formatted<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_axis(formatted, 0, &mut formatted.tensor.values(), out)
}

fn write_axis(
    formatted: &Formatted<'_>,
    axis: usize,
    values: &mut dyn Iterator<Item = Result<Scalar>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let shape = formatted.tensor.shape();
    let Some(&len) = shape.get(axis) else {
        let value = values.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        return out.write_all(value.to_json_with(&|real| formatted.real(real)).as_bytes());
    };
    let separator =
        if axis + 1 == shape.len() { ", ".into() } else { format!(",\n{}", " ".repeat(axis + 1)) };
    out.write_all(b"[")?;
    for index in 0..len {
        if index > 0 {
            out.write_all(separator.as_bytes())?;
        }
        write_axis(formatted, axis + 1, values, out)?;
    }
    out.write_all(b"]")
}
