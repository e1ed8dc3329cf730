//! Graphs, and the instances of them that can be launched.

use super::capture::{self, Recording, Scope};
use super::label::Label;
use super::{profile, stream};
use crate::backend::{Op, Resource};
use crate::error::{Error, Result};
use crate::runtime::core::device::Device;
use crate::runtime::core::memory;
use crate::runtime::core::owned::Owned;
use crate::runtime::core::queue::Queue;
use std::rc::Rc;

pub struct Graph {
    owned: Owned,
    recording: Recording,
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
        // SAFETY: the recording is of this device, and keeps alive all that its nodes use.
        let owned = unsafe {
            let graph = device.call(|backend| backend.create_graph(&recording.nodes))?;
            Owned::adopt(device, Resource::Graph, graph)
        };
        Ok(Rc::new(Self { owned, recording }))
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
    /// `queue` must be on the graph's device.
    pub fn launch(&self, queue: Queue) -> Result<()> {
        assert!(Rc::ptr_eq(queue.device(), self.graph.device()));
        capture::forbid_in(queue, "Launching a graph")?;
        check_buffers(&self.graph.recording)?;
        let Recording { nodes, labels, .. } = &self.graph.recording;
        // SAFETY, both: the recording keeps alive all that its nodes use, and none has been freed.
        if profile::is_open() {
            // One node at a time, so that each can be timed.
            return nodes
                .iter()
                .zip(labels)
                .try_for_each(|(node, label)| unsafe {
                    stream::enqueue(queue, node.op.clone(), label.clone(), &[])
                });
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
