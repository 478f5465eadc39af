//! Random expressions, each built together with the values that it must give.

use std::sync::Arc;

use proptest::prelude::Rng as _;
use proptest::test_runner::TestRng;
use tensor_tui_core::{ByteOrder, Layout, Scalar, Slice, Tensor};
use tensor_tui_test_helpers::twin::{elements, indices};

pub const MISSING: f64 = 3.0;

/// An expression and its values in row-major order. `None` is no data.
#[derive(Debug, Clone)]
pub struct Naive {
    pub text: String,
    pub shape: Vec<usize>,
    pub values: Vec<Option<f64>>,
    /// Whether no value was rounded. Otherwise it must not be compared, since that could go either way.
    pub is_exact: bool,
}

pub struct Generator {
    pub rng: TestRng,
    pub has_missing: bool,
    pub tensors: Vec<Tensor<'static>>,
}

fn nan_wins(pick: fn(f64, f64) -> f64) -> impl Fn(f64, f64) -> f64 + Copy {
    move |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) }
}

impl Naive {
    /// Broadcasts, as NumPy does.
    fn at(&self, index: &[usize]) -> Option<f64> {
        let own = index[index.len() - self.shape.len()..].iter().zip(&self.shape);
        self.values[own.fold(0, |position, (at, len)| position * len + at % len)]
    }

    fn map(&self, text: String, function: impl Fn(f64) -> f64) -> Self {
        Self {
            text,
            values: self.values.iter().map(|value| value.map(&function)).collect(),
            ..self.clone()
        }
    }

    fn zip(&self, other: &Self, text: String, function: impl Fn(f64, f64) -> f64) -> Self {
        let values = indices(&self.shape).into_iter();
        let values = values.map(|index| Some(function(self.at(&index)?, other.at(&index)?)));
        Self {
            text,
            values: values.collect(),
            shape: self.shape.clone(),
            is_exact: self.is_exact && other.is_exact,
        }
    }

