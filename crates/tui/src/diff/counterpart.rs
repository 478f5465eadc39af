//! Putting a tensor of the reference in the terms of its result.

use tensor_tui_core::internal::compare::{Pair, Precision, Rules, Unranged, adjust};
use tensor_tui_core::{Tensor, Tolerance};
use tensor_tui_formats::{Entry, Unreadable};

use super::Unfit;
use super::arrangement::{Arrangement, long_axes};
use super::gguf::{Conversion, Model};
use super::map::PairedBy;
use super::pairing::{Link, Links, Side};
use super::standard::Standard;
use crate::lens::Lens;

/// How far back an activation's input is looked for: past a dropout, a gate and their inputs.
const EARLIER_STEPS: usize = 6;

#[derive(Debug, Clone)]
pub struct Counterpart {
    pub link: Link,
    /// Arranged as the result is.
    pub entry: Entry,
    /// How it was laid out anew.
    pub aligned: Option<String>,
    /// What else was assumed.
    pub notes: Vec<&'static str>,
    /// The mask from `--valid`. It may not fit this pair, so read it through [`Self::mask`].
    valid: Option<Tensor<'static>>,
    /// The reference's own shape, unless its cells were moved to arrange it.
    stored_shape: Option<Vec<usize>>,
    /// The tensors that it may have been computed from, the nearest first.
    earlier: Vec<Entry>,
    /// What the two dtypes do not show. A run also carries the noise of its earlier steps.
    at_least: Precision,
    adds_one_to_result: bool,
}

/// One for each result. It reads no values.
pub fn counterparts(
    results: &Side<'_>,
    reference: &Side<'_>,
    links: Links,
    standard: &Standard,
) -> Vec<Option<Counterpart>> {
    let models = [Model::new(&results.metadata), Model::new(&reference.metadata)];
    let mut coarsest = standard.noise.map_or(Precision::Exact, Precision::Unranged);
    let counterpart = |(link, result): (Option<Link>, &Entry)| {
        let link = link?;
        let stored = &reference.entries[link.place];
        let mut counterpart = Counterpart::new(link, stored, result);
        counterpart.undo_conversion(result, models);
        counterpart.at_least = counterpart.at_least.coarser(&coarsest).clone();
        counterpart.valid = standard.valid.as_ref().map(|valid| valid.mask.clone());
        if results.is_run || result.visit().is_some() {
            let before = reference.entries[..counterpart.link.place].iter().rev();
            let alike = before.take(EARLIER_STEPS).filter(|entry| entry.shape() == stored.shape());
            counterpart.earlier = alike.cloned().collect();
            // Eight-bit floats are stored, and not computed in.
            let dtypes = [result, stored]
                .into_iter()
                .filter_map(|entry| Some(entry.tensor().ok()?.dtype()))
                .filter(|dtype| dtype.size() > 1 && results.is_run);
            dtypes.for_each(|dtype| coarsest = coarsest.coarser(&Precision::of(dtype)).clone());
        }
        Some(counterpart)
    };
    links.into_iter().zip(results.entries.iter()).map(counterpart).collect()
}

impl Counterpart {
    /// For two tensors that the user has put together.
    pub fn chosen(place: usize, reference: &Entry, result: &Entry) -> Self {
        Self::new(Link { place, paired_by: PairedBy::Map, arrangement: None }, reference, result)
    }

