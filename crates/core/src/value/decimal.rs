/// The decimal digits of a finite number: `digits[0].digits[1..] × 10^exponent`.
///
/// There is no trailing zero, and zero has no digits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub negative: bool,
    digits: String,
    pub exponent: i32,
}

impl Decimal {
    /// Reads text such as `-1.250e-3`, `12.` or `.5E+2`.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        digits.drain(..digits.bytes().take_while(|digit| *digit == b'0').count());
        let shift = digits.len() as i32 - fraction.len() as i32 - 1;
        let exponent = i32::from(exponent.parse::<i16>().ok()?) + shift;
        Some(Self::new(text.starts_with('-'), digits, exponent))
    }

    fn new(negative: bool, digits: impl Into<String>, exponent: i32) -> Self {
        let mut digits = digits.into();
        digits.truncate(digits.trim_end_matches('0').len());
        Self { negative, exponent: if digits.is_empty() { 0 } else { exponent }, digits }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn digit_count(&self) -> i32 {
        self.digits.len() as i32
    }

    /// Keeps `count` significant digits, ties to even.
    pub fn rounded(&self, count: i32) -> Self {
        let Ok(count) = usize::try_from(count) else { return Self::new(self.negative, "", 0) };
        let Some((kept, dropped)) = self.digits.split_at_checked(count) else {
            return self.clone();
        };
        if dropped < "5" || (dropped == "5" && !kept.ends_with(['1', '3', '5', '7', '9'])) {
            return Self::new(self.negative, kept, self.exponent);
        }
        let mut raised = kept.trim_end_matches('9').to_owned();
        match raised.pop() {
            Some(last) => {
                raised.push((last as u8 + 1) as char);
                Self::new(self.negative, raised, self.exponent)
            }
            None => Self::new(self.negative, "1", self.exponent + 1),
        }
    }

    /// The largest integer not above this number, saturating, and whether it is this number.
    pub fn floor(&self) -> (i128, bool) {
        let (whole, fraction) = self.positional();
        let exact = fraction.is_empty();
        let truncated = whole.parse().unwrap_or(if self.negative { i128::MIN } else { i128::MAX });
        (truncated.saturating_sub(i128::from(self.negative && !exact)), exact)
    }

    /// The text on either side of the point, with no exponent.
    pub fn positional(&self) -> (String, String) {
        self.split_at_power(self.exponent)
    }

    /// The text on either side of the point, to be followed by the exponent.
    pub fn scientific(&self) -> (String, String) {
        self.split_at_power(0)
    }

    /// The text on either side of the point, if the first digit stands for this power of ten.
    fn split_at_power(&self, power: i32) -> (String, String) {
        let sign = if self.negative { "-" } else { "" };
        match usize::try_from(power) {
            Ok(power) => {
                let (whole, fraction) = self.digits.split_at(self.digits.len().min(power + 1));
                let zeros = "0".repeat(power + 1 - whole.len());
                ([sign, whole, &zeros].concat(), fraction.to_owned())
            }
            Err(_) => ([sign, "0"].concat(), "0".repeat((-power - 1) as usize) + &self.digits),
        }
    }

    /// The form that Python gives a float, less the exponent's padding: `2.0`, `1.5e-7`.
    pub fn plain(&self) -> String {
        if (-4..16).contains(&self.exponent) {
            let (whole, fraction) = self.positional();
            return [whole.as_str(), ".", if fraction.is_empty() { "0" } else { &fraction }]
                .concat();
        }
        let (whole, fraction) = self.scientific();
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{whole}{point}{fraction}e{}", self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_and_breaks_ties_to_even() {
        for (text, count, expected) in [
            ("9.996", 3, "10.0"),
            ("0.125", 2, "0.12"),
            ("0.135", 2, "0.14"),
            ("0.1251", 2, "0.13"),
            ("0.06", 0, "0.1"),
            ("-0.06", -1, "-0.0"),
            ("1.5e-7", 5, "1.5e-7"),
        ] {
            assert_eq!(Decimal::parse(text).unwrap().rounded(count).plain(), expected);
        }
    }

    #[test]
    fn floor_is_exact_past_the_precision_of_f64() {
        let floor = |text| Decimal::parse(text).unwrap().floor();
        assert_eq!(floor("9007199254740993.0"), (9_007_199_254_740_993, true));
        assert_eq!(floor("-0.5"), (-1, false));
        assert_eq!(floor("1.25e1"), (12, false));
        assert_eq!(floor("1e400"), (i128::MAX, true));
    }
}
