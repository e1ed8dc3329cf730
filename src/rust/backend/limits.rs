//! How much of the host's memory this process may take: `ulimit`, and its control groups.
//!
//! Past the first, an allocation fails, and a small one that fails in Rust or in the C library
//! aborts. Past the second, the process is killed. So cur stops short of both.

use crate::lock::Locked;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Left for R, and for whatever allocates without asking.
const RESERVE: usize = 32 << 20;

/// Asking takes tens of microseconds, so this much may be allocated between two askings.
const UNCHECKED_BYTES: usize = 2 << 20;

/// What is left of `UNCHECKED_BYTES`.
static CREDIT: Locked<Cell<usize>> = Locked::new();
/// The size of each block that is promised, by its address.
static PROMISED: Locked<RefCell<HashMap<usize, usize>>> = Locked::new();

pub fn page_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn physical_size() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * page_size() }
}

/// Physical memory, or the least limit among this process's control groups.
pub fn memory_size() -> usize {
    let limits = groups().iter().map(|group| group.limit);
    limits.fold(physical_size(), usize::min)
}

/// What this process has mapped, in bytes.
struct Mapped {
    all: usize,
    resident: usize,
    data: usize,
}

fn mapped() -> Mapped {
    let text = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let field = |index| text.split(' ').nth(index)?.parse::<usize>().ok();
    let bytes = |index| field(index).unwrap_or(0) * page_size();
    Mapped {
        all: bytes(0),
        resident: bytes(1),
        data: bytes(5),
    }
}

pub fn resident() -> usize {
    mapped().resident
}

/// The limits of `ulimit -v` and `ulimit -d`.
fn address_limits() -> [usize; 2] {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: 0,
        };
        // SAFETY: the answer goes to a live struct.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize
    })
}

/// `usize::MAX` if there is none.
pub fn address_limit() -> usize {
    let [all, data] = address_limits();
    all.min(data)
}

/// How much more may be mapped, if there is a limit.
fn address_room() -> Option<usize> {
    let [all, data] = address_limits();
    (all.min(data) != usize::MAX).then(|| {
        let mapped = mapped();
        all.saturating_sub(mapped.all)
            .min(data.saturating_sub(mapped.data))
    })
}

/// Call it before starting threads: gives the address space that their stacks may take together.
pub fn prepare_for_threads() -> usize {
    let Some(room) = address_room() else {
        return usize::MAX;
    };
    // glibc would reserve 64 MiB for each new thread to allocate from.
    #[cfg(target_env = "gnu")]
    // SAFETY: mallopt has no preconditions.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
    room / 2
}

/// A control group whose limit is below the machine's memory.
struct Group {
    folder: PathBuf,
    files: &'static Files,
    limit: usize,
}

/// What one version of control groups calls things.
struct Files {
    root: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The rows of `memory.stat` for cached files, which the kernel drops before it kills.
    cache: [&'static str; 2],
}

const VERSION_1: Files = Files {
    root: "/sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cache: ["total_active_file", "total_inactive_file"],
};

const VERSION_2: Files = Files {
    root: "/sys/fs/cgroup",
    limit: "memory.max",
    usage: "memory.current",
    cache: ["active_file", "inactive_file"],
};

fn read_number(file: &Path) -> Option<usize> {
    std::fs::read_to_string(file).ok()?.trim().parse().ok()
}

impl Group {
    fn open(folder: PathBuf, files: &'static Files) -> Option<Self> {
        let limit = read_number(&folder.join(files.limit))?;
        (limit < physical_size()).then_some(Self {
            folder,
            files,
            limit,
        })
    }

    fn room(&self) -> usize {
        let stat = std::fs::read_to_string(self.folder.join("memory.stat")).unwrap_or_default();
        let rows = stat.lines().filter_map(|line| line.split_once(' '));
        let cached: usize = rows
            .filter(|(name, _)| self.files.cache.contains(name))
            .filter_map(|(_, bytes)| bytes.parse::<usize>().ok())
            .sum();
        let usage = read_number(&self.folder.join(self.files.usage)).unwrap_or_else(resident);
        self.limit.saturating_sub(usage.saturating_sub(cached))
    }
}

fn groups() -> &'static [Group] {
    static GROUPS: OnceLock<Vec<Group>> = OnceLock::new();
    GROUPS.get_or_init(|| {
        let list = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let mut groups = Vec::new();
        for line in list.lines() {
            let (files, path) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
                [_, "", path] => (&VERSION_2, path),
                [_, "memory", path] => (&VERSION_1, path),
                _ => continue,
            };
            groups.extend(Path::new(path).ancestors().filter_map(|group| {
                Group::open(format!("{}{}", files.root, group.display()).into(), files)
            }));
        }
        groups
    })
}

