//! Measuring the device memory that instances of a graph take.
//!
//! A driver may keep the memory of destroyed graphs for later ones. So any such spare memory is
//! filled first, and after clean-up all instances are made again, to show that theirs came back.

use crate::backend::{Block, process};
use crate::element::Type;
use crate::error::Result;
use crate::ops::cache;
use crate::ops::launch::{Argument, Call};
use crate::ops::plan::{Builtin, Grid, Role};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::memory;
use crate::runtime::work::graph::{Graph, Instance};
use crate::runtime::work::stream;
use crate::runtime::work::view::View;
use std::ffi::c_void;
use std::rc::Rc;

/// The most that is made to fill spare memory.
const MOST_FILLER_NODES: usize = 1 << 18;
const MOST_FILLERS: usize = 1 << 14;

/// Queues the graph's one kernel, which adds `amount` to each of the `int64` counts.
pub fn increment(counts: &Rc<Buffer>, amount: u64) -> Result<()> {
    let plan = cache::builtin(&counts.device, "increment", || Builtin {
        label: "increment",
        ptx: include_str!("../../kernels/increment.ptx"),
        twin: add_to_counts,
        roles: vec![
            Role::Table(Type::Int64),
            Role::Length,
            Role::Scalar(Type::Int64),
        ],
        grid: Grid::THREAD_EACH,
    })?;
    let arguments = [
        Argument::Part(View::whole(counts)?),
        Argument::Int64(amount),
    ];
    // SAFETY: the table has a count for each element.
    unsafe { Call::new(&plan, 0..counts.len, &arguments) }?
        .enqueue()
        .map(drop)
}

#[repr(C)]
struct Increment {
    counts: *mut u64,
    len: usize,
    amount: u64,
}

unsafe fn add_to_counts(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Increment>().read();
        for count in block.tile(p.len).map(|index| p.counts.add(index)) {
            *count = (*count).wrapping_add(p.amount);
        }
    }
}

pub struct Trial {
    graph: Rc<Graph>,
    fillers: Vec<Rc<Instance>>,
    instances: Vec<Rc<Instance>>,
    /// The device's free bytes once the fillers were made.
    free_at_start: usize,
}

pub struct Verdict {
    /// What the driver kept after clean-up.
    pub retained_bytes: f64,
    /// What the second round took beyond the first.
    pub leaked_bytes: f64,
    pub verified: bool,
}

impl Trial {
    pub fn begin(graph: Rc<Graph>) -> Result<Self> {
        let mut trial = Self {
            free_at_start: memory::physical_info(graph.device())?.free,
            graph,
            fillers: Vec::new(),
            instances: Vec::new(),
        };
        let most = MOST_FILLER_NODES
            .div_ceil(trial.graph.nodes().max(1))
            .min(MOST_FILLERS);
        while !trial.graph.device().is_cpu() && trial.fillers.len() < most {
            let filler = trial.instantiate()?;
            if trial.bytes_taken()? > 0.0 {
                break;
            }
            trial.fillers.push(filler);
        }
        Ok(trial)
    }

    fn instantiate(&self) -> Result<Rc<Instance>> {
        process::check_interrupt()?;
        self.graph.instantiate()
    }

    /// Negative if another process has freed some meanwhile.
    fn bytes_taken(&self) -> Result<f64> {
        let free = memory::physical_info(self.graph.device())?.free;
        Ok(self.free_at_start as f64 - free as f64)
    }

    /// Gives the bytes that `count` instances take.
    pub fn grow_to(&mut self, count: usize) -> Result<f64> {
        while self.instances.len() < count {
            self.instances.push(self.instantiate()?);
        }
        self.bytes_taken()
    }

    /// Verifies that each of `counts` is `expected`, and that the last of `count` instances adds
    /// `gain` to it. That is taken off again, as the call may be repeated. Then cleans up.
    pub fn finish(
        &mut self,
        count: usize,
        counts: &Rc<Buffer>,
        expected: u64,
        gain: u64,
    ) -> Result<Verdict> {
        let device = &self.graph.device().clone();
        self.grow_to(count)?;
        if let Some(last) = self.instances.last() {
            last.launch(stream::current(device), &[])?;
            increment(counts, gain.wrapping_neg())?;
        }
        let bytes = View::whole(counts)?.to_vec()?;
        let verified = bytes
            .as_chunks()
            .0
            .iter()
            .all(|&found| found == expected.to_ne_bytes());

        let first_round = self.bytes_taken()?;
        self.instances.clear();
        stream::synchronize_all(device)?;
        let retained_bytes = self.bytes_taken()?;
        let leaked_bytes = (self.grow_to(count)? - first_round).max(0.0);
        self.instances.clear();
        self.fillers.clear();
        Ok(Verdict {
            retained_bytes,
            leaked_bytes,
            verified,
        })
    }
}
