use crate::protocol::Hit;
use crate::site::Named;
use crate::{Check, Element, Result, Tensor};

/// What [`break_if!`](crate::break_if) stops on: a [`Check`], the text of one, or a closure over
/// an [`Element`] type. This trait is sealed.
pub trait Condition<Marker>: Sealed<Marker> {}

impl<Marker, T: Sealed<Marker>> Condition<Marker> for T {}

pub trait Sealed<Marker> {
    fn test(&self) -> Result<Test<'_>>;
}

pub enum Test<'a> {
    Check(Check),
    Closure(Box<dyn MakeMask + 'a>),
}

pub trait MakeMask {
    /// `place` is the tensor's among those of the stop.
    fn mask<'a>(&'a self, place: usize, tensor: &Tensor<'a>) -> Result<Tensor<'a>>;
}

impl Sealed<Check> for Check {
    fn test(&self) -> Result<Test<'_>> {
        Ok(Test::Check(self.clone()))
    }
}

impl Sealed<Check> for &Check {
    fn test(&self) -> Result<Test<'_>> {
        Check::test(self)
    }
}

impl Sealed<Check> for &str {
    fn test(&self) -> Result<Test<'_>> {
        self.parse().map(Test::Check)
    }
}

impl Sealed<Check> for String {
    fn test(&self) -> Result<Test<'_>> {
        self.parse().map(Test::Check)
    }
}

impl Sealed<Check> for &String {
    fn test(&self) -> Result<Test<'_>> {
        String::test(self)
    }
}

struct Closure<'a, F, T>(&'a F, std::marker::PhantomData<T>);

impl<T: Element, F: Fn(T) -> bool + Sync> Sealed<fn(T)> for F {
    fn test(&self) -> Result<Test<'_>> {
        Ok(Test::Closure(Box::new(Closure(self, std::marker::PhantomData))))
    }
}

impl<T: Element, F: Fn(T) -> bool + Sync> MakeMask for Closure<'_, F, T> {
    fn mask<'a>(&'a self, _: usize, tensor: &Tensor<'a>) -> Result<Tensor<'a>> {
        tensor.mask(self.0)
    }
}

/// The first hit of the first tensor that has one.
///
/// A closure over `f32` may be given token ids beside its floats, so a tensor that cannot be
/// tested is an error only if it is not one of another type, or if all are.
pub fn first_hit(test: &Test<'_>, tensors: &[Named<'_>]) -> Result<Option<Hit>> {
    let mut untested = Vec::new();
    for (place, (_, inspector)) in tensors.iter().enumerate() {
        let (check, hits) = match test {
            Test::Check(check) => (Some(check.clone()), inspector.check(check.clone())),
            Test::Closure(closure) => (
                None,
                inspector
                    .tensor()
                    .and_then(|tensor| closure.mask(place, &tensor)?.check(Check::Positive)),
            ),
        };
        match hits.and_then(|hits| Ok((hits.count(), hits.first(1)?.pop()))) {
            Ok((count, Some(index))) => {
                return Ok(Some(Hit { tensor: place, index, count, check }));
            }
            Ok(_) => {}
            Err(error) => untested.push(error),
        }
    }
    let all_failed = untested.len() == tensors.len();
    let is_integer_beside = |error: &crate::Error| match error {
        crate::Error::ElementType { actual, requested, .. } => {
            actual.is_float() != requested.is_float()
        }
        _ => false,
    };
    untested.into_iter().find(|error| all_failed || !is_integer_beside(error)).map_or(Ok(None), Err)
}