    /// `function` gets the line through a cell, as places and present values, and the cell's own place.
    fn along(
        &self,
        axis: usize,
        len: usize,
        function: impl Fn(&[(usize, f64)], usize) -> Option<f64>,
    ) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        let value = |mut index: Vec<usize>| {
            let own = index[axis];
            let line = (0..self.shape[axis]).filter_map(|at| {
                index[axis] = at;
                Some((at, self.at(&index)?))
            });
            let line: Vec<_> = line.collect();
            if line.is_empty() { None } else { function(&line, own) }
        };
        Self { values: indices(&shape).into_iter().map(value).collect(), shape, ..self.clone() }
    }
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.rng.next_u32() as usize % count
    }

    pub fn shape(&mut self) -> Vec<usize> {
        (0..self.below(4)).map(|_| 1 + self.below(4)).collect()
    }

    /// Any dtype and byte order, with axes that are permuted, reversed and stepped over.
    fn tensor(&mut self, shape: &[usize]) -> Naive {
        let mut order: Vec<_> = (0..shape.len()).collect();
        (1..order.len()).for_each(|last| order.swap(last, self.below(last + 1)));
        let steps: Vec<isize> = shape.iter().map(|_| [1, 1, -1, 2][self.below(4)]).collect();
        let stored: Vec<_> =
            order.iter().map(|axis| shape[*axis] * steps[*axis].unsigned_abs()).collect();
        let dtype = ["bool", "i8", "u8", "i64", "f16", "f32", "f64"][self.below(7)];
        let order_of_bytes = [ByteOrder::Little, ByteOrder::Big][self.below(2)];
        let mut bytes = Vec::new();
        for _ in 0..stored.iter().product() {
            let whole = self.below(9) as i64 - 4;
            let float = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.5]
                .get(self.below(30))
                .copied()
                .unwrap_or(whole as f64);
            let mut word = match dtype {
                "bool" => vec![u8::from(whole > 0)],
                "i8" => vec![whole as u8],
                "u8" => vec![whole.unsigned_abs() as u8],
                "i64" => whole.to_le_bytes().into(),
                "f16" => half::f16::from_f64(float).to_le_bytes().into(),
                "f32" => (float as f32).to_le_bytes().into(),
                _ => float.to_le_bytes().into(),
            };
            if order_of_bytes == ByteOrder::Big {
                word.reverse();
            }
            bytes.extend(word);
        }
        let dtype: tensor_tui_core::DType = dtype.parse().unwrap();
        let layout = Layout::row_major(&stored, dtype.size()).unwrap();
        let inverse: Vec<_> =
            (0..shape.len()).map(|axis| order.iter().position(|at| *at == axis).unwrap()).collect();
        let slice: Slice =
            steps.iter().map(|step| format!("::{step},")).collect::<String>().parse().unwrap();
        let tensor = Tensor::new(Arc::new(bytes), dtype, order_of_bytes, layout).unwrap();
        let mut tensor = tensor.permute(&inverse).unwrap().slice(&slice).unwrap();
        if self.has_missing {
            tensor = tensor.with_missing(&MISSING.to_string().parse().unwrap());
        }
        let present = |(_, value): (_, Scalar)| {
            value.to_f64().filter(|value| !self.has_missing || *value != MISSING)
        };
        let values = elements(&tensor).into_iter().map(present).collect();
        self.tensors.push(tensor);
        Naive {
            text: format!("t{}", self.tensors.len() - 1),
            shape: shape.into(),
            values,
            is_exact: true,
        }
    }

    fn exact(&mut self, shape: &[usize], depth: usize) -> Naive {
        let naive = self.expression(shape, depth);
        if naive.is_exact { naive } else { self.tensor(shape) }
    }

    /// Of a shape that broadcasts to this one.
    fn operand(&mut self, shape: &[usize], depth: usize) -> Naive {
        if self.below(4) == 0 {
            let value = [-2.0, 0.0, 0.5, 1.0][self.below(4)];
            return Naive {
                text: value.to_string(),
                shape: vec![],
                values: vec![Some(value)],
                is_exact: true,
            };
        }
        let tail = &shape[self.below(shape.len() + 1)..];
        let shape: Vec<_> =
            tail.iter().map(|len| if self.below(3) == 0 { 1 } else { *len }).collect();
        self.exact(&shape, depth)
    }

    pub fn expression(&mut self, shape: &[usize], depth: usize) -> Naive {
        let Some(depth) = depth.checked_sub(1) else { return self.tensor(shape) };
        match self.below(7) {
            0 => self.unary(shape, depth),
            1 | 2 => self.binary(shape, depth),
            3 | 4 => self.reduced(shape, depth),
            _ if shape.is_empty() => self.reduced_whole(depth),
            5 => self.scanned(shape, depth),
            _ => self.rearranged(shape, depth),
        }
    }

    fn unary(&mut self, shape: &[usize], depth: usize) -> Naive {
        let a = self.exact(shape, depth);
        type Function = fn(f64) -> f64;
        let functions: [(&str, bool, Function); 11] = [
            ("-", true, |x| -x),
            ("not ", true, |x| (x == 0.0).into()),
            ("abs", true, f64::abs),
            ("sign", true, |x| if x == 0.0 { 0.0 } else { x.signum() }),
            ("isnan", true, |x| x.is_nan().into()),
            ("isinf", true, |x| x.is_infinite().into()),
            ("sqrt", false, f64::sqrt),
            ("exp", false, f64::exp),
            ("log", false, f64::ln),
            ("log10", false, f64::log10),
            ("tanh", false, f64::tanh),
        ];
        let (name, is_exact, function) = functions[self.below(functions.len())];
        Naive { is_exact, ..a.map(format!("({name}({}))", a.text), function) }
    }

    fn binary(&mut self, shape: &[usize], depth: usize) -> Naive {
        let a = self.exact(shape, depth);
        let b = self.operand(shape, depth);
        type Function = fn(f64, f64) -> f64;
        let forms: [(&str, Function); 14] = [
            ("(A + B)", |a, b| a + b),
            ("(B - A)", |a, b| b - a),
            ("(A * B)", |a, b| a * b),
            ("(A / (B + 0.25))", |a, b| a / (b + 0.25)),
            ("(A ** 2 + B)", |a, b| a * a + b),
            ("(A < B)", |a, b| (a < b).into()),
            ("(B >= A)", |a, b| (b >= a).into()),
            ("(A != B)", |a, b| (a != b).into()),
            ("(-1 <= A <= B)", |a, b| (-1.0 <= a && a <= b).into()),
            ("(A and B or A == 1)", |a, b| (a != 0.0 && b != 0.0 || a == 1.0).into()),
            ("minimum(A, B)", |a, b| nan_wins(f64::min)(a, b)),
            ("clip(A, B, 2)", |a, b| nan_wins(f64::min)(nan_wins(f64::max)(a, b), 2.0)),
            ("where(A > 0, B, A)", |a, b| if a > 0.0 { b } else { a }),
            ("where(B, A, 7)", |a, b| if b != 0.0 { a } else { 7.0 }),
        ];
        let (form, function) = forms[self.below(forms.len())];
        let text = form.replace('A', &a.text).replace('B', &b.text);
        Naive { is_exact: !form.contains('/'), ..a.zip(&b, text, function) }
    }

    fn reduction(&mut self, a: &Naive, axis: usize) -> Naive {
        let name = ["sum", "mean", "std", "min", "max", "norm", "argmin", "argmax"][self.below(8)];
        let reduced = a.along(axis, 1, |line, _| {
            let values = || line.iter().map(|(_, value)| *value);
            let mean = values().sum::<f64>() / line.len() as f64;
            let extreme = values().reduce(nan_wins(if name.ends_with("min") {
                f64::min
            } else {
                f64::max
            }))?;
            Some(match name {
                "sum" => values().sum(),
                "mean" => mean,
                "std" => {
                    (values().map(|x| (x - mean).powi(2)).sum::<f64>() / line.len() as f64).sqrt()
                }
                "norm" => values().map(|x| x * x).sum::<f64>().sqrt(),
                "min" | "max" => extreme,
                _ => line.iter().find(|(_, value)| value.is_nan() || *value == extreme)?.0 as f64,
            })
        });
        Naive { text: name.into(), is_exact: !["mean", "std", "norm"].contains(&name), ..reduced }
    }

    fn reduced(&mut self, shape: &[usize], depth: usize) -> Naive {
        let axis = self.below(shape.len() + 1);
        let mut longer = shape.to_vec();
        longer.insert(axis, 1 + self.below(4));
        let a = self.exact(&longer, depth);
        let reduced = self.reduction(&a, axis);
        let typed = axis as isize - if self.below(2) == 0 { longer.len() as isize } else { 0 };
        Naive {
            text: format!("{}({}, {typed})", reduced.text, a.text),
            shape: shape.into(),
            ..reduced
        }
    }

    fn reduced_whole(&mut self, depth: usize) -> Naive {
        let shape = self.shape();
        let a = self.exact(&shape, depth);
        let reduced = self.reduction(&Naive { shape: vec![a.values.len()], ..a.clone() }, 0);
        Naive { text: format!("{}({})", reduced.text, a.text), shape: vec![], ..reduced }
    }

    fn scanned(&mut self, shape: &[usize], depth: usize) -> Naive {
        let a = self.exact(shape, depth);
        let axis = self.below(shape.len());
        let name = ["softmax", "log_softmax", "cumsum"][self.below(3)];
        let scanned = a.along(axis, shape[axis], |line, own| {
            let value = line.iter().find(|(at, _)| *at == own)?.1;
            let top = line.iter().map(|(_, value)| *value).reduce(nan_wins(f64::max))?;
            let total: f64 = line.iter().map(|(_, value)| (value - top).exp()).sum();
            Some(match name {
                "softmax" => (value - top).exp() / total,
                "log_softmax" => value - top - total.ln(),
                _ => line.iter().filter(|(at, _)| *at <= own).map(|(_, value)| value).sum(),
            })
        });
        Naive { text: format!("{name}({}, {axis})", a.text), is_exact: name == "cumsum", ..scanned }
    }

    fn rearranged(&mut self, shape: &[usize], depth: usize) -> Naive {
        let list =
            |items: &[usize]| items.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let gather = |a: Naive, text, source: &dyn Fn(Vec<usize>) -> Vec<usize>| {
            let values = indices(shape).into_iter().map(|index| a.at(&source(index))).collect();
            Naive { text, shape: shape.into(), values, is_exact: a.is_exact }
        };
        let reversed = |items: &[usize]| items.iter().rev().copied().collect::<Vec<_>>();
        match self.below(3) {
            0 => {
                let a = self.expression(&reversed(shape), depth);
                Naive {
                    text: format!("reshape({}, {})", a.text, list(shape)),
                    shape: shape.into(),
                    ..a
                }
            }
            1 => {
                let a = self.expression(&reversed(shape), depth);
                let text = format!(
                    "permute({}, {})",
                    a.text,
                    list(&reversed(&Vec::from_iter(0..shape.len())))
                );
                gather(a, text, &|index| reversed(&index))
            }
            _ => {
                let a = self.expression(&[shape, &[2]].concat(), depth);
                let text = format!("{}[::-1, ..., 1]", a.text);
                gather(a, text, &|index| [&[shape[0] - 1 - index[0]], &index[1..], &[1]].concat())
            }
        }
    }
}
