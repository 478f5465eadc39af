//! From paths to one named and ordered list of tensors.

use std::collections::{HashMap, HashSet};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::fault::Fault;
use super::folder::{self, FoundFile, PassedOver, Search};
use super::identify::Text;
use super::monitor::{self, History};
use super::names::{natural_key, sort_by_name};
use super::paths::resolved;
use super::{Contents, Entry, OpenError, Options, Order, Sorting, listed_places, scales, shards};

/// The tensors in some files and folders.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Catalogue {
    /// One that cannot be read is listed with its reason.
    pub entries: Vec<Entry>,
    /// What else the files say. It comes from them, so it may hold control characters.
    pub metadata: Vec<(String, String)>,
    /// What the order of the entries means.
    pub order: Order,
    /// What a folder holds that may be tensors, and was not read. No verdict covers these.
    pub passed_over: Vec<PassedOver>,
    /// How many of a folder's files plainly hold no tensors.
    #[doc(hidden)]
    pub other_files: usize,
    /// What each monitor wrote, and what the names of its tensors start with.
    #[doc(hidden)]
    pub histories: Vec<(String, Arc<History>)>,
}

impl Catalogue {
    /// Reads only headers. `-` is standard input.
    ///
    /// The tensors of one file have their stored names. Otherwise each name starts with its
    /// file's path below the common folder, less the extension.
    pub fn open(paths: &[impl AsRef<Path>], options: &Options) -> Result<Self, OpenError> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        let root = common_folder(&paths);
        let mut search = Search::default();
        for path in &paths {
            search.add(path).map_err(|fault| OpenError::new(path, fault))?;
        }
        search.list_named_files(&root);
        search.drop_repeats();
        let mut found = std::mem::take(&mut search.found);
        let by_time = options.sorting == Some(Sorting::Time);
        let order = folder::sort(&mut found, by_time);
        let is_alone = paths.len() == 1 && !paths[0].is_dir();
        let read = read_each(&found, options, &mut search)?;
        search.passed_over.sort_by_cached_key(|passed| natural_key(&passed.path.to_string_lossy()));
        let mut catalogue = Self {
            entries: Vec::new(),
            metadata: Vec::new(),
            order,
            passed_over: search.passed_over,
            other_files: search.other_files,
            histories: Vec::new(),
        };
        for (file, contents) in read {
            if is_alone {
                catalogue.order = if contents.is_in_order { Order::Saved } else { Order::Unknown };
            } else if !contents.is_in_order
                && contents.entries.len() > 1
                && order == Order::Time
                && !by_time
            {
                catalogue.order = Order::Unknown;
            }
            catalogue.add(file, contents, &root, is_alone);
        }
        catalogue.tell_namesakes_apart();
        scales::attach(&mut catalogue.entries);
        match &options.sorting {
            Some(Sorting::Name) => sort_by_name(&mut catalogue.entries),
            Some(Sorting::Listed(lines)) => {
                let places = listed_places(lines, &catalogue.entries);
                if places.iter().all(Option::is_none) {
                    return Ok(catalogue);
                }
                let mut placed: Vec<_> = places.into_iter().zip(catalogue.entries).collect();
                placed.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
                catalogue.entries = placed.into_iter().map(|(_, entry)| entry).collect();
            }
            _ => return Ok(catalogue),
        }
        Ok(Self { order: Order::Chosen, ..catalogue })
    }

    /// So that each can be chosen by its name, later ones become `name#2` and so on.
    fn tell_namesakes_apart(&mut self) {
        let mut counts: HashMap<&str, usize> =
            self.entries.iter().map(|entry| (entry.name(), 0)).collect();
        if counts.len() == self.entries.len() {
            return;
        }
        let mut suffixes = Vec::new();
        let mut in_turn: Vec<_> = self.entries.iter().enumerate().collect();
        in_turn.sort_by_key(|(_, entry)| entry.gives_way());
        for (place, name) in in_turn.into_iter().map(|(place, entry)| (place, entry.name())) {
            let mut count = counts[name] + 1;
            while count > 1 && counts.contains_key(&*format!("{name}#{count}")) {
                count += 1;
            }
            counts.insert(name, count);
            suffixes.extend((count > 1).then_some((place, count)));
        }
        suffixes
            .into_iter()
            .for_each(|(place, count)| self.entries[place].suffix_name(&format!("#{count}")));
    }

    fn add(&mut self, file: &FoundFile, contents: Contents, root: &Path, is_alone: bool) {
        let absolute = absolute(&file.path);
        let relative = absolute.strip_prefix(root).unwrap_or(&absolute);
        let folder = relative
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .map(|folder| format!("{}/", folder.display()));
        // A store that is opened by itself gives bare names, as a lone file does.
        let is_root = relative == Path::new("");
        let stem = match &file.listing {
            Some(listing) if listing.file.is_absolute() => listing.name.clone(),
            Some(listing) => folder.clone().unwrap_or_default() + &listing.name,
            None if file.path == Path::new("-") => "stdin".into(),
            None if is_root => file.real.file_stem().unwrap_or_default().display().to_string(),
            None => relative.with_extension("").display().to_string(),
        };
        let prefix = match contents.shards.is_empty() {
            _ if is_alone || is_root => String::new(),
            true => format!("{stem}."),
            false => folder.unwrap_or_default(),
        };
        self.histories.extend(contents.history.map(|history| (prefix.clone(), history)));
        for mut entry in contents.entries {
            entry.prefix_with_path(if entry.follows_on() { &stem } else { &prefix });
            if let Some(listing) = &file.listing {
                listing.describe(&mut entry);
            }
            self.entries.push(entry);
        }
        self.metadata.extend(
            contents.metadata.into_iter().map(|(key, value)| (format!("{prefix}{key}"), value)),
        );
    }
}

