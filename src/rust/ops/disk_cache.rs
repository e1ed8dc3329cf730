//! Compiled code on disk, for fused kernels and for all that R compiles. It is only ever a short
//! cut: whatever goes wrong with it, the kernel is compiled afresh.
//!
//! A file is a checksum of the rest, the length of the key, the key, and the value. It appears by a
//! rename, so other processes see all of it or none. As it holds its whole key, a name that collides
//! is only a miss.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 2000;

/// Another version of Rust may give other sums, which only makes it miss this one's entries.
fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn path_for(folder: &Path, key: &[u8]) -> PathBuf {
    folder.join(format!("{:016x}.kernel", checksum(key)))
}

fn with_length(key: &[u8]) -> Vec<u8> {
    [&(key.len() as u64).to_le_bytes(), key].concat()
}

pub fn read(folder: &Path, key: &[u8]) -> Option<Vec<u8>> {
    let path = path_for(folder, key);
    fs::metadata(&path)
        .ok()
        .filter(|file| file.is_file() && file.len() <= MOST_BYTES)?;
    let bytes = fs::read(&path).ok()?;
    let (sum, entry) = bytes.split_first_chunk()?;
    let value = entry.strip_prefix(&with_length(key)[..])?;
    (u64::from_le_bytes(*sum) == checksum(entry)).then(|| {
        _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        value.to_vec()
    })
}

pub fn write(folder: &Path, key: &[u8], value: &[u8]) {
    let path = path_for(folder, key);
    // Processes on several machines may share the folder, and have one number.
    let writer = checksum(format!("{} {:?}", std::process::id(), SystemTime::now()).as_bytes());
    let partial = path.with_extension(format!("kernel-{writer:x}"));
    let entry = [&with_length(key)[..], value].concat();
    let written = (DirBuilder::new().recursive(true).mode(0o700).create(folder))
        .and_then(|()| {
            fs::write(
                &partial,
                [&checksum(&entry).to_le_bytes(), &entry[..]].concat(),
            )
        })
        .and_then(|()| fs::rename(&partial, &path));
    _ = match written {
        Ok(()) => trim(folder, MOST_BYTES, MOST_FILES),
        Err(_) => fs::remove_file(&partial),
    };
}

fn is_entry_name(name: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.split_once(".kernel").is_some_and(|(sum, writer)| {
        sum.len() == 16
            && is_hex(sum)
            && (writer.is_empty() || writer.strip_prefix('-').is_some_and(is_hex))
    })
}

/// Removes the entries that were used longest ago, and nothing that cur did not write.
fn trim(folder: &Path, most_bytes: u64, most_files: usize) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_entry_name))
        .filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((Reverse(file.modified().ok()?), file.len(), entry.path()))
        })
        .collect();
    entries.sort();
    let mut total = 0;
    for (newer, (_, bytes, path)) in entries.iter().enumerate() {
        total += bytes;
        if total > most_bytes || newer >= most_files {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_goes_first_and_other_files_stay() {
        let folder = std::env::temp_dir().join(format!("cur-cache-test-{}", std::process::id()));
        let (keys, notes) = ([b"a", b"b", b"c"], folder.join("notes.txt"));
        for key in keys {
            write(&folder, key, &[7; 100]);
            let file = File::open(path_for(&folder, key)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        fs::write(&notes, "mine").unwrap();
        let left = || {
            keys.iter()
                .filter(|key| path_for(&folder, &key[..]).exists())
                .count()
        };
        assert_eq!(read(&folder, b"a"), Some(vec![7; 100]));
        trim(&folder, u64::MAX, 2).unwrap();
        assert_eq!(left(), 2);
        trim(&folder, 150, 9).unwrap();
        assert_eq!(left(), 1);
        assert!(read(&folder, b"a").is_some() && notes.exists());
        fs::remove_dir_all(folder).unwrap();
    }
}