/// Counts a block in full from now on. A control group counts only the pages that were touched.
pub fn promise(start: usize, bytes: usize) {
    PROMISED.borrow_mut().insert(start, bytes);
}

pub fn withdraw_promise(start: usize) {
    PROMISED.borrow_mut().remove(&start);
}

fn untouched(start: usize, bytes: usize) -> usize {
    let (page, mut states) = (page_size(), [0u8; 4096]);
    let (pages, most) = (start.div_ceil(page)..(start + bytes) / page, states.len());
    let absent = pages.clone().step_by(most).map(|first| {
        let states = &mut states[..most.min(pages.end - first)];
        states.fill(0);
        // SAFETY: the kernel checks the range, and writes one byte for each of its pages.
        unsafe {
            libc::mincore(
                (first * page) as _,
                states.len() * page,
                states.as_mut_ptr(),
            )
        };
        states.iter().filter(|&&state| state & 1 == 0).count()
    });
    absent.sum::<usize>() * page
}

/// Gives the system the pages that malloc holds free.
pub fn trim_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: malloc_trim has no preconditions.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Address space that malloc holds free. It counts as mapped, yet can be allocated.
fn free_in_heap() -> usize {
    // SAFETY: mallinfo has no preconditions. Past 4 GiB it wraps, which errs on the safe side.
    #[cfg(target_env = "gnu")]
    return unsafe { libc::mallinfo() }.fordblks as u32 as usize;
    #[cfg(not(target_env = "gnu"))]
    0
}

/// The room if each promised block has yet to take `outstanding(start, bytes)`, and `reusable`
/// bytes of what is mapped are free.
fn room_given(outstanding: fn(usize, usize) -> usize, reusable: fn() -> usize) -> usize {
    let promised = || -> usize {
        PROMISED
            .borrow()
            .iter()
            .map(|(&start, &bytes)| outstanding(start, bytes))
            .sum()
    };
    let in_groups = groups().iter().map(Group::room).min();
    let rooms = [
        in_groups.map(|room| room.saturating_sub(promised())),
        address_room().map(|room| room + reusable()),
    ];
    let least = rooms.into_iter().flatten().min();
    least.map_or(usize::MAX, |room| room.saturating_sub(RESERVE))
}

/// How much more may be allocated. `usize::MAX` if nothing limits this process.
pub fn room() -> usize {
    room_given(untouched, free_in_heap)
}

/// Whether `bytes` more may be allocated, which the caller is then taken to do.
pub fn admits(bytes: usize) -> bool {
    // Even a tiny block may take a page or two.
    let cost = bytes.saturating_add(8 << 10);
    if let Some(left) = CREDIT.get().checked_sub(cost) {
        CREDIT.set(left);
        return true;
    }
    // From the quickest estimate, which is never too hopeful, to the slowest.
    let fits = room_given(|_, bytes| bytes, || 0) >= bytes || room() >= bytes || {
        trim_heap();
        room() >= bytes
    };
    CREDIT.set(if fits { UNCHECKED_BYTES } else { 0 });
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_files_leave_room_in_a_group() {
        let folder = std::env::temp_dir().join(format!("cur-group-{}", std::process::id()));
        std::fs::create_dir_all(&folder).unwrap();
        let write = |name, text: &str| std::fs::write(folder.join(name), text).unwrap();
        for files in [&VERSION_1, &VERSION_2] {
            let [active, inactive] = files.cache;
            write(files.limit, "1000\n");
            write(files.usage, "900\n");
            write(
                "memory.stat",
                &format!("anon 600\n{active} 100\n{inactive} 200\n"),
            );
            assert_eq!(Group::open(folder.clone(), files).unwrap().room(), 400);
            for unlimited in ["max\n", "9223372036854771712\n"] {
                write(files.limit, unlimited);
                assert!(Group::open(folder.clone(), files).is_none());
            }
        }
        std::fs::remove_dir_all(folder).unwrap();
    }

    #[test]
    fn only_untouched_pages_are_outstanding() {
        const MIB: usize = 1 << 20;
        let mut block = Vec::<u8>::with_capacity(128 * MIB);
        block.resize(64 * MIB, 1);
        let left = untouched(std::hint::black_box(&block).as_ptr() as usize, 128 * MIB);
        assert!((60 * MIB..=64 * MIB).contains(&left), "{left}");
    }
}
