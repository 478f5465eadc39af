use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use super::{CHUNK, Ordered, Strays, in_parallel};
use crate::value::{decode_elements, require_lossless};
use crate::wire::arguments::{Count, Find, Span};
use crate::{Check, DType, Element, Result, Slice, Tensor};

/// The elements that passed a check: counted exactly, and located on demand.
///
/// It keeps one count for each 65,536 elements and no list, so its size does not depend on how
/// many hits there are. Hits are numbered from 0 in the order in which they lie in storage, which
/// for a large chunked array is chunk by chunk.
///
/// ```
/// use tensor_tui_core::{Check, Tensor};
///
/// let tensor = Tensor::from_slice(&[1.0, f32::NAN, 3.0, f32::NAN], &[2, 2])?;
/// let hits = tensor.check(Check::Nan)?;
/// assert_eq!(hits.count(), 2);
/// assert_eq!(hits.iter().collect::<Result<Vec<_>, _>>()?, [[0, 1], [1, 1]]);
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Hits<'a> {
    pub(super) ordered: Ordered<'a>,
    pub(super) check: Check,
    /// How many hits precede each scanned chunk, and then their total.
    pub(super) before_chunk: Vec<usize>,
    /// Both the pattern and the search for an origin ask for it, and it takes a pass.
    strays: OnceLock<Option<Strays>>,
}

impl<'a> Tensor<'a> {
    /// Counts the elements that pass `check`.
    pub fn check(&self, check: Check) -> Result<Hits<'a>> {
        self.check_in_steps(&check, |_| ControlFlow::Continue(()))
    }

    /// Counts the elements for which a closure holds.
    ///
    /// ```
    /// # use tensor_tui_core::Tensor;
    /// let tensor = Tensor::from_slice(&[3_u8, 4, 6], &[3])?;
    /// assert_eq!(tensor.check_with(|x: i64| x % 3 == 0)?.count(), 2);
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn check_with<T: Element>(
        &self,
        test: impl Fn(T) -> bool + Send + Sync + 'a,
    ) -> Result<Hits<'a>> {
        self.mask(test)?.check(Check::Positive)
    }

    /// A bool tensor that is true where a closure holds. It is computed as it is read.
    #[doc(hidden)]
    pub fn mask<T: Element>(&self, test: impl Fn(T) -> bool + Send + Sync + 'a) -> Result<Self> {
        require_lossless::<T>(self.dtype())?;
        let dtype = self.dtype();
        self.computed(DType::Bool, move |bytes, mask| {
            let mut values = Vec::new();
            decode_elements(dtype, bytes, &mut values);
            mask.extend(values.into_iter().map(|value| u8::from(test(value))));
        })
    }

    /// Like [`check`](Self::check), showing `progress` the hits so far after every few megabytes.
    /// If `progress` breaks, the result is [`Error::Cancelled`](crate::Error::Cancelled).
    #[doc(hidden)]
    pub fn check_in_steps(
        &self,
        check: &Check,
        mut progress: impl FnMut(&Hits<'a>) -> ControlFlow<()>,
    ) -> Result<Hits<'a>> {
        let ordered = self.in_scan_order();
        let mut hits = Hits {
            ordered: ordered.clone(),
            check: check.clone(),
            before_chunk: vec![0],
            strays: OnceLock::new(),
        };
        ordered.scan(&Count { check: check.clone() }, |positions, mut counts| {
            // The counts may come from another process, and must not break the numbering.
            counts.resize(positions.len().div_ceil(CHUNK), 0);
            for count in counts {
                hits.before_chunk.push(hits.count() + CHUNK.min(count as usize));
            }
            progress(&hits)
        })?;
        Ok(hits)
    }

    /// How many elements are true and how many false. Anything but zero is true, NaN included.
    pub fn truth_counts(&self) -> Result<(usize, usize)> {
        let zeros = self.check(Check::Zero)?.count();
        Ok((self.len() - zeros, zeros))
    }
}

