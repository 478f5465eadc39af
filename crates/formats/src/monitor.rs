//! What the writers and the reader of a monitor's files share. `docs/training.md` gives the format.

/// The file of JSON lines that names the series.
pub const INDEX: &str = "monitor.jsonl";
/// The file of [`Record`]s beside it.
pub const RECORDS: &str = "monitor.bin";
/// The key of the index's first line.
pub const VERSION_KEY: &str = "tensor_tui_monitor";

/// The figures of one tensor at one step.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Record {
    pub step: u32,
    pub series: u32,
    /// The largest finite magnitude, or NaN or +Inf if there is one. For a logged number, itself.
    pub largest: f32,
    /// Of the finite values.
    pub rms: f32,
    pub non_finite: u32,
}

#[allow(missing_docs)]
impl Record {
    pub const BYTES: usize = 20;

    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        let words =
            [self.step, self.series, self.largest.to_bits(), self.rms.to_bits(), self.non_finite];
        words.into_iter().flat_map(u32::to_le_bytes)
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let word = |nth: usize| u32::from_le_bytes(bytes.as_chunks().0[nth]);
        Self {
            step: word(0),
            series: word(1),
            largest: f32::from_bits(word(2)),
            rms: f32::from_bits(word(3)),
            non_finite: word(4),
        }
    }
}
