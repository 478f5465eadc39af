//! HDF5, and so netCDF-4, MATLAB 7.3 and Keras weights. Only this module names the library.
//!
//! The library follows links and storage into other files, to any path. So only hard links are
//! ever opened, and a dataset is asked where its values lie before it is asked anything else.

mod attributes;
mod datatype;
mod dimensions;
#[cfg(feature = "zarr")]
pub(super) mod filters;
mod values;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rust_hdf5::{FillValue, H5Dataset, H5File, H5Group, Hdf5Error, LinkClass, StorageLayout};
use tensor_tui_core::internal::chunks::chunked_storage;
use tensor_tui_core::{Layout, Storage};

use super::budget::Budget;
use super::bytes::Bytes;
use super::chunked::chunk_bytes;
use super::fault::Fault;
use super::names::sort_by_name;
use super::records::{Field, Records, note_of_packing};
use super::{Contents, Entry, Unreadable};
use attributes::Attributes;
use dimensions::Scales;
use values::{Dataset, Readers};

impl From<Hdf5Error> for Fault {
    fn from(error: Hdf5Error) -> Self {
        match error {
            Hdf5Error::Unsupported(what) => Self::Unsupported(what),
            error => Self::Damaged(format!("the HDF5 file is truncated or damaged: {error}")),
        }
    }
}

/// `path` is where the bytes lie as a file of their own, if they do.
pub(super) fn read(bytes: &Bytes, path: Option<&Path>) -> Result<Contents, Fault> {
    let (file, readers) = Readers::open(bytes, path)?;
    let mut listing = Listing {
        file: &file,
        readers: Arc::new(readers),
        budget: Budget::default(),
        contents: Contents::default(),
        datasets: Vec::new(),
    };
    for group in [String::new()].into_iter().chain(listing.readers.groups()?) {
        listing.add_group(&group)?;
    }
    let datasets = std::mem::take(&mut listing.datasets);
    let scales = Scales::among(&datasets);
    for found in &datasets {
        listing.add_dataset(found, &scales)?;
    }
    let mut contents = listing.contents;
    sort_by_name(&mut contents.entries);
    Ok(contents)
}

/// A dataset whose values lie in this file.
struct Found {
    path: String,
    dataset: H5Dataset,
    shape: Vec<usize>,
    attributes: Attributes,
}

struct Listing<'a> {
    file: &'a H5File,
    readers: Arc<Readers>,
    budget: Budget,
    contents: Contents,
    datasets: Vec<Found>,
}

/// Groups join with dots, as nested keys do.
fn dotted(path: &str) -> String {
    // netCDF marks so a variable that shares its name with a dimension.
    path.replace("/_nc4_non_coord_", "/").trim_start_matches('/').replace('/', ".")
}

fn lengths(numbers: Vec<u64>) -> Vec<usize> {
    numbers.into_iter().map(|len| usize::try_from(len).unwrap_or(usize::MAX)).collect()
}

