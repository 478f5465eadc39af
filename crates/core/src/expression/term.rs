//! Pointwise arithmetic that is still being put together, and its rules for shapes and dtypes.

use super::kernels::{Binary, Unary};
use super::lanes::is_integer;
use super::lazy::Sources;
use super::pointwise::Pointwise;
use super::program::{Program, Step};
use crate::grammar::{Number, Property, Relation};
use crate::simple_check::{SimpleCheck, SimpleMatcher};
use crate::tensor::COMPUTED_MISSING;
use crate::{DType, Error, Result, Tensor};

/// Text within the limit on its length has fewer, unless it nests chains of comparisons, each of
/// which repeats its middle.
const MOST_STEPS: usize = 8192;

/// Steps that leave one value for each element. All of them run in one pass over the inputs.
#[derive(Clone)]
pub(super) struct Term<'a> {
    shape: Vec<usize>,
    /// That of a tensor which is only read. Otherwise bool, int64, uint64 or float64.
    dtype: DType,
    steps: Vec<Step>,
    inputs: Vec<Tensor<'a>>,
    sources: Sources<'a>,
}

impl<'a> Term<'a> {
    /// For a tensor that the expression was given.
    pub fn of(tensor: &Tensor<'a>) -> Self {
        Self::reading(tensor.clone(), Sources::only(tensor))
    }

    /// For a tensor that is computed from `sources`.
    pub fn reading(tensor: Tensor<'a>, sources: Sources<'a>) -> Self {
        let shape = tensor.shape().to_vec();
        let dtype = tensor.dtype();
        Self {
            shape,
            dtype,
            steps: vec![Step::Read { input: 0, dtype }],
            inputs: vec![tensor],
            sources,
        }
    }

    fn constant(step: Step, dtype: DType) -> Self {
        Self {
            shape: Vec::new(),
            dtype,
            steps: vec![step],
            inputs: Vec::new(),
            sources: Sources::default(),
        }
    }

    pub fn float(value: f64) -> Self {
        Self::constant(Step::Float(value), DType::Float64)
    }

    pub fn literal(number: &Number) -> Self {
        match number.to_integer() {
            Some(large) if large > i64::MAX.into() => {
                Self::constant(Step::Integer(large), DType::UInt64)
            }
            Some(integer) => Self::constant(Step::Integer(integer), DType::Int64),
            None => Self::float(number.to_f64()),
        }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn sources(&self) -> Sources<'a> {
        self.sources.clone()
    }

    pub fn has_missing(&self) -> bool {
        self.inputs.iter().any(Tensor::has_missing)
    }

    fn then(mut self, step: Step, dtype: DType) -> Self {
        self.steps.push(step);
        Self { dtype, ..self }
    }

    pub fn floats(self) -> Result<Self> {
        match self.dtype {
            dtype if !dtype.is_numeric() => Err(Error::NotNumeric(dtype)),
            dtype if dtype.complex_part().is_some() => Err(Error::Shape(
                "these values are complex: take their abs, real, imag or angle first".into(),
            )),
            dtype if is_integer(dtype) => Ok(self.then(Step::ToFloat, DType::Float64)),
            _ => Ok(Self { dtype: DType::Float64, ..self }),
        }
    }

    /// For integers, truth values, and floats that are known to be whole.
    pub fn integers(self) -> Self {
        if is_integer(self.dtype) { self } else { self.then(Step::ToInteger, DType::Int64) }
    }

    pub fn is_whole(&self) -> bool {
        is_integer(self.dtype) || self.dtype == DType::Bool
    }

    /// Anything but zero is true.
    pub fn truth(self) -> Result<Self> {
        if self.dtype == DType::Bool {
            return Ok(self);
        }
        self.zip(Binary::Compare(Relation::UNEQUAL), Self::float(0.0))
    }

    pub fn not(self) -> Result<Self> {
        self.zip(Binary::Compare(Relation::EQUAL), Self::float(0.0))
    }

