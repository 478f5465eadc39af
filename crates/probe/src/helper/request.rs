//! What a macro of the header was given.

use std::io;
use std::sync::Arc;

use super::lent::Described;
use super::names::split_arguments;
use super::wire::{Connection, Wire, garbled};
use crate::DType;

const VERSION: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Job {
    Break,
    BreakIf,
    Dump,
    Print,
    Check,
    Find,
    Compare,
}

/// In the order of the header's numbers, which never change.
const JOBS: [Job; 7] =
    [Job::Break, Job::BreakIf, Job::Dump, Job::Print, Job::Check, Job::Find, Job::Compare];
/// The number of the call to exit. A new job must take a later one.
const EXIT: usize = 7;
const DTYPES: [DType; 20] = {
    use DType::*;
    [
        Bool,
        Int8,
        Int16,
        Int32,
        Int64,
        UInt8,
        UInt16,
        UInt32,
        UInt64,
        Float16,
        BFloat16,
        Float32,
        Float64,
        Complex64,
        Complex128,
        Float8E4M3Fn,
        Float8E4M3Fnuz,
        Float8E5M2,
        Float8E5M2Fnuz,
        Float8E8M0Fnu,
    ]
};

pub(super) struct Request {
    pub job: Job,
    pub file: String,
    pub line: u32,
    pub tag: String,
    /// The visits to the tag that the program has passed by itself since it last told of one.
    pub untold: u64,
    /// A number that tells the program's threads apart.
    pub thread: u64,
    /// `None` for a lambda.
    pub check: Option<String>,
    pub most_indices: usize,
    pub tensors: Vec<Described>,
}

impl Request {
    /// `None` if the program is ending.
    pub fn read(connection: &Arc<Connection>) -> io::Result<Option<Self>> {
        let wire = &mut *connection.turn();
        if wire.word()? != VERSION {
            return Err(garbled("a call of a later version"));
        }
        let job = match wire.word()? as usize {
            EXIT => return Ok(None),
            number => *JOBS.get(number).ok_or_else(|| garbled("an unknown call"))?,
        };
        let line = wire.word()? as u32;
        let untold = wire.word()?;
        let thread = wire.word()?;
        let has_lambda = wire.word()? != 0;
        let most_indices = wire.word()? as usize;
        let count = wire.word()?;
        let file = wire.text()?;
        let tag = wire.text()?;
        let check = Some(wire.text()?).filter(|_| !has_lambda);
        let arguments = wire.text()?;
        let mut tensors = (0..count)
            .map(|place| describe(wire, place, connection))
            .collect::<io::Result<Vec<_>>>()?;

        let texts = Some(split_arguments(&arguments)).filter(|texts| texts.len() == tensors.len());
        for (place, tensor) in
            tensors.iter_mut().enumerate().filter(|(_, tensor)| tensor.name.is_empty())
        {
            tensor.name = texts
                .as_ref()
                .map_or_else(|| format!("tensor{}", place + 1), |texts| texts[place].into());
        }
        Ok(Some(Self { job, file, line, tag, untold, thread, check, most_indices, tensors }))
    }
}

fn describe(wire: &mut Wire, place: u64, connection: &Arc<Connection>) -> io::Result<Described> {
    let name = wire.text()?.trim_start_matches('&').into();
    let problem = Some(wire.text()?).filter(|problem| !problem.is_empty());
    let dtype = DTYPES.get(wire.word()? as usize).copied();
    let is_on_device = wire.word()? != 0;
    let rank = wire.word()?;
    Ok(Described {
        name,
        dtype: match problem {
            Some(problem) => Err(problem),
            None => dtype.ok_or("its dtype is newer than this tensor-tui".into()),
        },
        shape: wire.words(rank)?.into_iter().map(|len| len as usize).collect(),
        strides: wire.words(rank)?.into_iter().map(|stride| stride as isize).collect(),
        is_on_device,
        place,
        connection: connection.clone(),
    })
}
