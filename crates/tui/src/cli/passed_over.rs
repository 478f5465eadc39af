//! Saying what a folder holds that was not read, since no verdict covers it.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use tensor_tui_formats::{Catalogue, PassedOver};
use wildmatch::WildMatch;

use super::output::{FAINT, Output, PLAIN};
use crate::text::{counted, first_few, grouped, warn};

/// For each reason. JSON has them all.
const PATHS_LISTED: usize = 5;
const REASONS_LISTED: usize = 12;

/// In JSON it is the list of paths and reasons.
#[derive(Default)]
pub struct Unread {
    passed_over: Vec<PassedOver>,
    other_files: usize,
}

impl Unread {
    pub fn of<'a>(catalogues: impl IntoIterator<Item = &'a Catalogue>) -> Self {
        let mut unread = Self::default();
        for catalogue in catalogues {
            unread.passed_over.extend(catalogue.passed_over.iter().cloned());
            unread.other_files += catalogue.other_files;
        }
        unread
    }

    pub fn is_empty(&self) -> bool {
        self.passed_over.is_empty()
    }

    /// Forgets the paths that match, whole or by their last part. Returns whether there were any.
    pub fn ignore(&mut self, glob: &WildMatch) -> bool {
        let before = self.passed_over.len();
        self.passed_over.retain(|PassedOver { path, .. }| {
            let names = [path.as_os_str(), path.file_name().unwrap_or_default()];
            !names.iter().any(|name| glob.matches(&name.to_string_lossy()))
        });
        self.passed_over.len() < before
    }

    /// To end a verdict's line with.
    pub fn caveat(&self) -> String {
        match self.passed_over.len() {
            0 => String::new(),
            count => format!("; {} passed over", counted(count, "path")),
        }
    }

    /// One for each reason.
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut left: Vec<_> = self.passed_over.iter().collect();
        while lines.len() < REASONS_LISTED
            && let Some(&first) = left.first()
        {
            let alike;
            (alike, left) =
                left.iter().partition::<Vec<&PassedOver>, _>(|other| other.reason == first.reason);
            let paths = first_few(alike.iter().map(|one| one.path.display()), PATHS_LISTED);
            lines.push(format!("{paths}: {}", first.reason));
        }
        if !left.is_empty() {
            lines.push(format!("{} more, which --json lists", grouped(left.len())));
        }
        lines
    }

    pub fn write(&self, output: &Output, out: &mut dyn Write) -> io::Result<()> {
        for line in self.lines() {
            writeln!(out, "Passed over {}", output.paint(PLAIN, &line))?;
        }
        if self.other_files > 0 {
            let files = counted(self.other_files, "other file");
            writeln!(
                out,
                "{}",
                output.paint(
                    FAINT,
                    &format!("Left out {files} with no tensors, or of tools such as git.")
                )
            )?;
        }
        Ok(())
    }

    /// For a command that has no report to put it in.
    pub fn warn(&self) {
        self.lines().iter().for_each(|line| warn(&format!("passed over {line}")));
    }
}

impl Serialize for Unread {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Listed<'a> {
            path: String,
            reason: &'a str,
        }
        let listed = self.passed_over.iter();
        serializer.collect_seq(
            listed.map(|one| Listed { path: one.path.display().to_string(), reason: &one.reason }),
        )
    }
}
