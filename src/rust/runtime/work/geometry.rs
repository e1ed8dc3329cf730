//! Choosing and checking a launch's grid and block.

use crate::backend::{Function, Properties};
use crate::error::{Error, Result};

pub type Extent = [usize; 3];

/// `.n`, `.grid`, `.block` and `.shared`.
pub struct Request {
    pub n: Option<Extent>,
    pub grid: Option<Extent>,
    pub block: Option<Extent>,
    pub shared: usize,
}

pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
}

/// Up to `threads` threads, in powers of two: a warp along x for coalescing, then along the other
/// dimensions as far as they reach, and the rest along x again.
fn shape_block(n: Extent, threads: usize, limits: &Properties) -> Extent {
    let threads = 1 << threads.ilog2();
    let fit = |extent: usize, most: usize| extent.next_power_of_two().min(most);
    let x = fit(n[0], threads.min(32));
    let y = fit(n[1], threads / x);
    let z = fit(n[2], (threads / (x * y)).min(limits.max_block[2] as usize));
    [threads / (y * z), y, z]
}

fn check_extent(name: &str, extent: Extent, most: [u32; 3], remedy: &str) -> Result<[u32; 3]> {
    match (0..3).find(|&axis| !(1..=most[axis] as usize).contains(&extent[axis])) {
        None => Ok(extent.map(|size| size as u32)),
        Some(axis) => Err(Error::argument(format!(
            "{name} is {} along {}, where it must be from 1 to {}. {remedy}",
            extent[axis],
            ["x", "y", "z"][axis],
            most[axis]
        ))),
    }
}

impl Request {
    /// `None` when there is nothing to launch.
    pub fn resolve(&self, function: &Function, limits: &Properties) -> Result<Option<Geometry>> {
        let block = match (self.n, self.grid, self.block) {
            (Some(_), None, Some(block)) | (None, Some(_), Some(block)) => block,
            (Some(n), None, None) => shape_block(n, function.best_threads as usize, limits),
            (None, Some(_), None) => {
                return Err(Error::argument(
                    "`.grid` needs `.block`. Give both, or only `.n`, the number of threads.",
                ));
            }
            _ => {
                return Err(Error::argument(
                    "The launch needs one size. Give `.n`, the number of threads, or else `.grid` and `.block`.",
                ));
            }
        };
        let checked_block =
            check_extent("`.block`", block, limits.max_block, "Use another block.")?;
        let (threads, most) = (
            block.iter().product::<usize>(),
            function.max_threads.min(limits.max_threads),
        );
        if threads > most as usize {
            return Err(Error::argument(format!(
                "`.block` has {threads} threads, and this kernel allows {most}. Use a smaller block."
            )));
        }
        let room = function.shared_room(limits);
        if self.shared > room as usize {
            return Err(Error::argument(format!(
                "`.shared` is {} bytes, and this kernel has room for {room}. Ask for less.",
                self.shared
            )));
        }
        let grid = match (self.n, self.grid) {
            (Some(n), _) if n.contains(&0) => return Ok(None),
            (Some(n), _) => {
                let grid = std::array::from_fn(|axis| n[axis].div_ceil(block[axis]));
                check_extent(
                    "The grid for `.n`",
                    grid,
                    limits.max_grid,
                    "Launch fewer threads, and loop inside the kernel.",
                )?
            }
            (None, grid) => check_extent(
                "`.grid`",
                grid.unwrap_or_default(),
                limits.max_grid,
                "Use another grid.",
            )?,
        };
        Ok(Some(Geometry {
            grid,
            block: checked_block,
            shared: self.shared as u32,
        }))
    }
}
