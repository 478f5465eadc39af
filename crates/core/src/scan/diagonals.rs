//! Counting the hits that lie between two diagonals.

use std::ops::{ControlFlow, Range};

use super::{CHUNK, Fold, Ordered};
use crate::check::Matcher;
use crate::wire::arguments::CountDiagonals;
use crate::wire::garbled;
use crate::{Check, Result, Tensor};

impl Tensor<'_> {
    pub(crate) fn count_on_diagonals(
        &self,
        check: &Check,
        axes: [usize; 2],
        diagonals: [Option<isize>; 2],
    ) -> Result<usize> {
        // Axes of length 1 go first, so that the last axis makes long runs.
        let mut order = self.layout().axes_by_stride();
        order.sort_by_key(|axis| self.shape()[*axis] > 1);
        let axes = axes.map(|axis| order.iter().take_while(|other| **other != axis).count());
        let fold = CountDiagonals { check: check.clone(), axes, diagonals };
        let mut count = 0;
        self.permute(&order)?.in_order_of_neighbours().scan(&fold, |_, part| {
            count += part;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }
}

impl CountDiagonals {
    /// The cells that count in the run along the last axis that holds `position`.
    fn counted_in_run(&self, shape: &[usize], position: usize) -> Range<i128> {
        let [row, column] = self.axes.map(|axis| {
            (position / shape[axis + 1..].iter().product::<usize>() % shape[axis]) as i128
        });
        let least = self.diagonals[0].unwrap_or(isize::MIN) as i128;
        let greatest = self.diagonals[1].unwrap_or(isize::MAX) as i128;
        match self.axes.map(|axis| axis + 1 == shape.len()) {
            [_, true] => row + least..row + greatest + 1,
            [true, _] => column - greatest..column - least + 1,
            _ if (least..=greatest).contains(&(column - row)) => 0..i128::MAX,
            _ => 0..0,
        }
    }
}

impl Fold for CountDiagonals {
    const NAME: &'static str = "count_diagonals";
    type Part = usize;

    fn check(&self) -> Option<&Check> {
        Some(&self.check)
    }

    fn allows(positions: &Range<usize>, count: &usize) -> bool {
        *count <= positions.len()
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<usize> {
        let tensor = &ordered.source;
        let shape = tensor.shape();
        let size = tensor.dtype().size();
        if self.axes.iter().any(|axis| *axis >= shape.len()) {
            return Err(garbled("the axes are out of bounds"));
        }
        let matcher = Matcher::new(&self.check, tensor)?;
        let run_len = shape[shape.len() - 1];
        let mut count = 0;
        ordered.stream_neighbours(positions, CHUNK, |mut position, mut bytes| {
            while !bytes.is_empty() {
                let first = position % run_len;
                let len = (run_len - first).min(bytes.len() / size);
                let counted = self.counted_in_run(shape, position);
                let [start, end] = [counted.start, counted.end]
                    .map(|at| (at - first as i128).clamp(0, len as i128) as usize);
                count += matcher.count(&bytes[start * size..end.max(start) * size]);
                position += len;
                bytes = &bytes[len * size..];
            }
        })?;
        matcher.confirm().map(|()| count)
    }

    fn join(&self, _: &Ordered<'_>, count: &mut usize, next: usize) {
        *count += next;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::wire::TaskRequest;

    /// The other tasks' golden bytes are in the transcript of the first release, which lacked this one.
    #[test]
    fn the_task_keeps_its_form_on_the_wire() {
        let ask = r#"{"name":"count_diagonals","byte_order":"little","dtype":"uint8",
            "layout":{"item_size":1,"offset":0,"shape":[20,20],"strides":[20,1]},
            "arguments":{"check":"zero","axes":[0,1],"diagonals":[1,null],"positions":{"start":0,"end":400}}}"#;
        let request: TaskRequest = serde_json::from_str(ask).unwrap();
        // 190 cells lie above the diagonal, and this is that number as a varint.
        assert_eq!(request.serve(Arc::new(vec![0_u8; 400])), Ok(Some(vec![0xbe, 0x01])));
    }
}
