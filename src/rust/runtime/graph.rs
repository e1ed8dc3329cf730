//! Graphs, and the instances of them that can be launched.

use super::capture::{self, Recording};
use super::device::{Device, Owned};
use super::profile;
use super::stream::{Label, Queue};
use crate::backend::{Op, Resource};
use crate::error::{Error, Result};
use std::rc::Rc;

/// A graph or an instance. An instance outlives its graph, so they share the recording.
pub struct Graph {
    owned: Owned,
    recording: Rc<Recording>,
}

impl Graph {
    pub fn new(device: &Rc<Device>, recording: Recording) -> Result<Rc<Self>> {
        check_buffers(&recording)?;
        let owned = device.create(Resource::Graph, |backend| {
            backend.create_graph(&recording.nodes)
        })?;
        Ok(Rc::new(Self {
            owned,
            recording: Rc::new(recording),
        }))
    }

    pub fn device(&self) -> &Rc<Device> {
        &self.owned.device
    }

    pub fn nodes(&self) -> usize {
        self.recording.nodes.len()
    }

    pub fn instantiate(&self) -> Result<Rc<Self>> {
        check_buffers(&self.recording)?;
        let instance = self
            .device()
            .call_with_room(|backend| backend.instantiate(self.owned.handle))?;
        let owned = Owned::adopt(self.device(), Resource::Instance, instance);
        Ok(Rc::new(Self {
            owned,
            recording: self.recording.clone(),
        }))
    }

    /// For an instance only.
    pub fn launch(&self, queue: Queue) -> Result<()> {
        capture::forbid_in(queue, "Launching a graph")?;
        check_buffers(&self.recording)?;
        let Recording { nodes, labels, .. } = &*self.recording;
        if profile::is_open() {
            // One node at a time, so that each can be timed.
            return nodes
                .iter()
                .zip(labels)
                .try_for_each(|(node, label)| queue.enqueue(node.op.clone(), label.clone(), &[]));
        }
        queue.enter()?;
        for label in labels {
            if let Label::Kernel(module) = label {
                queue.device.suspect(&module.name);
            }
        }
        queue.submit(Op::Replay(self.owned.handle))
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
