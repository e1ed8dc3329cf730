//! Turning recorded nodes into a driver graph.
//!
//! The driver's capture is open only inside this call, where no finalizer or R error can break it.

use super::api::answer;
use super::context::{Current, Scratch};
use crate::backend::{Handle, Node, Op, Resource};
use crate::error::Result;
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;

pub fn create(current: &Current, nodes: &[Node]) -> Result<Handle> {
    let mut scratch = Scratch::new(current);
    let origin = scratch.stream()?;
    // SAFETY, both calls: the stream is alive and ours alone.
    unsafe {
        current
            .api
            .cuStreamBeginCapture_v2(origin as _, CU_STREAM_CAPTURE_MODE_RELAXED)
    }?;
    let replayed = replay(current, &mut scratch, origin, nodes);
    let graph = answer(|out| unsafe { current.api.cuStreamEndCapture(origin as _, out) });
    if let (Err(_), Ok(graph)) = (&replayed, &graph) {
        current.destroy(Resource::Graph(*graph as Handle));
    }
    replayed.and(graph).map(|graph| graph as Handle)
}

/// A node goes on the stream of a node that it follows, if that is still the stream's last.
/// Otherwise it opens a branch. Events carry its other dependencies.
fn replay(current: &Current, scratch: &mut Scratch, origin: Handle, nodes: &[Node]) -> Result<()> {
    let root = scratch.event(false)?;
    current.submit(origin, &Op::Record(root))?;
    let mut branches: Vec<(Handle, usize)> = Vec::new();
    let mut finished = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let stream = match branches
            .iter_mut()
            .find(|(_, last)| node.after.contains(last))
        {
            Some(branch) => {
                branch.1 = index;
                branch.0
            }
            None => {
                let stream = scratch.stream()?;
                current.submit(stream, &Op::Await(root))?;
                branches.push((stream, index));
                stream
            }
        };
        for &earlier in &node.after {
            let (its_stream, event) = finished[earlier];
            if its_stream != stream {
                current.submit(stream, &Op::Await(event))?;
            }
        }
        current.submit(stream, &node.op)?;
        let event = scratch.event(false)?;
        current.submit(stream, &Op::Record(event))?;
        finished.push((stream, event));
    }
    branches
        .iter()
        .try_for_each(|&(_, last)| current.submit(origin, &Op::Await(finished[last].1)))
}
