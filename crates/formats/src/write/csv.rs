use std::io::{self, Write};

use tensor_tui_core::{Scalar, Tensor};

/// Streams a tensor as comma-separated values, with no header.
///
/// The last axis gives the columns and all others the rows; a vector is one column. Numbers read
/// back exactly, and truth values are 0 and 1.
pub fn write_csv(tensor: &Tensor<'_>, out: &mut dyn Write) -> io::Result<()> {
    let columns = match tensor.shape() {
        [_, .., last] => *last,
        _ => 1,
    };
    for (position, value) in tensor.values().enumerate() {
        let end = if (position + 1) % columns == 0 { '\n' } else { ',' };
        write!(out, "{}{end}", field(value?))?;
    }
    Ok(())
}

fn field(value: Scalar) -> String {
    match value {
        Scalar::Bool(flag) => u8::from(flag).to_string(),
        Scalar::Label(text) => text,
        Scalar::Bytes(bytes) => field(Scalar::Text(bytes.escape_ascii().to_string())),
        Scalar::Text(text) => {
            // A spreadsheet would run these as formulas.
            let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        }
        number => number.to_string().to_lowercase().trim_start_matches('+').to_owned(),
    }
}
