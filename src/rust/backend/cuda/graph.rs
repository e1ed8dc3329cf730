//! Turning recorded nodes into a driver graph.
//!
//! The driver's capture is open only inside this call, where no finalizer or R error can break it.

use super::api::out_value;
use super::context::{Current, Temporaries};
use crate::backend::{Handle, Launch, Node, Op, Resource};
use crate::error::{Error, Result};
use cudarc::driver::sys::CUDA_KERNEL_NODE_PARAMS;
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

pub unsafe fn create(
    current: &Current,
    nodes: &[Node],
    varying: &[usize],
) -> Result<(Handle, Vec<Handle>)> {
    unsafe {
        let mut temporaries = Temporaries::new(current);
        let origin = temporaries.stream()?;
        current
            .api
            .cuStreamBeginCapture_v2(origin as _, CU_STREAM_CAPTURE_MODE_RELAXED)?;
        let replayed = replay(current, &mut temporaries, origin, nodes, varying);
        let graph = out_value(|out| current.api.cuStreamEndCapture(origin as _, out));
        if let (Err(_), Ok(graph)) = (&replayed, &graph) {
            current.destroy(Resource::Graph(*graph as Handle));
        }
        let handles = replayed?;
        Ok((graph? as Handle, handles))
    }
}

/// A node goes on the stream of a node that it follows, if that is still the stream's last.
/// Otherwise it opens a branch. Events carry its other dependencies. Gives the varying nodes.
unsafe fn replay(
    current: &Current,
    temporaries: &mut Temporaries,
    origin: Handle,
    nodes: &[Node],
    varying: &[usize],
) -> Result<Vec<Handle>> {
    unsafe {
        let root = temporaries.event(false)?;
        current.submit(origin, &Op::Record(root))?;
        // Each branch's stream, under its last node.
        let mut branches: BTreeMap<usize, Handle> = BTreeMap::new();
        let mut handles = Vec::with_capacity(varying.len());
        let mut finished = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let stream = match node.after.iter().find_map(|last| branches.remove(last)) {
                Some(stream) => stream,
                None => {
                    let stream = temporaries.stream()?;
                    current.submit(stream, &Op::Await(root))?;
                    stream
                }
            };
            branches.insert(index, stream);
            for &earlier in &node.after {
                let (its_stream, event) = finished[earlier];
                if its_stream != stream {
                    current.submit(stream, &Op::Await(event))?;
                }
            }
            current.submit(stream, &node.op)?;
            if varying.get(handles.len()) == Some(&index) {
                handles.push(last_node(current, stream)?);
            }
            let event = temporaries.event(false)?;
            current.submit(stream, &Op::Record(event))?;
            finished.push((stream, event));
        }
        branches
            .keys()
            .try_for_each(|&last| current.submit(origin, &Op::Await(finished[last].1)))?;
        Ok(handles)
    }
}

/// The node that was just captured in `stream`: the only one that its next would follow.
unsafe fn last_node(current: &Current, stream: Handle) -> Result<Handle> {
    let (mut status, mut nodes, mut count) = (0u32, null(), 0);
    // SAFETY: each answer goes to memory of its size, and the driver's array of `count` nodes is
    // valid until the next call on the stream.
    unsafe {
        current.api.cuStreamGetCaptureInfo_v2(
            stream as _,
            (&raw mut status).cast(),
            null_mut(),
            null_mut(),
            &mut nodes,
            &mut count,
        )?;
        match count {
            1 => Ok(*nodes as Handle),
            _ => Err(Error::internal(format!(
                "a launch was captured as {count} nodes"
            ))),
        }
    }
}

/// The driver copies the arguments, and leaves launches that are already queued as they were.
pub unsafe fn set_launch(
    current: &Current,
    instance: Handle,
    node: Handle,
    launch: &Launch,
) -> Result<()> {
    let mut arguments = launch.params.pointers();
    let params = CUDA_KERNEL_NODE_PARAMS {
        func: launch.function as _,
        gridDimX: launch.grid[0],
        gridDimY: launch.grid[1],
        gridDimZ: launch.grid[2],
        blockDimX: launch.block[0],
        blockDimY: launch.block[1],
        blockDimZ: launch.block[2],
        sharedMemBytes: launch.shared,
        kernelParams: arguments.as_mut_ptr().cast(),
        extra: null_mut(),
    };
    unsafe {
        current
            .api
            .cuGraphExecKernelNodeSetParams(instance as _, node as _, &params)
    }
}
