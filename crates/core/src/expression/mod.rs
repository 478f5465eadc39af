//! Tensors that are computed from others, as they are read.
//!
//! `bind` turns the parsed text into a `Term`: steps of arithmetic over some tensors. A term, a
//! reduction, a running sum and a row's softmax are the only storages. `along` builds all else from them.

mod along;
mod bind;
mod exp;
mod functions;
mod kernels;
mod lanes;
mod lazy;
mod pointwise;
mod program;
mod reduction;
mod row_softmax;
mod running_sum;
mod slips;
mod term;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use functions::{FUNCTIONS, Function};
pub(crate) use program::Program;
pub use slips::no_such_tensor;

use crate::grammar::{Form, Mistake, Node, Property, parse_check, parse_expression};
use crate::{ByteOrder, DType, Error, Layout, Tensor};
use bind::Scope;

/// Arithmetic on tensors, in NumPy's notation: `softmax(x, -1)`, or `abs(a - b) > 1e-3`.
///
/// Evaluating one reads nothing. The result is a [`Tensor`] whose values are computed when they
/// are read, in a bounded amount of memory. Floats are computed in float64. Integer arithmetic is
/// exact, or reading fails.
///
/// ```
/// use tensor_tui_core::{Expression, Tensor};
///
/// let scores = Tensor::from_slice(&[1.0_f32, 2.0, 3.0, 5.0], &[2, 2])?;
/// let centred: Expression = "x - mean(x, -1)[:, None]".parse()?;
/// assert_eq!(centred.apply(&scores)?.to_vec::<f64>()?, [-0.5, 0.5, -1.0, 1.0]);
///
/// let bias = Tensor::from_slice(&[10_i32, 20], &[2])?;
/// let named = [("scores", &scores), ("mlp.bias", &bias)];
/// let total = "sum(scores + mlp.bias)".parse::<Expression>()?.evaluate(&named)?;
/// assert_eq!(total.to_scalar::<f64>()?, 71.0);
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Expression {
    text: Arc<str>,
    root: Arc<Node>,
}

