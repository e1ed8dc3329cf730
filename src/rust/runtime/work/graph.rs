//! Graphs, and the instances of them that can be launched.

use super::capture::{self, Recording, Scope};
use super::draws::Draws;
use super::label::Label;
use super::{profile, stream};
use crate::backend::{Handle, Op, Resource};
use crate::error::{Error, Result};
use crate::runtime::core::device::Device;
use crate::runtime::core::memory;
use crate::runtime::core::owned::Owned;
use crate::runtime::core::queue::Queue;
use std::rc::Rc;

pub struct Graph {
    owned: Owned,
    recording: Recording,
    draws: Draws,
    /// The back end's handle for each node that takes a key.
    drawing_nodes: Vec<Handle>,
}

/// A graph that is ready to launch.
pub struct Instance {
    owned: Owned,
    pub graph: Rc<Graph>,
}

impl Graph {
    /// Ends the capture that was begun on `queue`.
    pub fn from_capture(queue: Queue, scope: Scope) -> Result<Rc<Self>> {
        let (device, recording) = (queue.device(), capture::end(queue, scope)?);
        check_buffers(&recording)?;
        let draws = recording.keys.locate(&recording.nodes)?;
        let varying: Vec<usize> = draws.nodes().collect();
        // SAFETY: the recording is of this device, and keeps alive all that its nodes use.
        let (owned, drawing_nodes) = unsafe {
            let (graph, nodes) =
                device.call(|backend| backend.create_graph(&recording.nodes, &varying))?;
            (Owned::adopt(device, Resource::Graph, graph), nodes)
        };
        Ok(Rc::new(Self {
            owned,
            recording,
            draws,
            drawing_nodes,
        }))
    }

    /// How many new keys each launch takes.
    pub fn keys(&self) -> usize {
        self.draws.keys
    }

    pub fn device(&self) -> &Rc<Device> {
        self.owned.device()
    }

    pub fn nodes(&self) -> usize {
        self.recording.nodes.len()
    }

    pub fn instantiate(self: &Rc<Self>) -> Result<Rc<Instance>> {
        check_buffers(&self.recording)?;
        let (device, graph) = (self.device(), self.owned.handle());
        // SAFETY: the graph is owned, and none of its buffers has been freed.
        let owned = unsafe {
            let instance = memory::call_with_room(device, |backend| backend.instantiate(graph))?;
            Owned::adopt(device, Resource::Instance, instance)
        };
        let graph = self.clone();
        Ok(Rc::new(Instance { owned, graph }))
    }
}

impl Instance {
    /// An error unless the graph can be launched in `queue`, which must be on its device.
    pub fn check(&self, queue: Queue) -> Result<()> {
        assert!(Rc::ptr_eq(queue.device(), self.graph.device()));
        capture::forbid_in(queue, "Launching a graph")?;
        check_buffers(&self.graph.recording)
    }

    /// There must be as many `keys` as the graph takes.
    pub fn launch(&self, queue: Queue, keys: &[u64]) -> Result<()> {
        self.check(queue)?;
        let Graph {
            recording,
            draws,
            drawing_nodes,
            ..
        } = &*self.graph;
        let Recording { nodes, labels, .. } = recording;
        assert_eq!(keys.len(), draws.keys);
        let redrawn = draws.with_keys(nodes, keys);
        // SAFETY, below: the recording keeps alive all that its nodes use, and none has been freed.
        // A new key changes no address.
        if profile::is_open() {
            // One node at a time, so that each can be timed.
            let mut redrawn = draws.nodes().zip(redrawn).peekable();
            for (index, (node, label)) in nodes.iter().zip(labels).enumerate() {
                let op = match redrawn.next_if(|&(node, _)| node == index) {
                    Some((_, launch)) => Op::Launch(launch),
                    None => node.op.clone(),
                };
                unsafe { stream::enqueue(queue, op, label.clone(), &[]) }?;
            }
            return Ok(());
        }
        for (&node, launch) in drawing_nodes.iter().zip(redrawn) {
            let instance = self.owned.handle();
            queue
                .device()
                .call(|backend| unsafe { backend.set_launch(instance, node, launch) })?;
        }
        queue.enter()?;
        for label in labels {
            if let Label::Kernel(module) = label {
                queue.device().note_launch(&module.name);
            }
        }
        unsafe { queue.submit(Op::Replay(self.owned.handle())) }
    }
}

fn check_buffers(recording: &Recording) -> Result<()> {
    if recording.buffers.values().any(|buffer| buffer.is_freed()) {
        return Err(Error::handle(
            "This graph uses a buffer that was freed by cudaFree(). Capture it again with live buffers.",
        ));
    }
    Ok(())
}