/// Indexes go first, so that their shards are not listed twice.
fn read_each<'a>(
    found: &'a [FoundFile],
    options: &Options,
    search: &mut Search,
) -> Result<Vec<(&'a FoundFile, Contents)>, OpenError> {
    let is_index =
        |file: &&FoundFile| shards::is_index(&file.path) || monitor::is_index(&file.path);
    let mut taken = HashSet::new();
    let mut all = Vec::new();
    for file in found.iter().filter(is_index).chain(found.iter().filter(|file| !is_index(file))) {
        let path = &file.path;
        if taken.contains(&file.real) {
            continue;
        }
        let read = match shards::siblings(path) {
            _ if options.offset.is_none() && monitor::is_part(path) => monitor::read(path),
            _ if file.is_named => shards::read_model(path, options, Text::Read),
            Some(siblings) => Ok(shards::read_all(siblings)),
            None if file.listing.is_some() => {
                shards::read_model(path, &Options::default(), Text::Read)
            }
            None => shards::read_model(path, &Options::default(), Text::Left),
        };
        let is_expected = file.listing.is_some() || folder::has_tensor_extension(path);
        let contents = match read {
            Ok(contents) => contents,
            Err(fault) if file.is_named => {
                return Err(OpenError::new(path, fault));
            }
            Err(Fault::NoTensors(_)) if !is_expected => {
                search.other_files += 1;
                continue;
            }
            Err(Fault::Foreign(reason)) if !is_expected => {
                search.pass_over(path, reason);
                continue;
            }
            Err(fault) => {
                let mut entry = Entry::unreadable("", fault.into());
                entry.set_file(path);
                Contents { entries: vec![entry], ..Contents::default() }
            }
        };
        taken.extend(contents.shards.iter().map(|shard| resolved(shard)));
        all.push((file, contents));
    }
    let companions = all.iter().flat_map(|(_, contents)| &contents.companions);
    let companions: HashSet<_> = companions.map(|path| resolved(path)).collect();
    if !companions.is_empty() {
        search.passed_over.retain(|passed| !companions.contains(&resolved(&passed.path)));
    }
    Ok(all)
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.into())
}

fn common_folder(paths: &[&Path]) -> PathBuf {
    let folder = |path: &&Path| {
        if path.is_dir() { absolute(path) } else { absolute(path).with_file_name("") }
    };
    let folders: Vec<_> = paths.iter().map(folder).collect();
    let mut candidates = folders.first().into_iter().flat_map(|folder| folder.ancestors());
    candidates
        .find(|common| folders.iter().all(|folder| folder.starts_with(common)))
        .unwrap_or(Path::new(""))
        .into()
}
