use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::CHUNK;
use super::pieces::for_each_piece;
use crate::layout::Walk;
use crate::storage::Mask;
use crate::value::require_lossless;
use crate::{ByteOrder, Check, DType, Element, Matcher, Result, Tensor};

/// The elements that passed a check: counted exactly, and located on demand.
///
/// It keeps one count for each 65,536 elements and no list, so its size does not depend on how
/// many hits there are. Hits are numbered from 0 in the order in which they lie in storage.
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
    /// In storage order.
    pub(super) tensor: Tensor<'a>,
    pub(super) walk: Walk,
    pub(super) matcher: Matcher,
    /// How many hits precede each scanned chunk, and then their total.
    pub(super) before_chunk: Vec<usize>,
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
    pub fn mask<T: Element>(&self, test: impl Fn(T) -> bool + Send + Sync + 'a) -> Result<Self> {
        require_lossless::<T>(self.dtype())?;
        let (source, walk) = self.in_storage_order();
        let mask = Mask { source, test, element: PhantomData };
        Self::new(Arc::new(mask), DType::Bool, ByteOrder::NATIVE, walk.packed_layout(1)?)
    }

    /// Like [`check`](Self::check), showing `progress` the hits so far after every few megabytes.
    /// If `progress` breaks, the result is [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn check_in_steps(
        &self,
        check: &Check,
        mut progress: impl FnMut(&Hits<'a>) -> ControlFlow<()>,
    ) -> Result<Hits<'a>> {
        let matcher = Matcher::new(check, self.dtype())?;
        let (tensor, walk) = self.in_storage_order();
        let mut hits =
            Hits { tensor: tensor.clone(), walk, matcher: matcher.clone(), before_chunk: vec![0] };
        let count_piece = |positions| count_chunks(&tensor, &matcher, positions);
        for_each_piece(&tensor, count_piece, |_, counts| {
            for count in counts {
                hits.before_chunk.push(hits.count() + count);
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
    pub fn scanned(&self) -> usize {
        self.tensor.len().min((self.before_chunk.len() - 1) * CHUNK)
    }

    /// Whether the element at `index` has been looked at.
    pub fn covers(&self, index: &[usize]) -> bool {
        self.walk.position_of(index).is_ok_and(|position| position < self.scanned())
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
        let (mut next, end) = (numbers.start, numbers.end.min(self.count()));
        let mut indices = Vec::new();
        while next < end {
            let chunk = self.before_chunk.partition_point(|before| *before <= next) - 1;
            let (before, stop) = (self.before_chunk[chunk], end.min(self.before_chunk[chunk + 1]));
            let found =
                find(&self.tensor, &self.matcher, self.chunk(chunk), next - before..stop - before)?;
            indices.extend(found.into_iter().map(|position| self.walk.index_at(position)));
            next = stop;
        }
        self.tensor.confirm().map(|()| indices)
    }

    /// The number of the hit at `index`. If that is no hit, `Err` holds the number of the next one.
    ///
    /// Hits in what has not been scanned yet are not counted.
    pub fn number_of(&self, index: &[usize]) -> Result<Result<usize, usize>> {
        let position = self.walk.position_of(index)?;
        if position >= self.scanned() {
            return Ok(Err(self.count()));
        }
        let chunk = position / CHUNK;
        let before = self.before_chunk[chunk];
        if self.before_chunk[chunk + 1] == before {
            return Ok(Err(before));
        }
        let count = |positions| count_chunks(&self.tensor, &self.matcher, positions);
        let number = before + count(chunk * CHUNK..position)?.iter().sum::<usize>();
        let is_hit = count(position..position + 1)? == [1];
        self.tensor.confirm().map(|()| if is_hit { Ok(number) } else { Err(number) })
    }

    pub(super) fn chunk(&self, chunk: usize) -> Range<usize> {
        chunk * CHUNK..self.tensor.len().min((chunk + 1) * CHUNK)
    }
}

/// The number of hits in each chunk that `positions` touches.
fn count_chunks(
    tensor: &Tensor<'_>,
    matcher: &Matcher,
    positions: Range<usize>,
) -> Result<Vec<usize>> {
    let first = positions.start / CHUNK;
    let mut counts = vec![0; positions.end.div_ceil(CHUNK) - first];
    tensor.stream(positions, CHUNK, |start, bytes| {
        counts[start / CHUNK - first] += matcher.count(bytes);
    })?;
    Ok(counts)
}

/// The positions of the hits with these numbers, counting from the start of `positions`.
fn find(
    tensor: &Tensor<'_>,
    matcher: &Matcher,
    positions: Range<usize>,
    numbers: Range<usize>,
) -> Result<Vec<usize>> {
    const SKIPPED_AT_ONCE: usize = 1024;
    let (mut seen, mut found) = (0, Vec::new());
    tensor.stream(positions, SKIPPED_AT_ONCE, |start, bytes| {
        let here = seen..seen + matcher.count(bytes);
        if here.start.max(numbers.start) < here.end.min(numbers.end) {
            let elements = (start..).zip(bytes.chunks_exact(tensor.dtype().size()));
            let hits = elements.filter(|(_, element)| matcher.matches_bytes(element));
            let wanted = hits.zip(here.clone()).filter(|(_, number)| numbers.contains(number));
            found.extend(wanted.map(|((position, _), _)| position));
        }
        seen = here.end;
    })?;
    Ok(found)
}
