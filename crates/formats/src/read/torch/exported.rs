//! `.pt2`, the archive of `torch.export`: raw weights, and lists of them in JSON.

use std::collections::HashMap;

use serde::Deserialize;
use tensor_tui_core::{ByteOrder, DType, Layout, Tensor};

use super::read_saved;
use crate::read::budget::Budget;
use crate::read::bytes::Bytes;
use crate::read::fault::Fault;
use crate::read::json::{MAX_JSON_BYTES, for_each_member};
use crate::read::names::joined;
use crate::read::zip::Members;
use crate::read::{Contents, Entry, Unreadable};

/// What older versions hold in place of the lists, each as a `torch.save` of a dictionary.
const SAVED_WHOLE: [&str; 4] =
    ["data/weights/", "data/constants/", "serialized_state_dict", "serialized_constants"];
const INPUTS: [&str; 2] = ["data/sample_inputs/", "serialized_example_inputs"];

/// What the names of its members start with. `None` if the archive is something else.
pub(in crate::read) fn root(members: &Members) -> Option<&str> {
    let marks = ["archive_format", "serialized_exported_program.json"];
    let roots = members
        .iter()
        .filter_map(|(name, _)| marks.iter().find_map(|mark| name.strip_suffix(mark)));
    roots.min_by_key(|root| root.len()).filter(|root| root.is_empty() || root.ends_with('/'))
}

pub(in crate::read) fn read(root: &str, members: &Members) -> Result<Contents, Fault> {
    let within =
        || members.iter().filter_map(|(name, member)| Some((name.strip_prefix(root)?, member)));
    let mut archive = Archive {
        members: within().collect(),
        budget: Budget::default(),
        contents: Contents::default(),
    };
    let has_several_models = within().filter(|(path, _)| path.starts_with("models/")).count() > 1;
    for (path, member) in within() {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let listed = file
            .strip_suffix("_weights_config.json")
            .or(file.strip_suffix("_constants_config.json"));
        let model =
            listed.or(file.strip_suffix(".pt")).filter(|_| has_several_models).unwrap_or_default();
        let is_in = |places: &[&str]| {
            file.ends_with(".pt") && places.iter().any(|place| path.starts_with(place))
        };
        let added = if listed.is_some() {
            member.clone().and_then(|list| archive.add_list(&list, folder, model))
        } else if is_in(&SAVED_WHOLE) {
            archive.add_saved(member, model)
        } else if is_in(&INPUTS) {
            archive.add_saved(member, &joined(model, "sample_inputs"))
        } else if path.starts_with("data/aotinductor/") && file.ends_with(".so") {
            Err(Fault::Unsupported("weights that are compiled into a library are not read".into()))
        } else {
            Ok(())
        };
        if let Err(why) = added {
            archive
                .contents
                .entries
                .push(archive.budget.entry(Entry::unreadable(path, why.into()))?);
        }
    }
    Ok(archive.contents)
}

struct Archive<'a> {
    members: HashMap<&'a str, &'a Result<Bytes, Fault>>,
    budget: Budget,
    contents: Contents,
}

#[derive(Deserialize)]
struct Listed {
    path_name: String,
    use_pickle: bool,
    tensor_meta: Option<Described>,
}

#[derive(Deserialize)]
struct Described {
    dtype: u32,
    sizes: Vec<Number>,
    strides: Vec<Number>,
    storage_offset: Number,
}

#[derive(Deserialize)]
struct Number {
    as_int: usize,
}

impl Archive<'_> {
    fn add_saved(&mut self, member: &Result<Bytes, Fault>, name: &str) -> Result<(), Fault> {
        match member.clone()? {
            nothing if nothing.len() == 0 => Ok(()),
            saved => read_saved(&saved, name, &mut self.budget, &mut self.contents),
        }
    }

    fn add_list(&mut self, list: &Bytes, folder: &str, model: &str) -> Result<(), Fault> {
        if list.len() > MAX_JSON_BYTES {
            return Err(Fault::OverLimit(format!(
                "it is larger than {MAX_JSON_BYTES} bytes, the limit"
            )));
        }
        for_each_member(&list.to_vec()?, "the list", |key, config| {
            if key != "config" {
                return Ok(());
            }
            for_each_member(config.get().as_bytes(), "the list", |name, listed| {
                let name = joined(model, &name);
                self.budget.spend(listed.get().len())?;
                let listed = serde_json::from_str(listed.get())
                    .map_err(|error| Fault::Damaged(error.to_string()));
                if let Err(why) = listed.and_then(|listed| self.add(&name, &listed, folder)) {
                    self.contents
                        .entries
                        .push(self.budget.entry(Entry::unreadable(name, why.into()))?);
                }
                Ok(())
            })
        })
    }

    fn add(&mut self, name: &str, listed: &Listed, folder: &str) -> Result<(), Fault> {
        let member = self.members.get(&*format!("{folder}/{}", listed.path_name));
        let member = *member.ok_or("the archive lacks its values")?;
        let entry = match &listed.tensor_meta {
            _ if listed.path_name.contains("_obj_") => Entry::unreadable(
                name,
                Unreadable::NotNumbers("it is an object of a custom class".into()),
            ),
            Some(described) if !listed.use_pickle => {
                Entry::new(name, described.tensor(&member.clone()?, self.byte_order()?)?)
            }
            _ => return self.add_saved(member, name),
        };
        self.budget.entry(entry).map(|entry| self.contents.entries.push(entry))
    }

    fn byte_order(&self) -> Result<ByteOrder, Fault> {
        super::byte_order(self.members.get("byteorder").copied())
    }
}

impl Described {
    fn tensor(&self, bytes: &Bytes, order: ByteOrder) -> Result<Tensor<'static>, Fault> {
        use DType::*;
        const FROM_1: [DType; 13] = [
            UInt8, Int8, Int16, Int32, Int64, Float16, Float32, Float64, Complex32, Complex64,
            Complex128, Bool, BFloat16,
        ];
        const FROM_28: [DType; 8] = [
            UInt16,
            Float8E4M3Fn,
            Float8E5M2,
            Float8E4M3Fnuz,
            Float8E5M2Fnuz,
            Float8E8M0Fnu,
            UInt32,
            UInt64,
        ];
        let mut numbered = (1..).zip(FROM_1).chain((28..).zip(FROM_28));
        let unknown =
            || Fault::Unsupported(format!("its dtype, number {}, is not supported", self.dtype));
        let (_, dtype) = numbered.find(|(number, _)| *number == self.dtype).ok_or_else(unknown)?;
        let in_bytes = |number: &Number| number.as_int.saturating_mul(dtype.size());
        let shape: Vec<_> = self.sizes.iter().map(|len| len.as_int).collect();
        let strides: Vec<_> = self
            .strides
            .iter()
            .map(|stride| in_bytes(stride).try_into().unwrap_or(isize::MAX))
            .collect();
        bytes.tensor(
            dtype,
            order,
            Layout::new(&shape, &strides, in_bytes(&self.storage_offset), dtype.size()),
        )
    }
}
