//! The names of a dataset's axes.
//!
//! A dataset points to its dimension scales by their addresses, which the library does not tell.
//! So a scale is found by netCDF's number for it, or as the only one that fits the axis.

use std::collections::{HashMap, HashSet};

use rust_hdf5::DatatypeMessage;

use super::attributes::Attributes;
use super::{Found, datatype};

/// How netCDF's name starts for a scale that has no values.
const NO_VARIABLE: &str = "This is a netCDF dimension but not a netCDF variable";

pub(super) fn is_only_a_dimension(attributes: &Attributes) -> bool {
    attributes.text("NAME").is_some_and(|name| name.starts_with(NO_VARIABLE))
}

#[derive(Default)]
pub(super) struct Scales {
    by_netcdf_number: HashMap<i64, String>,
    /// The names of the scales that are attached to such an axis, by its place and its length.
    /// One that can grow has no length here, since netCDF leaves it at 0.
    by_use: HashMap<(usize, Option<usize>), Vec<String>>,
    /// netCDF's length for each dimension, by its number: that of the longest variable along it.
    longest: HashMap<i64, usize>,
}

fn name_as_scale(found: &Found) -> Option<String> {
    found.attributes.text("CLASS").filter(|class| *class == "DIMENSION_SCALE")?;
    let stated = found.attributes.text("NAME");
    let stated = stated.filter(|name| !name.is_empty() && !name.starts_with(NO_VARIABLE));
    stated.or(found.path.rsplit('/').next()).map(String::from)
}

fn integers(found: &Found, attribute: &str) -> Option<Vec<i64>> {
    found.dataset.attr(attribute).ok()?.read_numeric_as().ok()
}

/// The number of each axis's dimension, and the length that is stored.
fn netcdf_axes(found: &Found) -> impl Iterator<Item = (i64, usize)> {
    let numbers = integers(found, "_Netcdf4Coordinates").unwrap_or_default();
    numbers.into_iter().zip(found.shape.iter().copied())
}

/// The places of the axes that a scale is attached to, among all datasets.
fn axes_served(found: &Found) -> Option<HashSet<usize>> {
    let list = found.dataset.attr("REFERENCE_LIST").ok()?;
    let DatatypeMessage::Compound { size, members } = list.datatype().ok()? else { return None };
    let axis = members.get(1)?;
    let (dtype, order) = datatype::element(&axis.datatype).ok()?;
    // No axis has a number above a byte.
    let lowest =
        if order == tensor_tui_core::ByteOrder::Big { dtype.size().checked_sub(1)? } else { 0 };
    let bytes = list.read_raw().ok()?;
    let records = bytes.chunks_exact(size.max(1) as usize);
    records.map(|record| record.get(axis.offset as usize + lowest).map(|at| *at as usize)).collect()
}

/// For each axis, whether it has a scale. Each list starts with its length in four bytes.
fn attached(found: &Found) -> Option<Vec<bool>> {
    let bytes = found.dataset.attr("DIMENSION_LIST").ok()?.read_raw().ok()?;
    let size = bytes.len().checked_div(found.shape.len()).filter(|size| *size >= 4)?;
    Some(bytes.chunks_exact(size).map(|list| list[..4] != [0; 4]).collect())
}

impl Scales {
    pub fn among(datasets: &[Found]) -> Self {
        let mut scales = Self::default();
        for found in datasets {
            for (number, len) in netcdf_axes(found) {
                let longest = scales.longest.entry(number).or_default();
                *longest = len.max(*longest);
            }
            let Some(name) = name_as_scale(found) else { continue };
            if let Some(&[number]) = integers(found, "_Netcdf4Dimid").as_deref() {
                scales.by_netcdf_number.insert(number, name.clone());
            }
            let can_grow = found.dataset.max_shape().is_ok_and(|most| most.first() == Some(&None));
            let len = found.shape.first().copied().filter(|_| !can_grow);
            for axis in axes_served(found).unwrap_or_default() {
                scales.by_use.entry((axis, len)).or_default().push(name.clone());
            }
        }
        scales
    }

    pub fn names_of_axes(&self, found: &Found) -> Vec<Option<String>> {
        let labels =
            found.dataset.attr("DIMENSION_LABELS").and_then(|all| all.read_strings_lossy());
        let labels = labels.unwrap_or_default();
        let numbers = integers(found, "_Netcdf4Coordinates").unwrap_or_default();
        let attached = attached(found).unwrap_or_default();
        let name = |(axis, len): (usize, &usize)| {
            let label = labels.get(axis).filter(|label| !label.is_empty()).cloned();
            let by_number = || self.by_netcdf_number.get(numbers.get(axis)?).cloned();
            let as_scale = || name_as_scale(found).filter(|_| axis == 0);
            let by_use = || self.only_fit(axis, *len).filter(|_| attached.get(axis) == Some(&true));
            label.or_else(by_number).or_else(as_scale).or_else(by_use)
        };
        found.shape.iter().enumerate().map(name).collect()
    }

    /// A program that dies within a step leaves some variables shorter than others.
    pub fn note_of_shortfall(&self, found: &Found) -> Option<String> {
        netcdf_axes(found).find_map(|(number, len)| {
            let longest = self.longest.get(&number).filter(|longest| len < **longest)?;
            let name = self.by_netcdf_number.get(&number)?;
            Some(format!(
                "only {len} of the {longest} steps along {name} were written; netCDF's own readers give fill values for the rest"
            ))
        })
    }

    fn only_fit(&self, axis: usize, len: usize) -> Option<String> {
        let fitting = [Some(len), None].into_iter().filter_map(|len| self.by_use.get(&(axis, len)));
        let mut names = fitting.flatten();
        let first = names.next()?;
        names.all(|other| other == first).then(|| first.clone())
    }
}
