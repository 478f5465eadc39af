//! Pointwise arithmetic as a list of steps, each of which works on a batch of values.

use std::ops::Range;

use super::kernels::{self, Binary, Unary};
use super::lanes::{Lane, is_integer};
use crate::simple_check::SimpleMatcher;
use crate::{DType, Error, Result};

/// A few columns of this many values stay in the first-level cache.
const BATCH: usize = 1024;

/// Each takes its operands from the top of a stack, and leaves its result there.
#[derive(Debug, Clone)]
pub(super) enum Step {
    Read {
        input: usize,
        dtype: DType,
    },
    /// Tests an input's own bytes, so that its dtype counts.
    Test {
        input: usize,
        matcher: SimpleMatcher,
    },
    Float(f64),
    Integer(i128),
    ToFloat,
    /// Fails where the float would differ from the integer.
    ToExactFloat,
    ToInteger,
    TestFloats(SimpleMatcher),
    Unary(Unary),
    Binary(Binary),
    IntegerUnary(Unary),
    IntegerBinary(Binary),
    Choose {
        on_integers: bool,
    },
}

impl Step {
    /// The same step, where input `i` has become input `places[i]`.
    pub fn with_inputs_at(mut self, places: &[usize]) -> Self {
        if let Self::Read { input, .. } | Self::Test { input, .. } = &mut self {
            *input = places[*input];
        }
        self
    }
}

/// One batch of values. The steps know which of the two is in use. Truth values are the floats 0 and 1.
#[derive(Default)]
pub(super) struct Column {
    floats: Vec<f64>,
    integers: Vec<i128>,
}

impl Column {
    /// For floats: puts `fill` wherever `absent` is not 0.
    pub fn fill(&mut self, absent: &[u8], fill: f64) {
        replace_absent(&mut self.floats, absent, fill);
    }

    pub fn append_to(&self, out: &mut Vec<u8>, dtype: DType) -> Result<()> {
        if is_integer(dtype) {
            i128::encode(&self.integers, dtype, out)
        } else {
            f64::encode(&self.floats, dtype, out)
        }
    }

    fn set_truths(&mut self, flags: &[u8]) {
        self.floats.clear();
        self.floats.extend(flags.iter().map(|flag| f64::from(*flag)));
    }
}

/// It keeps its columns' memory from one batch to the next.
#[derive(Default)]
pub(super) struct Stack {
    columns: Vec<Column>,
    height: usize,
}

impl Stack {
    fn push(&mut self) -> &mut Column {
        if self.height == self.columns.len() {
            self.columns.push(Column::default());
        }
        self.height += 1;
        &mut self.columns[self.height - 1]
    }

    /// The operands of a step. The first of them stays, to hold the result.
    fn operands<const N: usize>(&mut self) -> &mut [Column; N] {
        self.height -= N - 1;
        self.columns[self.height - 1..].first_chunk_mut().expect("a term's steps are balanced")
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Program(pub(super) Vec<Step>);

impl Program {
    pub(super) fn batches(len: usize) -> impl Iterator<Item = Range<usize>> {
        (0..len).step_by(BATCH).map(move |start| start..len.min(start + BATCH))
    }

    /// For a check, whose only input is these elements.
    pub fn count_true(&self, bytes: &[u8], dtype: DType) -> Result<usize> {
        let size = dtype.size();
        let mut stack = Stack::default();
        let mut count = 0;
        for batch in Self::batches(bytes.len() / size) {
            let input = |_| &bytes[batch.start * size..batch.end * size];
            let truths = self.run(&input, batch.len(), &[], &mut stack)?;
            count += truths.floats.iter().filter(|truth| **truth != 0.0).count();
        }
        Ok(count)
    }

    /// `input` gives `len` elements of each input. `absent` is empty, or has a flag for each.
    pub(super) fn run<'s, 'b>(
        &self,
        input: &dyn Fn(usize) -> &'b [u8],
        len: usize,
        absent: &[u8],
        stack: &'s mut Stack,
    ) -> Result<&'s mut Column> {
        stack.height = 0;
        for step in &self.0 {
            match step {
                &Step::Read { input: nth, dtype } if is_integer(dtype) => {
                    let integers = &mut stack.push().integers;
                    i128::decode(dtype, input(nth), integers);
                    // What stands for no data is often the largest integer, and must not overflow.
                    replace_absent(integers, absent, 0);
                }
                &Step::Read { input: nth, dtype } => {
                    f64::decode(dtype, input(nth), &mut stack.push().floats)
                }
                Step::Test { input: nth, matcher } => {
                    stack.push().set_truths(&matcher.flags(input(*nth)))
                }
                Step::Float(value) => repeat(&mut stack.push().floats, *value, len),
                Step::Integer(value) => repeat(&mut stack.push().integers, *value, len),
                Step::ToFloat | Step::ToExactFloat => {
                    let [Column { floats, integers }] = stack.operands();
                    floats.clear();
                    floats.extend(integers.iter().map(|integer| to_float(*integer)));
                    let is_rounded =
                        |(float, integer): &(&f64, &i128)| **float as i128 != **integer;
                    if let Step::ToExactFloat = step
                        && let Some((_, integer)) = floats.iter().zip(&*integers).find(is_rounded)
                    {
                        return Err(Error::Arithmetic(format!(
                            "a result with missing values is float64, which cannot hold {integer}"
                        )));
                    }
                }
                Step::ToInteger => {
                    let [Column { floats, integers }] = stack.operands();
                    integers.clear();
                    integers.extend(floats.iter().map(|float| i128::from(*float as i64)));
                    replace_absent(integers, absent, 0);
                }
                Step::TestFloats(matcher) => {
                    let [column] = stack.operands();
                    column.set_truths(&matcher.flags(bytemuck::cast_slice(&column.floats)));
                }
                Step::Unary(operation) => {
                    let [column] = stack.operands();
                    kernels::map_floats(*operation, &mut column.floats);
                }
                Step::Binary(operation) => {
                    let [left, right] = stack.operands();
                    kernels::zip_floats(*operation, &mut left.floats, &right.floats);
                }
                Step::IntegerUnary(operation) => {
                    let [column] = stack.operands();
                    kernels::map_integers(*operation, &mut column.integers)?;
                }
                Step::IntegerBinary(operation) => {
                    let [left, right] = stack.operands();
                    kernels::zip_integers(*operation, &mut left.integers, &right.integers)?;
                }
                Step::Choose { on_integers } => {
                    let [condition, if_true, if_false] = stack.operands();
                    if *on_integers {
                        kernels::choose(
                            &condition.floats,
                            &mut if_true.integers,
                            &if_false.integers,
                        );
                    } else {
                        kernels::choose(&condition.floats, &mut if_true.floats, &if_false.floats);
                    }
                    std::mem::swap(condition, if_true);
                }
            }
        }
        Ok(&mut stack.columns[0])
    }
}

fn repeat<T: Copy>(values: &mut Vec<T>, value: T, len: usize) {
    values.clear();
    values.resize(len, value);
}

fn replace_absent<T: Copy>(values: &mut [T], absent: &[u8], fill: T) {
    for (value, flag) in values.iter_mut().zip(absent) {
        *value = if *flag == 0 { *value } else { fill };
    }
}

/// The processor converts 64 bits by itself, and 128 only through a call.
fn to_float(integer: i128) -> f64 {
    i64::try_from(integer).map_or_else(|_| integer as f64, |narrow| narrow as f64)
}