impl Hits<'_> {
    /// The number of hits.
    pub fn count(&self) -> usize {
        self.before_chunk.last().copied().unwrap_or_default()
    }

    /// How many elements have been looked at: all, except during [`Tensor::check_in_steps`].
    #[doc(hidden)]
    pub fn scanned(&self) -> usize {
        self.ordered.tensor.len().min((self.before_chunk.len() - 1) * CHUNK)
    }

    /// Whether the element at `index` has been looked at.
    #[doc(hidden)]
    pub fn covers(&self, index: &[usize]) -> bool {
        self.ordered.walk.position_of(index).is_ok_and(|position| position < self.scanned())
    }

    /// The index of every hit, found as the iterator advances.
    pub fn iter(&self) -> impl Iterator<Item = Result<Vec<usize>>> + '_ {
        const AT_ONCE: usize = 4096;
        (0..self.count()).step_by(AT_ONCE).flat_map(|start| {
            match self.range(start..start + AT_ONCE) {
                Ok(indices) => indices.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// The indices of the hits with these numbers. Numbers past the last hit are left out.
    pub fn range(&self, numbers: Range<usize>) -> Result<Vec<Vec<usize>>> {
        self.ranges([numbers])
    }

    /// [`Tensor::strays_beside_mask`] of the tensor that was checked.
    #[doc(hidden)]
    pub fn strays_beside_mask(
        &self,
        proceed: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Option<Strays>> {
        if let Some(known) = self.strays.get() {
            return Ok(known.clone());
        }
        let found = self.source().strays_beside_mask(proceed)?;
        Ok(self.strays.get_or_init(|| found).clone())
    }

    pub(crate) fn source(&self) -> &Tensor<'_> {
        &self.ordered.source
    }

    pub(crate) fn check(&self) -> &Check {
        &self.check
    }

    /// The hits of the same check within a slice.
    pub(crate) fn of_slice(&self, slice: &Slice) -> Result<Hits<'_>> {
        self.source().slice(slice)?.check(self.check.clone())
    }

    pub(crate) fn ranges(
        &self,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<Vec<Vec<usize>>> {
        let mut wanted = Vec::new();
        for numbers in ranges {
            let mut next = numbers.start;
            let end = numbers.end.min(self.count());
            while next < end {
                let chunk = self.before_chunk.partition_point(|before| *before <= next) - 1;
                let before = self.before_chunk[chunk];
                let stop = end.min(self.before_chunk[chunk + 1]);
                wanted.push((chunk, next - before..stop - before));
                next = stop;
            }
        }
        let Ordered { source, walk, .. } = &self.ordered;
        let mut indices = Vec::new();
        let find = |part: Range<usize>| {
            source.perform(&Find { check: self.check.clone(), wanted: wanted[part].to_vec() })
        };
        in_parallel(0..wanted.len(), Find::MAX_CHUNKS, find, |_, found| {
            indices.extend(found.into_iter().map(|position| walk.index_at(position)));
            ControlFlow::Continue(())
        })?;
        source.confirm().map(|()| indices)
    }

    /// The number of the hit at `index`. If that is no hit, `Err` holds the number of the next one.
    ///
    /// Hits in what has not been scanned yet are not counted.
    #[doc(hidden)]
    pub fn number_of(&self, index: &[usize]) -> Result<Result<usize, usize>> {
        let position = self.ordered.walk.position_of(index)?;
        if position >= self.scanned() {
            return Ok(Err(self.count()));
        }
        let chunk = position / CHUNK;
        let before = self.before_chunk[chunk];
        if self.before_chunk[chunk + 1] == before {
            return Ok(Err(before));
        }
        let count = |positions| {
            let span = Span { fold: Count { check: self.check.clone() }, positions };
            self.ordered
                .source
                .perform(&span)
                .map(|counts| counts.first().map_or(0, |n| *n as usize))
        };
        let number = before + count(chunk * CHUNK..position)?;
        let is_hit = count(position..position + 1)? == 1;
        self.ordered.tensor.confirm().map(|()| if is_hit { Ok(number) } else { Err(number) })
    }

    pub(super) fn chunk(&self, chunk: usize) -> Range<usize> {
        chunk * CHUNK..self.ordered.tensor.len().min((chunk + 1) * CHUNK)
    }
}
