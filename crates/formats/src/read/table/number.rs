//! One number, as programs and spreadsheets spell it.

/// What spreadsheets, R, SQL and Python write for a value that is missing or failed.
const NO_VALUE: [&str; 20] = [
    "na", "n/a", "<na>", "null", "none", "#n/a", "#na", "#num!", "#div/0!", "#value!", "#ref!",
    "#name?", "#null!", "#nv", "#zahl!", "#wert!", "#nombre!", "#valeur!", "err:502", "err:503",
];
/// Float64 holds every integer up to this.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// It takes a decimal comma as well as a point.
pub(super) fn parse(text: &str) -> Option<f64> {
    let other = || parse_other(&text.to_lowercase().replace('−', "-"));
    text.parse().ok().or_else(other).or_else(|| is_spreadsheet_error(text).then_some(f64::NAN))
}

/// Each language and each program has its own, such as `#SPILL!`, `#¡DIV/0!` and `#N/D`.
fn is_spreadsheet_error(text: &str) -> bool {
    text.starts_with('#')
        && (text.ends_with(['!', '?']) || text.starts_with("#N/"))
        && text.contains(char::is_uppercase)
        && !text.contains(|c: char| c.is_lowercase() || c.is_whitespace())
}

/// Whether the text is an integer that its float is not.
pub(super) fn is_rounded(text: &str, value: f64) -> bool {
    value.abs() >= EXACT_INTEGERS && text.parse::<i128>().is_ok_and(|exact| exact != value as i128)
}

pub(super) fn note_of_rounding(line: usize) -> String {
    format!("from line {line} on, some integers are too large for float64, and are rounded")
}

fn parse_other(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let magnitude = match unsigned {
        "∞" => f64::INFINITY,
        "true" => 1.0,
        "false" => 0.0,
        "nanq" | "nans" | "qnan" | "snan" => f64::NAN,
        _ if NO_VALUE.contains(&text) || (unsigned.starts_with("nan(") && text.ends_with(')')) => {
            f64::NAN
        }
        _ if unsigned.starts_with("1.#") || unsigned.starts_with("1,#") => {
            of_old_windows(&unsigned[3..])?
        }
        _ if unsigned.starts_with("0x") => hexadecimal(&unsigned[2..])?,
        _ => decimal(unsigned)?,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Its C library rounds these words as if they were digits, so that `1.#INF` becomes `1.#J`.
fn of_old_windows(word: &str) -> Option<f64> {
    let starts = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
    starts(&["inf"])
        .then_some(f64::INFINITY)
        .or(starts(&["ind", "qn", "qo", "sn", "r"]).then_some(f64::NAN))
}

/// With a decimal comma, or with one of Fortran's exponents: `1.0d+05`, or `1.0-100` past two digits.
fn decimal(text: &str) -> Option<f64> {
    let has_digit_after = |(_, rest): (&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
    if text.starts_with([',', '-', '+']) || !text.split_once(',').is_none_or(has_digit_after) {
        return None;
    }
    let mut plain = text.replacen(',', ".", 1).replacen(['d', 'q'], "e", 1);
    if let Some(sign) = plain.find(['-', '+']).filter(|at| plain.len() == at + 4)
        && plain.contains('.')
        && !plain.contains('e')
    {
        plain.insert(sign, 'e');
    }
    plain.parse().ok()
}

/// C's `%a`, after its `0x`. Without the exponent it could be a word's bits, and is no number.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i16>().ok().map(i32::from)? - 4 * fraction.len() as i32;
    // In two steps, since the power by itself may be out of range.
    Some(
        significand as f64
            * f64::from(exponent / 2).exp2()
            * f64::from(exponent - exponent / 2).exp2(),
    )
}
