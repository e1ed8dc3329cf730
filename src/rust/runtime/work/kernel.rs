//! Users' kernels, and launches that are checked against their signatures.

use super::geometry::Request;
use super::label::Label;
use super::operand::{Operand, ShortList};
use super::parameter::Parameter;
use super::stream;
use super::view::to_device;
use crate::backend::{Code, Launch, Op, Params};
use crate::error::Result;
use crate::runtime::core::device::Device;
use crate::runtime::core::module::Module;
use crate::runtime::core::queue::Queue;
use std::cell::RefCell;
use std::rc::Rc;

/// A compiled kernel's signature, and its code on each device where it has been loaded.
pub struct Kernel {
    pub name: Rc<str>,
    pub parameters: Vec<Parameter>,
    modules: RefCell<Vec<Rc<Module>>>,
}

impl Kernel {
    pub fn new(name: &str, parameters: Vec<Parameter>) -> Rc<Self> {
        Rc::new(Self {
            name: name.into(),
            parameters,
            modules: RefCell::default(),
        })
    }

    pub fn load(&self, device: &Rc<Device>, bytes: &[u8], entry: &str) -> Result<Rc<Module>> {
        let module = Module::load(device, self.name.clone(), &Code::Image { bytes, entry })?;
        let mut modules = self.modules.borrow_mut();
        modules.retain(|other| other.device().ordinal != device.ordinal);
        modules.push(module.clone());
        Ok(module)
    }

    pub fn module_on(&self, device: &Rc<Device>) -> Option<Rc<Module>> {
        self.modules
            .borrow()
            .iter()
            .find(|module| Rc::ptr_eq(module.device(), device))
            .cloned()
    }

    /// `arguments` has one entry a parameter, with every buffer on the queue's device.
    pub fn launch(
        &self,
        module: Rc<Module>,
        queue: Queue,
        arguments: &[Operand],
        request: &Request,
    ) -> Result<()> {
        let geometry = request.resolve(module.function(), &queue.device().properties)?;
        let (mut params, mut buffers) = (Params::default(), ShortList::new());
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            let buffer = match argument {
                Operand::Host(source) if !parameter.pointer => {
                    parameter.pack(source, &mut params)?;
                    continue;
                }
                Operand::Host(source) => {
                    to_device(queue.device(), source, parameter.check_vector(source)?)?
                }
                Operand::Buffer(buffer) => {
                    parameter.check_buffer(buffer).map(|()| buffer.clone())?
                }
            };
            params.push(buffer.address()?);
            buffers.push(buffer);
        }
        let Some(geometry) = geometry else {
            return Ok(());
        };
        let launch = Launch {
            function: module.function().handle,
            grid: geometry.grid,
            block: geometry.block,
            shared: geometry.shared,
            params,
        };
        let buffers: ShortList<_> = buffers.iter().collect();
        // SAFETY: each argument suits its parameter, and the kernel is trusted with the rest.
        unsafe { stream::enqueue(queue, Op::Launch(launch), Label::Kernel(module), &buffers) }
    }
}