impl Expression {
    /// The result, with `x` standing for this tensor.
    pub fn apply<'a>(&self, x: &Tensor<'a>) -> Result<Tensor<'a>, Error> {
        self.evaluate(&[("x", x)])
    }

    /// The result, with each name standing for the first of these tensors that has it.
    pub fn evaluate<'a>(&self, tensors: &[(&str, &Tensor<'a>)]) -> Result<Tensor<'a>, Error> {
        let selected = tensors.iter().find(|(name, _)| *name == "x").map(|(_, tensor)| *tensor);
        self.evaluate_on(selected, tensors).map_err(Error::Mistake)
    }

    /// The same, where `x` may differ from the tensor that is named `` `x` ``.
    #[doc(hidden)]
    pub fn evaluate_on<'a>(
        &self,
        selected: Option<&Tensor<'a>>,
        named: &[(&str, &Tensor<'a>)],
    ) -> Result<Tensor<'a>, Mistake> {
        let term = Scope { selected, named }.bind(&self.root)?;
        term.into_tensor().map_err(|error| self.root.mistake(error))
    }

    /// As `from_str`, for a caller that shows the place of a mistake.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let root = parse_expression(text)?;
        first_mistake(&root, |node| match &node.form {
            Form::Call(call) => functions::called(call).map(drop),
            _ => Ok(()),
        })?;
        Ok(Self { text: text.into(), root: root.into() })
    }

    /// Its text, in brackets if it needs them within another expression.
    #[doc(hidden)]
    pub fn as_operand(&self) -> String {
        match self.root.form {
            Form::Name(_) | Form::Call(_) | Form::Is(..) | Form::Index(..) => self.to_string(),
            _ => format!("({self})"),
        }
    }

    /// Each tensor that it names, beside `x`, and the place of that name.
    #[doc(hidden)]
    pub fn names(&self) -> Vec<(String, std::ops::Range<usize>)> {
        let mut dtypes = Vec::new();
        let mut names = Vec::new();
        self.root.walk(&mut |node| match &node.form {
            Form::Call(call) if functions::takes_dtype(call) => {
                dtypes.extend(call.arguments.last().map(|dtype| dtype.place.clone()));
            }
            Form::Name(name) if !dtypes.contains(&node.place) => {
                names.push((name.clone(), node.place.clone()));
            }
            _ => {}
        });
        names
    }

    /// Whether it speaks of `x`.
    #[doc(hidden)]
    pub fn uses_selected(&self) -> bool {
        let mut is_used = false;
        self.root.walk(&mut |node| is_used |= matches!(node.form, Form::Selected));
        is_used
    }

    /// Its text, with `operand` in the place of each `x`.
    #[doc(hidden)]
    pub fn with_selected(&self, operand: &str) -> String {
        let mut text = String::new();
        let mut copied = 0;
        let mut after_property = None;
        self.root.walk(&mut |node| match &node.form {
            Form::Is(..) => after_property = Some(node.place.end),
            Form::Selected => {
                text += &self.text[copied..node.place.start];
                text += &match node.place.is_empty() {
                    true if after_property == Some(node.place.start) => format!("({operand})"),
                    true => format!(" {operand} "),
                    false => operand.into(),
                };
                copied = node.place.end;
            }
            _ => {}
        });
        text + &self.text[copied..]
    }

    /// Refuses what is not pointwise, or is no question about `x`.
    pub(crate) fn parse_check(text: &str) -> Result<Self, Mistake> {
        let typed = Self { text: text.into(), root: parse_check(text)?.into() };
        typed.as_check(DType::Float64)?;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self { root: parse_check(&text)?.into(), text: text.into() })
    }

    /// What gives 1 for each hit among elements of this dtype.
    pub(crate) fn as_check(&self, dtype: DType) -> Result<Program, Mistake> {
        let root = &self.root;
        first_mistake(root, |node| match &node.form {
            Form::Name(name) => {
                Err(node.mistake(format!("{name:?} is no check: {}", check_hint(name))))
            }
            Form::Index(..) => {
                Err(node.mistake("a check sees one value at a time, so it cannot index"))
            }
            Form::Call(call) => functions::require_pointwise(call),
            _ => Ok(()),
        })?;
        let element = Layout::row_major(&[], dtype.size())
            .and_then(|layout| {
                Tensor::new(Arc::new(vec![0; dtype.size()]), dtype, ByteOrder::NATIVE, layout)
            })
            .map_err(|error| root.mistake(error))?;
        let term = Scope { selected: Some(&element), named: &[] }.bind(root)?;
        if term.dtype() != DType::Bool || !self.uses_selected() {
            return Err(root.mistake("a check must be true or false of x, as abs(x) > 1e4 is"));
        }
        Ok(term.into_program())
    }

    pub(crate) fn root(&self) -> &Node {
        &self.root
    }

    /// It may be too long or too deep to parse again, so its tree is built directly.
    pub(crate) fn negated(&self) -> Self {
        let root = Node { place: 0..0, form: Form::Not(Box::new((*self.root).clone())) };
        Self { text: format!("not ({})", self.text).into(), root: root.into() }
    }
}

fn check_hint(word: &str) -> String {
    let names = Property::ALL.map(Property::name);
    match slips::nearest(word, names) {
        Some(name) => format!("did you mean {name}?"),
        None => format!("use a comparison such as abs(x) > 1e4, or {}", names.join(" ")),
    }
}

fn first_mistake(root: &Node, test: impl Fn(&Node) -> Result<(), Mistake>) -> Result<(), Mistake> {
    let mut outcome = Ok(());
    root.walk(&mut |node| {
        if outcome.is_ok() {
            outcome = test(node);
        }
    });
    outcome
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(Error::Mistake)
    }
}

/// Prints the text that it was parsed from.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.text).finish()
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}