    fn new(link: Link, reference: &Entry, result: &Entry) -> Self {
        let keeps_order = !link.arrangement.as_ref().is_some_and(Arrangement::moves);
        let mut new = Self {
            link,
            entry: reference.clone(),
            aligned: None,
            notes: Vec::new(),
            valid: None,
            stored_shape: keeps_order.then(|| reference.shape().to_vec()),
            earlier: Vec::new(),
            at_least: Precision::Exact,
            adds_one_to_result: false,
        };
        let Ok(got) = result.tensor() else { return new };
        if let Some(entry) = reference.shaped_like(got) {
            let notes = vec!["the reference is raw binary, read with the result's dtype and shape"];
            return Self { entry, notes, ..new };
        }
        // An .npy file cannot name an 8-bit float, but the result can.
        let untyped = Unreadable::Untyped(got.dtype().size());
        if got.dtype().is_float() && reference.tensor().err() == Some(untyped) {
            new.change(|tensor| tensor.reinterpret(got.dtype()));
        }
        if let Some(scaled) = reference.scaled() {
            new.change(|_| Ok(scaled.clone()));
        }
        let scaled = [result, reference].into_iter().filter(|side| side.scaled().is_some());
        for precision in scaled.filter_map(|side| Unranged::scaled(side.tensor().ok()?.dtype())) {
            new.at_least = new.at_least.coarser(&Precision::Unranged(precision)).clone();
            new.notes = vec!["float8 weights are multiplied by their scales"];
        }
        let from = reference.shape();
        if let Some(arrangement) = new.link.arrangement.clone() {
            if new.change(|tensor| arrangement.apply(tensor, got.shape())) {
                new.aligned = Some(arrangement.describe(from));
            }
        } else if from != got.shape()
            && long_axes(from) == long_axes(got.shape())
            && new.change(|tensor| tensor.reshape(got.shape()))
        {
            new.aligned = Some(Arrangement::default().describe(from));
            new.notes.push("the shapes differ in axes of length 1, which are ignored");
        }
        new
    }

    /// Returns whether the change could be made. If not, the comparison shows what is wrong.
    fn change(
        &mut self,
        view: impl FnOnce(&Tensor<'static>) -> tensor_tui_core::Result<Tensor<'static>>,
    ) -> bool {
        self.entry.map(view).map(|changed| self.entry = changed).is_ok()
    }

    /// `models` are those of the results and of the reference. One side may be a converted GGUF.
    fn undo_conversion(&mut self, result: &Entry, [of_results, of_reference]: [Model<'_>; 2]) {
        let converts = |model: Model<'_>, original: &Entry, converted: &Entry| {
            let conversion = model.conversion_of(original.name())?;
            converted.name().ends_with(&model.name_of(original.name())?).then_some(conversion)
        };
        let forwards = converts(of_results, &self.entry, result);
        let is_result_converted = forwards.is_some();
        let shape = self.entry.shape().to_vec();
        let (is_done, note) = match forwards.or_else(|| converts(of_reference, result, &self.entry))
        {
            None => return,
            Some(Conversion::Interleaved { heads }) => {
                let half = shape.first().and_then(|rows| rows.checked_div(heads)).unwrap_or(0) / 2;
                let [outer, inner] = if is_result_converted { [2, half] } else { [half, 2] };
                let split = vec![heads, outer, inner, shape.iter().skip(1).product()];
                let swap = Arrangement { split, axes: vec![0, 2, 1, 3] };
                let is_done = self.change(|tensor| swap.apply(tensor, &shape));
                (is_done, "the rows of q and k are matched up as llama.cpp permutes them")
            }
            Some(Conversion::Transposed) => (
                self.aligned.is_none() && self.change(|tensor| Ok(tensor.transpose())),
                "the matrices are transposed as llama.cpp stores them",
            ),
            Some(Conversion::PlusOne) => {
                // The converter rounds the sum, which is coarse beside a weight that is near 0.
                // So 1 is added to the checkpoint's side, and never taken from the other.
                if let Ok(tensor) = self.entry.tensor() {
                    self.at_least = self.at_least.coarser(&Precision::of(tensor.dtype())).clone();
                }
                self.adds_one_to_result = !is_result_converted;
                let is_done =
                    !is_result_converted || self.change(|tensor| adjust::plus(tensor, 1.0));
                (is_done, "1 is added to the norms' weights, as llama.cpp stores them")
            }
        };
        self.notes.extend(is_done.then_some(note));
    }

    fn mask_leads(&self, shape: &[usize]) -> bool {
        self.valid.as_ref().is_some_and(|mask| {
            // A mask of one row still fits a tensor that has no batch axis.
            let start = mask.shape().iter().take_while(|len| **len == 1).count();
            shape.starts_with(mask.shape()) || shape.starts_with(&mask.shape()[start..])
        })
    }

    /// Whether the mask of valid cells fits a side as it is stored, or as the lens reshapes it.
    pub fn fits_mask(&self, result: &Entry, lens: &Lens) -> bool {
        let len = result.shape().iter().product();
        let reshaped = lens.shape.as_ref().and_then(|shape| shape.resolve(len).ok());
        let shapes = [Some(result.shape()), self.stored_shape.as_deref(), reshaped.as_deref()];
        shapes.into_iter().flatten().any(|shape| self.mask_leads(shape))
    }

    /// The mask of valid cells, if it marks the same cells of both sides.
    pub fn mask(&self, result: &Entry, lens: &Lens) -> Option<&Tensor<'static>> {
        let shapes = [result.shape(), self.entry.shape()];
        let [got_len, want_len] = shapes.map(|shape| shape.iter().product::<usize>());
        let are_alike = shapes[0] == shapes[1] || (lens.shape.is_some() && got_len == want_len);
        let applies = if are_alike {
            self.fits_mask(result, lens)
        } else {
            // A slice may yet cut them to one shape.
            lens.slice.is_some() && shapes.iter().all(|shape| self.mask_leads(shape))
        };
        self.valid.as_ref().filter(|_| applies)
    }