    pub fn join_truths(self, join: Binary, other: Self) -> Result<Self> {
        Ok(self.followed_by(other)?.then(Step::Binary(join), DType::Bool))
    }

    pub fn map(self, operation: Unary) -> Result<Self> {
        if self.is_whole() && operation.keeps_integers() {
            let is_unsigned = self.dtype == DType::UInt64 && operation != Unary::Negate;
            return Ok(self
                .integers()
                .then(Step::IntegerUnary(operation), integer_dtype(is_unsigned)));
        }
        // Reading a complex value gives its magnitude.
        let takes_magnitude = operation == Unary::Abs && self.dtype.complex_part().is_some();
        let floats = if takes_magnitude { self } else { self.floats()? };
        Ok(floats.then(Step::Unary(operation), DType::Float64))
    }

    pub fn zip(self, operation: Binary, other: Self) -> Result<Self> {
        let is_comparison = matches!(operation, Binary::Compare(_));
        if !self.is_whole() || !other.is_whole() || operation == Binary::Divide {
            let dtype = if is_comparison { DType::Bool } else { DType::Float64 };
            return Ok(self
                .floats()?
                .followed_by(other.floats()?)?
                .then(Step::Binary(operation), dtype));
        }
        let dtype = integer_dtype(operation != Binary::Subtract && are_unsigned(&self, &other));
        let both = self.integers().followed_by(other.integers())?;
        let result = both.then(Step::IntegerBinary(operation), dtype);
        Ok(if is_comparison { result.then(Step::ToFloat, DType::Bool) } else { result })
    }

    /// `where`, with this term as the condition.
    pub fn choose(self, if_true: Self, if_false: Self) -> Result<Self> {
        let (dtype, [if_true, if_false]) = match (if_true.dtype, if_false.dtype) {
            (DType::Bool, DType::Bool) => (DType::Bool, [if_true, if_false]),
            _ if if_true.is_whole() && if_false.is_whole() => (
                integer_dtype(are_unsigned(&if_true, &if_false)),
                [if_true.integers(), if_false.integers()],
            ),
            _ => (DType::Float64, [if_true.floats()?, if_false.floats()?]),
        };
        let all = self.truth()?.followed_by(if_true)?.followed_by(if_false)?;
        Ok(all.then(Step::Choose { on_integers: is_integer(dtype) }, dtype))
    }

    /// A tensor or its magnitude is compared with a number as a check compares it.
    pub fn compared_with(self, relation: Relation, number: &Number) -> Result<Self> {
        let absolute = match self.steps[..] {
            [Step::Read { .. }] => false,
            [Step::Read { .. }, Step::Unary(Unary::Abs) | Step::IntegerUnary(Unary::Abs)] => true,
            _ => return self.zip(Binary::Compare(relation), Self::literal(number)),
        };
        self.test_input(&SimpleCheck::Compare { absolute, relation, number: number.clone() })
    }

    pub fn has(self, property: Property) -> Result<Self> {
        let check = SimpleCheck::Is(property);
        if let [Step::Read { .. }] = self.steps[..] {
            return self.test_input(&check);
        }
        let matcher = SimpleMatcher::new(&check, DType::Float64)?;
        Ok(self.floats()?.then(Step::TestFloats(matcher), DType::Bool))
    }

    /// The answer is known for every element, so it has no missing values itself.
    pub fn lacks_data(self) -> Result<Self> {
        let sources = self.sources();
        let tensor = self.into_tensor()?;
        let matcher = match tensor.missing() {
            Some(missing) => SimpleMatcher::clone(missing),
            None => SimpleMatcher::new(&SimpleCheck::Any(Vec::new()), tensor.dtype())?,
        };
        let steps = vec![Step::Test { input: 0, matcher }];
        Ok(Self { steps, dtype: DType::Bool, ..Self::reading(tensor.without_missing(), sources) })
    }

