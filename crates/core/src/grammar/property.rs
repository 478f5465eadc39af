/// What a value can be said to be, by one word. [`Check`](crate::Check) defines each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Property {
    Negative,
    Positive,
    Zero,
    Nan,
    Inf,
    PosInf,
    NegInf,
    Finite,
    Normal,
    Abnormal,
    Subnormal,
}

impl Property {
    pub const ALL: [Self; 11] = [
        Self::Negative,
        Self::Positive,
        Self::Zero,
        Self::Nan,
        Self::Inf,
        Self::PosInf,
        Self::NegInf,
        Self::Finite,
        Self::Normal,
        Self::Abnormal,
        Self::Subnormal,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Negative => "negative",
            Self::Positive => "positive",
            Self::Zero => "zero",
            Self::Nan => "nan",
            Self::Inf => "inf",
            Self::PosInf => "pos-inf",
            Self::NegInf => "neg-inf",
            Self::Finite => "finite",
            Self::Normal => "normal",
            Self::Abnormal => "abnormal",
            Self::Subnormal => "subnormal",
        }
    }

    /// Also takes NumPy's spellings, such as `isnan` and `isposinf`, in any letter case.
    pub fn named(word: &str) -> Option<Self> {
        let word = word.to_lowercase().replace('−', "-");
        let squeezed = word.replace(['-', '_'], "");
        let name = squeezed.strip_prefix("is").unwrap_or(&squeezed);
        match word.as_str() {
            "+inf" => Some(Self::PosInf),
            "-inf" => Some(Self::NegInf),
            _ => Self::ALL.into_iter().find(|property| property.name().replace('-', "") == name),
        }
    }
}