    /// As [`pair`] has the reference, each under its name.
    pub fn earlier(&self, lens: &Lens) -> Vec<(String, Tensor<'static>)> {
        let arrangement = self.link.arrangement.clone().unwrap_or_default();
        let viewed = |entry: &Entry| {
            let arranged = arrangement.apply(entry.tensor().ok()?, self.entry.shape()).ok()?;
            Some((entry.name().into(), lens.view(arranged).ok()?))
        };
        self.earlier.iter().filter_map(viewed).collect()
    }
}

/// Both through the lens. It reads nothing.
pub fn pair(
    result: &Entry,
    counterpart: Option<&Counterpart>,
    lens: &Lens,
    tolerance: Option<Tolerance>,
) -> Result<Pair<'static>, Unfit> {
    let counterpart = counterpart.ok_or(Unfit::Unpaired)?;
    let mut at_least = counterpart.at_least.clone();
    let mut result =
        result.map(|stored| Ok::<_, Unfit>(result.scaled().unwrap_or(stored).clone()))?;
    if counterpart.adds_one_to_result {
        let own = result.tensor().map_or(Precision::Exact, |tensor| Precision::of(tensor.dtype()));
        at_least = at_least.coarser(&own).clone();
        result = result.map(|tensor| adjust::plus(tensor, 1.0))?;
    }
    let valid = counterpart.mask(&result, lens);
    let mut view = |entry: &Entry, side: &str| {
        let viewed = match valid {
            Some(valid) => lens.apply(&entry.map(|tensor| adjust::blanked(tensor, valid))?)?,
            None => lens.apply(entry)?,
        };
        let tensor = viewed.tensor().cloned().map_err(|why| match why {
            Unreadable::NotNumbers(why) => Unfit::NotNumbers(format!("{side}{why}")),
            why => Unfit::Unreadable(format!("{side}{why}")),
        })?;
        at_least = at_least.coarser(entry.operand_precision()).clone();
        if let Some(quantised) = viewed.quantisation() {
            at_least = at_least.coarser(&Precision::Quantised(quantised.clone())).clone();
        }
        Ok::<_, Unfit>(tensor)
    };
    let got = view(&result, "")?;
    let want = view(&counterpart.entry, "in the reference, ")?;
    if got.shape() != want.shape() {
        return Err(Unfit::Shapes(Box::new([got, want])));
    }
    Ok(Pair::new(&got, &want, Rules { tolerance, at_least })?)
}
