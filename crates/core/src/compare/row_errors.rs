//! The relative errors of all rows, kept only as well as their median needs.

/// An error is known by the leading 16 bits of its `f32`, and so to within 1%.
#[derive(Clone, Default)]
pub(super) struct RowErrors {
    /// Counted apart, since the bits of 0 lie far from those of any rounding error.
    zeros: usize,
    /// The bits that the first count is for.
    first: usize,
    counts: Vec<usize>,
}

impl RowErrors {
    #[inline]
    pub fn add(&mut self, error: f32) {
        self.add_many((error.to_bits() >> 16) as usize, 1);
    }

    #[inline]
    fn add_many(&mut self, bits: usize, count: usize) {
        if bits == 0 {
            self.zeros += count;
            return;
        }
        if bits.wrapping_sub(self.first) >= self.counts.len() {
            self.make_room(bits);
        }
        self.counts[bits - self.first] += count;
    }

    #[cold]
    fn make_room(&mut self, bits: usize) {
        if self.counts.is_empty() {
            self.first = bits;
        }
        let earlier = self.first.saturating_sub(bits);
        self.counts.splice(0..0, vec![0; earlier]);
        self.first -= earlier;
        self.counts.resize(self.counts.len().max(bits - self.first + 1), 0);
    }

    pub fn merge(&mut self, other: &Self) {
        other.all().for_each(|(bits, count)| self.add_many(bits, count));
    }

    fn all(&self) -> impl Iterator<Item = (usize, usize)> {
        [(0, self.zeros)].into_iter().chain((self.first..).zip(self.counts.iter().copied()))
    }

    pub fn median(&self) -> f64 {
        let rows = self.all().map(|(_, count)| count).sum::<usize>();
        let mut seen = 0;
        let middle = self.all().find(|(_, count)| {
            seen += count;
            2 * seen >= rows
        });
        middle.map_or(0.0, |(bits, _)| f32::from_bits((bits as u32) << 16).into())
    }
}
