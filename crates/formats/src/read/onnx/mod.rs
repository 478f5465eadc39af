//! ONNX: a model's initializers and constants, or a lone tensor.

mod external;
mod tensor;
mod wire;

use std::path::Path;

use tensor_tui_core::DType;

use super::budget::Budget;
use super::bytes::Bytes;
use super::fault::Fault;
use super::{Contents, Entry};
use external::External;
use tensor::{Described, fixed_width, listed_bytes, sparse_entry};
use wire::{for_each_field, pair};

/// Of graphs within the branches and loops of others.
const MAX_DEPTH: usize = 64;
/// What a node or an attribute is charged, so that a file of nothing else is refused in time.
const VISIT_BYTES: usize = 32;

/// A model starts with its version, and goes on with another of its fields.
pub(super) fn starts_like_a_model(start: &[u8]) -> bool {
    matches!(start, [0x08, 1..=20, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42, ..])
}

/// A tensor starts with its shape, or with its type if it has no axes.
pub(super) fn starts_like_a_tensor(start: &[u8]) -> bool {
    matches!(start, [0x08 | 0x0a | 0x10, _, ..])
}

/// `path` is where the bytes lie as a file of their own, if they do.
pub(super) fn read_model(bytes: &Bytes, path: Option<&Path>) -> Result<Contents, Fault> {
    let mut model = Model {
        external: External::beside(path),
        budget: Budget::default(),
        contents: Contents::default(),
    };
    let mut has_graph = false;
    for_each_field(bytes, |number, value| match number {
        2 => model.add_metadata(("producer".into(), value.text()?)),
        3 => model.add_metadata(("producer_version".into(), value.text()?)),
        7 => {
            has_graph = true;
            model.add_graph(&value.bytes()?, 0)
        }
        14 => model.add_metadata(pair(&value.bytes()?)?),
        // A function, and its nodes.
        25 => for_each_field(&value.bytes()?, |number, value| match number {
            7 => model.add_node(&value.bytes()?, 0),
            _ => Ok(()),
        }),
        _ => Ok(()),
    })?;
    if !has_graph {
        return Err("the model has no graph, so the file is truncated or is not ONNX".into());
    }
    Ok(Contents { companions: model.external.into_paths(), ..model.contents })
}

/// It goes by the file's name, as a lone array does.
pub(super) fn read_tensor(bytes: &Bytes, path: Option<&Path>) -> Result<Contents, Fault> {
    let described =
        Described::parse(bytes).ok().filter(Described::has_known_type).ok_or_else(|| {
            Fault::Foreign(
                "this is no whole ONNX tensor or model; it may be TensorFlow's, which is not read"
                    .into(),
            )
        })?;
    let mut external = External::beside(path);
    let entries = vec![described.entry(bytes, "", &mut external)];
    let metadata =
        Some(described.name).filter(|name| !name.is_empty()).map(|name| ("name".into(), name));
    Ok(Contents {
        entries,
        metadata: metadata.into_iter().collect(),
        companions: external.into_paths(),
        ..Contents::default()
    })
}

struct Model<'a> {
    external: External<'a>,
    budget: Budget,
    contents: Contents,
}

impl Model<'_> {
    fn add_metadata(&mut self, (key, value): (String, String)) -> Result<(), Fault> {
        self.budget.pair(&key, value.len())?;
        self.contents.metadata.push((key, value));
        Ok(())
    }

    fn add(&mut self, entry: Entry) -> Result<(), Fault> {
        self.budget.entry(entry).map(|entry| self.contents.entries.push(entry))
    }

    /// With no name given, it has its own.
    fn add_tensor(&mut self, message: &Bytes, name: Option<&str>) -> Result<(), Fault> {
        let described = Described::parse(message)?;
        let entry = described.entry(message, name.unwrap_or(&described.name), &mut self.external);
        self.add(entry)
    }

    fn add_graph(&mut self, graph: &Bytes, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::OverLimit(format!(
                "its graphs nest over {MAX_DEPTH} deep, the limit"
            )));
        }
        for_each_field(graph, |number, value| match number {
            1 => self.add_node(&value.bytes()?, depth),
            5 => self.add_tensor(&value.bytes()?, None),
            15 => sparse_entry(&value.bytes()?, None, &mut self.external)
                .and_then(|entry| self.add(entry)),
            _ => Ok(()),
        })
    }

    fn add_node(&mut self, node: &Bytes, depth: usize) -> Result<(), Fault> {
        let mut output = None;
        let mut is_constant = false;
        let mut attributes = Vec::new();
        for_each_field(node, |number, value| {
            match number {
                2 if output.is_none() => output = Some(value.text()?),
                4 => is_constant = value.text()? == "Constant",
                5 => attributes.push(value.bytes()?),
                _ => {}
            }
            self.budget.spend(VISIT_BYTES)
        })?;
        let constant = output.as_deref().filter(|_| is_constant);
        attributes.iter().try_for_each(|attribute| self.add_attribute(attribute, constant, depth))
    }

    /// `constant` is the output's name, if the node is a `Constant`.
    fn add_attribute(
        &mut self,
        attribute: &Bytes,
        constant: Option<&str>,
        depth: usize,
    ) -> Result<(), Fault> {
        // The field that holds plain numbers, their type, and how many there are if it is a list.
        let mut numbers = None;
        for_each_field(attribute, |number, value| match (number, constant) {
            (6 | 11, _) => self.add_graph(&value.bytes()?, depth + 1),
            (5, Some(_)) => self.add_tensor(&value.bytes()?, constant),
            (22, Some(_)) => sparse_entry(&value.bytes()?, constant, &mut self.external)
                .and_then(|entry| self.add(entry)),
            (2 | 3 | 7 | 8, Some(_)) => {
                let dtype = if matches!(number, 2 | 7) { DType::Float32 } else { DType::Int64 };
                let (.., count) = numbers.get_or_insert((number, dtype, 0));
                value.for_each_number(fixed_width(dtype), |_| {
                    *count += 1;
                    Ok(())
                })
            }
            _ => Ok(()),
        })?;
        let Some(((field, dtype, count), name)) = numbers.zip(constant) else { return Ok(()) };
        let shape = if matches!(field, 7 | 8) { vec![count] } else { Vec::new() };
        let bytes = listed_bytes(attribute, field, dtype, count * dtype.size())?;
        self.add(Entry::new(name, bytes.whole_tensor(dtype, &shape)?))
    }
}
