//! Turning recorded nodes into a driver graph.
//!
//! The driver's capture is open only inside this call, where no finalizer or R error can break it.

use super::api::out_value;
use super::context::{Current, Temporaries};
use crate::backend::{Handle, Node, Op, Resource};
use crate::error::Result;
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;

pub unsafe fn create(current: &Current, nodes: &[Node]) -> Result<Handle> {
    unsafe {
        let mut temporaries = Temporaries::new(current);
        let origin = temporaries.stream()?;
        current
            .api
            .cuStreamBeginCapture_v2(origin as _, CU_STREAM_CAPTURE_MODE_RELAXED)?;
        let replayed = replay(current, &mut temporaries, origin, nodes);
        let graph = out_value(|out| current.api.cuStreamEndCapture(origin as _, out));
        if let (Err(_), Ok(graph)) = (&replayed, &graph) {
            current.destroy(Resource::Graph(*graph as Handle));
        }
        replayed.and(graph).map(|graph| graph as Handle)
    }
}

/// A node goes on the stream of a node that it follows, if that is still the stream's last.
/// Otherwise it opens a branch. Events carry its other dependencies.
unsafe fn replay(
    current: &Current,
    temporaries: &mut Temporaries,
    origin: Handle,
    nodes: &[Node],
) -> Result<()> {
    unsafe {
        let root = temporaries.event(false)?;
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
                    let stream = temporaries.stream()?;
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
            let event = temporaries.event(false)?;
            current.submit(stream, &Op::Record(event))?;
            finished.push((stream, event));
        }
        branches
            .iter()
            .try_for_each(|&(_, last)| current.submit(origin, &Op::Await(finished[last].1)))
    }
}