    fn test_input(self, check: &SimpleCheck) -> Result<Self> {
        let dtype = self.inputs[0].dtype();
        let step = Step::Test { input: 0, matcher: SimpleMatcher::new(check, dtype)? };
        Ok(Self { steps: vec![step], dtype: DType::Bool, ..self })
    }

    /// Leaves both values, for a step that takes two. The shapes are broadcast.
    fn followed_by(mut self, other: Self) -> Result<Self> {
        self.shape = broadcast(&self.shape, &other.shape)?;
        if self.steps.len() + other.steps.len() > MOST_STEPS {
            return Err(Error::Syntax(format!(
                "this takes more than {MOST_STEPS} steps for each value"
            )));
        }
        let mut places = Vec::new();
        for input in other.inputs {
            let known = self.inputs.iter().position(|known| known.is_same_view(&input));
            places.push(known.unwrap_or(self.inputs.len()));
            if known.is_none() {
                self.inputs.push(input);
            }
        }
        self.steps.extend(other.steps.into_iter().map(|step| step.with_inputs_at(&places)));
        self.sources.add(other.sources);
        Ok(self)
    }

    /// The result of a change of layout.
    pub fn viewed(self, view: impl FnOnce(Tensor<'a>) -> Result<Tensor<'a>>) -> Result<Self> {
        let sources = self.sources();
        Ok(Self::reading(view(self.into_tensor()?)?, sources))
    }

    /// Only float64 has a value to spare for "no data", so that is the dtype wherever there is any.
    pub fn into_tensor(mut self) -> Result<Tensor<'a>> {
        if matches!(self.steps[..], [Step::Read { dtype, .. }] if dtype == self.dtype) {
            return Ok(self.inputs.remove(0));
        }
        if self.has_missing() {
            return self.filled(COMPUTED_MISSING).map(Tensor::with_computed_missing);
        }
        self.lazy(0.0)
    }

    /// The same, but stored floats keep their dtype, which spares a pass that only widens them.
    pub fn into_narrow_tensor(mut self) -> Result<Tensor<'a>> {
        if let [Step::Read { dtype, .. }] = self.steps[..]
            && dtype.is_float()
        {
            self.dtype = dtype;
        }
        self.into_tensor()
    }

    /// As float64, with `fill` wherever an input has no data.
    pub fn filled(self, fill: f64) -> Result<Tensor<'a>> {
        if is_integer(self.dtype) {
            return self.then(Step::ToExactFloat, DType::Float64).lazy(fill);
        }
        self.floats()?.lazy(fill)
    }

    fn lazy(self, fill: f64) -> Result<Tensor<'a>> {
        let Self { shape, dtype, steps, inputs, sources } = self;
        Pointwise::tensor(Program(steps), &inputs, &shape, dtype, fill, sources)
    }

    pub fn into_program(self) -> Program {
        Program(self.steps)
    }
}

fn integer_dtype(is_unsigned: bool) -> DType {
    if is_unsigned { DType::UInt64 } else { DType::Int64 }
}

/// Whether their result may need all of uint64, and cannot be negative.
fn are_unsigned(left: &Term<'_>, right: &Term<'_>) -> bool {
    let is_never_negative = |term: &Term<'_>| {
        use DType::{Bool, UInt8, UInt16, UInt32, UInt64};
        matches!(term.steps[..], [Step::Integer(0..)])
            || matches!(term.dtype, Bool | UInt8 | UInt16 | UInt32 | UInt64)
    };
    [left, right].iter().any(|term| term.dtype == DType::UInt64)
        && [left, right].into_iter().all(is_never_negative)
}

/// By NumPy's rule: axes are matched from the last, and one of length 1 stretches.
fn broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = long.to_vec();
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            let lost_last_axis = long.split_last().is_some_and(|(_, others)| others == short);
            let hint = if lost_last_axis { "; keepdims=True keeps a reduced axis" } else { "" };
            return Err(Error::Shape(format!(
                "shapes {left:?} and {right:?} do not broadcast{hint}"
            )));
        }
    }
    Ok(shape)
}
