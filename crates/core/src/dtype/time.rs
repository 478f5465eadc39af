use std::fmt;
use std::str::FromStr;

use crate::Error;

/// The tick of a date or duration, written as NumPy does: `[ns]`, `[15s]`, or nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TimeUnit {
    multiple: u32,
    /// A position in [`BASES`].
    base: u8,
}

/// From seconds on, each is a thousandth of the one before.
const BASES: [&str; 14] =
    ["", "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];
const SECONDS: u8 = 7;
const NOT_A_TIME: i64 = i64::MIN;

impl TimeUnit {
    fn symbol(self) -> &'static str {
        BASES[usize::from(self.base)]
    }

    fn in_base_units(self, ticks: i64) -> i128 {
        i128::from(ticks) * i128::from(self.multiple)
    }

    pub(crate) fn duration(self, ticks: i64) -> String {
        match ticks {
            NOT_A_TIME => "NaT".into(),
            _ => format!("{} {}", self.in_base_units(ticks), self.symbol()).trim_end().into(),
        }
    }

    /// ISO 8601, to this unit's resolution.
    pub(crate) fn date(self, ticks: i64) -> String {
        let count = self.in_base_units(ticks);
        let split = |per: i128| (count.div_euclid(per), count.rem_euclid(per));
        match self.symbol() {
            symbol if ticks == NOT_A_TIME || symbol.is_empty() => self.duration(ticks),
            "Y" => format!("{:04}", 1970 + count),
            "M" => format!("{:04}-{:02}", 1970 + split(12).0, split(12).1 + 1),
            "W" => calendar_day(7 * count),
            "D" => calendar_day(count),
            "h" => format!("{}T{:02}", calendar_day(split(24).0), split(24).1),
            "m" => calendar_minute(count),
            _ => {
                let decimals = 3 * usize::from(self.base - SECONDS);
                let (seconds, fraction) = split(10_i128.pow(decimals as u32));
                let minute = calendar_minute(seconds.div_euclid(60));
                let whole = format!("{minute}:{:02}", seconds.rem_euclid(60));
                if decimals == 0 { whole } else { format!("{whole}.{fraction:0decimals$}") }
            }
        }
    }
}

fn calendar_minute(minutes: i128) -> String {
    let of_day = minutes.rem_euclid(24 * 60);
    format!("{}T{:02}:{:02}", calendar_day(minutes.div_euclid(24 * 60)), of_day / 60, of_day % 60)
}

fn calendar_day(days_since_1970: i128) -> String {
    // The Gregorian calendar repeats every 400 years.
    const CYCLE_DAYS: i128 = 146_097;
    let leap_day = |year: i128| i128::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let mut year = 1970 + 400 * days_since_1970.div_euclid(CYCLE_DAYS);
    let mut day = days_since_1970.rem_euclid(CYCLE_DAYS);
    while day >= 365 + leap_day(year) {
        day -= 365 + leap_day(year);
        year += 1;
    }
    let lengths = [31, 28 + leap_day(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let mut month = 0;
    while day >= lengths[month] {
        day -= lengths[month];
        month += 1;
    }
    format!("{year:04}-{:02}-{:02}", month + 1, day + 1)
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.multiple, self.symbol()) {
            (_, "") => Ok(()),
            (1, symbol) => write!(f, "[{symbol}]"),
            (multiple, symbol) => write!(f, "[{multiple}{symbol}]"),
        }
    }
}

impl FromStr for TimeUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let inner = text.trim_start_matches('[').trim_end_matches(']');
        let symbol = inner.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &inner[..inner.len() - symbol.len()];
        let multiple = if digits.is_empty() { Some(1) } else { digits.parse().ok() };
        let base = BASES.iter().position(|base| *base == symbol);
        let unit = multiple.zip(base).map(|(multiple, base)| Self { multiple, base: base as u8 });
        unit.ok_or_else(|| Error::Syntax(format!("unknown time unit {text:?}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_print_in_iso_form() {
        for (unit, ticks, expected) in [
            ("[D]", 11_016, "2000-02-29"),
            ("[D]", -1, "1969-12-31"),
            ("[M]", -1, "1969-12"),
            ("[h]", 25, "1970-01-02T01"),
            ("[15s]", 5, "1970-01-01T00:01:15"),
            ("[ms]", -1, "1969-12-31T23:59:59.999"),
            ("[ns]", 1_700_000_000_000_000_001, "2023-11-14T22:13:20.000000001"),
            ("[s]", i64::MIN, "NaT"),
        ] {
            let parsed: TimeUnit = unit.parse().unwrap();
            assert_eq!(
                (parsed.to_string().as_str(), parsed.date(ticks).as_str()),
                (unit, expected)
            );
        }
    }
}