impl Listing<'_> {
    fn add_entry(&mut self, entry: Entry) -> Result<(), Fault> {
        self.budget.entry(entry).map(|entry| self.contents.entries.push(entry))
    }

    fn add_metadata(&mut self, path: &str, key: &str, value: &str) -> Result<(), Fault> {
        let key = dotted(&format!("{path}/{key}"));
        self.budget.pair(&key, value.len())?;
        self.contents.metadata.push((key, value.into()));
        Ok(())
    }

    fn add_attributes(&mut self, path: &str, attributes: &Attributes) -> Result<(), Fault> {
        attributes.for_people().try_for_each(|(key, text)| self.add_metadata(path, key, text))
    }

    fn add_group(&mut self, path: &str) -> Result<(), Fault> {
        let root = self.file.root_group();
        let group = if path.is_empty() { root } else { root.group(path)? };
        self.add_attributes(path, &Attributes::read(group.attr_names(), |key| group.attr(key)))?;
        let datasets: HashSet<_> = group.dataset_names()?.into_iter().collect();
        for link in group.link_names()? {
            let inner = format!("{path}/{link}");
            let outside = match group.link_class(&link)? {
                LinkClass::Hard if datasets.contains(&link) => {
                    self.open(&group, &link, &inner).err()
                }
                LinkClass::Hard => None,
                // What it leads to is listed under its own name.
                LinkClass::Soft { path: target } => {
                    self.add_metadata(path, &link, &format!("a link to {target}"))?;
                    None
                }
                LinkClass::External { file, path } => Some(Unreadable::Damaged(format!(
                    "it is a link to {path} in another file, {file}, and such links are not followed"
                ))),
                LinkClass::UserDefined { .. } => {
                    Some(Unreadable::Damaged("it is a link of an unknown kind".into()))
                }
            };
            match outside {
                Some(why) => self.add_entry(Entry::unreadable(dotted(&inner), why))?,
                None => self.budget.tensor(&inner, 0)?,
            }
        }
        Ok(())
    }

    fn open(&mut self, group: &H5Group, link: &str, path: &str) -> Result<(), Unreadable> {
        if let Some(why) = group.unreadable_reason(link).map_err(Fault::from)? {
            return Err(Unreadable::Damaged(format!("its description cannot be read: {why}")));
        }
        let dataset = self.file.dataset(path).map_err(Fault::from)?;
        require_values_here(&dataset)?;
        if dataset.is_null() {
            return Err(Unreadable::NotNumbers("it has no values".into()));
        }
        let shape = lengths(dataset.shape().map_err(Fault::from)?);
        let attributes = Attributes::read(dataset.attr_names(), |key| dataset.attr(key));
        self.budget.spend(attributes.size())?;
        self.datasets.push(Found { path: path.into(), dataset, shape, attributes });
        Ok(())
    }

    fn add_dataset(&mut self, found: &Found, scales: &Scales) -> Result<(), Fault> {
        let Found { path, shape, attributes, dataset } = found;
        let name = dotted(path);
        if dimensions::is_only_a_dimension(attributes) {
            return Ok(());
        }
        self.add_attributes(path, attributes)?;
        // MATLAB stores the lengths of an empty array in place of its values.
        if attributes.text("MATLAB_empty").is_some_and(|flag| flag != "0") {
            let why = Unreadable::NotNumbers("it is an empty MATLAB array".into());
            return self.add_entry(Entry::unreadable(name, why));
        }
        let fields = match datatype::fields(&dataset.datatype()?, dataset.element_size()) {
            Ok(fields) => fields,
            Err(why) => return self.add_entry(Entry::unreadable(name, why.into())),
        };
        let axis_names = &scales.names_of_axes(found);
        let records = Records { name: &name, shape, axis_names, stored: self.stored(found) };
        for field in &fields {
            let mut entry = records.entry(field);
            if let Some(note) = note_of_packing(|key| attributes.text(key).is_some()) {
                entry.add_note(note);
            }
            if attributes.text("MATLAB_class").is_some()
                && shape.iter().filter(|n| **n > 1).count() > 1
            {
                entry.add_note("its axes are as stored, which is the reverse of MATLAB's order");
            }
            if let Some(note) = scales.note_of_shortfall(found) {
                entry.add_note(&note);
            }
            declare_fill(&mut entry, found, field);
            self.add_entry(entry)?;
        }
        Ok(())
    }

    fn stored(&self, found: &Found) -> Result<(Arc<dyn Storage>, Layout), Fault> {
        let item_size = found.dataset.element_size();
        let layout = Layout::row_major(&found.shape, item_size)?;
        let chunk = found.dataset.chunk_dims().map(lengths);
        let largest_read = chunk_bytes(chunk.as_deref().unwrap_or_default(), item_size)?;
        let filters = found.dataset.filters()?;
        filters.iter().try_for_each(values::require_known)?;
        let source = Dataset {
            readers: self.readers.clone(),
            path: found.path.clone(),
            chunk_bytes: chunk.is_some().then_some(largest_read),
        };
        Ok((chunked_storage(layout.clone(), chunk.as_deref(), Box::new(source))?, layout))
    }
}

fn require_values_here(dataset: &H5Dataset) -> Result<(), Fault> {
    if dataset.storage_layout()? == StorageLayout::Virtual {
        let why = "it is a virtual dataset, whose sources are not followed; open those instead";
        return Err(Fault::Unsupported(why.into()));
    }
    match dataset.external_files()?.first() {
        Some(other) => Err(Fault::Unsupported(format!(
            "its values lie in another file, {}, which is not followed",
            other.name
        ))),
        None => Ok(()),
    }
}

/// An attribute says what a writer meant. The dataset's own fill value is what unwritten cells hold.
fn declare_fill(entry: &mut Entry, found: &Found, field: &Field) {
    let stated = ["_FillValue", "missing_value"].map(|key| found.attributes.text(key));
    if let Some(text) = stated.into_iter().flatten().next() {
        entry.declare_fill(text);
    } else if let Ok(FillValue::UserDefined(bytes)) = found.dataset.fill_value()
        && let Ok(element) = field.element
        // netCDF gives every variable one.
        && found.attributes.text("_Netcdf4Dimid").or(found.attributes.text("DIMENSION_LIST")).is_none()
    {
        entry.declare_fill_bytes(bytes.get(field.offset..).unwrap_or_default(), element);
    }
}
