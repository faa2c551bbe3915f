//! Flat arrays that are written to a file as they are and used straight from a copy of it in memory, with nothing to parse.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;

/// Every array starts at a multiple of this, which suits all element types.
const ALIGNMENT: usize = 8;

/// A larger file is read by several threads, in pieces of this size.
const PIECE_BYTES: usize = 4 << 20;

pub enum Array<T> {
    Owned(Vec<T>),
    /// A part of what [`load`] gave.
    Loaded(Arc<Mmap>, Range<usize>),
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Owned(items) => items,
            Self::Loaded(file, bytes) => bytemuck::cast_slice(&file[bytes.clone()]),
        }
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self::Owned(items)
    }
}

/// A list of lists, in two arrays.
pub struct Lists<T> {
    /// One more than there are lists.
    pub starts: Array<u64>,
    pub items: Array<T>,
}

impl<T: Pod> Lists<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        let starts = &*self.starts;
        &self.items[starts[list] as usize..starts[list + 1] as usize]
    }
}

impl Lists<u8> {
    pub fn text(&self, list: usize) -> &str {
        str::from_utf8(self.get(list)).unwrap_or_default()
    }

    /// Where the text is, if the lists are sorted.
    pub fn position(&self, text: &str) -> Option<usize> {
        let at = partition_point(&(0..self.len()), |list| self.get(list) < text.as_bytes());
        (at < self.len() && self.get(at) == text.as_bytes()).then_some(at)
    }
}

/// The first place in the range that is not before what is sought.
pub fn partition_point(range: &Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let Range { mut start, mut end } = *range;
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}

impl<T: Pod, L: AsRef<[T]>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend_from_slice(list.as_ref());
            starts.push(items.len() as u64);
        }
        Self { starts: starts.into(), items: items.into() }
    }
}

pub trait Stored: Sized {
    fn arrays<'a>(&'a self, all: &mut Vec<&'a [u8]>);
    fn read(reader: &mut ArrayReader) -> Option<Self>;
}

/// Implements [`Stored`] for a struct whose fields all do.
macro_rules! stored {
    ($name:ident $(<$item:ident>)? { $($field:ident),+ }) => {
        impl$(<$item: bytemuck::Pod>)? $crate::search::store::Stored for $name$(<$item>)? {
            fn arrays<'a>(&'a self, all: &mut Vec<&'a [u8]>) {
                $($crate::search::store::Stored::arrays(&self.$field, all);)+
            }

            fn read(reader: &mut $crate::search::store::ArrayReader) -> Option<Self> {
                Some(Self { $($field: $crate::search::store::Stored::read(reader)?),+ })
            }
        }
    };
}
pub(crate) use stored;

stored!(Lists<T> { starts, items });

impl<T: Pod> Stored for Array<T> {
    fn arrays<'a>(&'a self, all: &mut Vec<&'a [u8]>) {
        all.push(bytemuck::cast_slice(self));
    }

    fn read(reader: &mut ArrayReader) -> Option<Self> {
        let bytes = reader.next()?;
        bytemuck::try_cast_slice::<u8, T>(reader.file.get(bytes.clone())?).ok()?;
        Some(Self::Loaded(Arc::clone(&reader.file), bytes))
    }
}

impl Stored for f32 {
    fn arrays<'a>(&'a self, all: &mut Vec<&'a [u8]>) {
        all.push(bytemuck::bytes_of(self));
    }

    fn read(reader: &mut ArrayReader) -> Option<Self> {
        Array::read(reader)?.first().copied()
    }
}

static ENDS_SOON: AtomicBool = AtomicBool::new(false);

/// Says that the process ends after one message, so that it need not have its own copy of an index or of a model's words.
pub fn expect_one_message() {
    ENDS_SOON.store(true, Ordering::Relaxed);
}

pub(super) fn ends_soon() -> bool {
    ENDS_SOON.load(Ordering::Relaxed)
}

pub struct ArrayReader {
    file: Arc<Mmap>,
    at: usize,
}

impl ArrayReader {
    fn next(&mut self) -> Option<Range<usize>> {
        let length = u64::from_le_bytes(*self.file.get(self.at..)?.first_chunk()?);
        let start = self.at + size_of::<u64>();
        let end = start.checked_add(length.try_into().ok()?)?;
        self.at = end.checked_next_multiple_of(ALIGNMENT)?;
        Some(start..end)
    }
}

/// Each array after its length, and then a checksum of it all.
pub fn write(value: &impl Stored, file: &mut impl Write) -> io::Result<()> {
    let mut arrays = Vec::new();
    value.arrays(&mut arrays);
    let mut checksum = crc32fast::Hasher::new();
    for array in arrays {
        let padding = &[0; ALIGNMENT][..array.len().next_multiple_of(ALIGNMENT) - array.len()];
        for bytes in [&(array.len() as u64).to_le_bytes(), array, padding] {
            checksum.update(bytes);
            file.write_all(bytes)?;
        }
    }
    file.write_all(&checksum.finalize().to_le_bytes())
}

/// `None` if the file is missing or damaged.
pub fn read<T: Stored>(path: &Path) -> Option<T> {
    let file = load(path).ok()?;
    let (content, checksum) = file.split_last_chunk()?;
    if crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
        return None;
    }
    T::read(&mut ArrayReader { file: Arc::new(file), at: 0 })
}

/// A private copy of a file, aligned for any array. Mapping the file itself would save the copying, but then whoever
/// truncated it would kill this process, and whoever overwrote it would change data that has been checked.
fn load(path: &Path) -> io::Result<Mmap> {
    if ends_soon() {
        // SAFETY: skillbook replaces a cache file only by renaming. Another program would have to write into it in the
        // few milliseconds that this process has left, and copying would be a third of those.
        return unsafe { Mmap::map(&File::open(path)?) };
    }
    load_except(path, 0..0)
}

/// A private copy of a file, in which the bytes in `unneeded` may be left as zeros, which take no memory.
pub fn load_except(path: &Path, unneeded: Range<usize>) -> io::Result<Mmap> {
    let mut file = File::open(path)?;
    let mut memory = MmapMut::map_anon(file.metadata()?.len().try_into().map_err(io::Error::other)?)?;
    // With small pages, the faults cost more than the copying.
    #[cfg(target_os = "linux")]
    memory.advise(memmap2::Advice::HugePage).ok();
    if memory.len() <= PIECE_BYTES {
        file.read_exact(&mut memory)?;
    } else {
        memory.par_chunks_mut(PIECE_BYTES).enumerate().try_for_each(|(number, piece)| {
            let start = number * PIECE_BYTES;
            if unneeded.start <= start && start + piece.len() <= unneeded.end {
                return Ok(());
            }
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(start as u64))?;
            file.read_exact(piece)
        })?;
    }
    memory.make_read_only()
}
