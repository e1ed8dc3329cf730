//! Loaded code, and launches that are checked against its signature.

use super::buffer::Buffer;
use super::copy::to_device;
use super::device::{Device, Owned};
use super::geometry::Request;
use super::map::{Few, Operand, enqueue_builtin};
use super::parameter::Parameter;
use super::stream::{Label, Queue};
use crate::backend::builtins::INCREMENT;
use crate::backend::{Builtin, Code, Function, Launch, Op, Params, Resource};
use crate::element::Type;
use crate::error::{Error, Result};
use std::cell::RefCell;
use std::rc::Rc;

/// One kernel, loaded on one device.
pub struct Module {
    pub name: Rc<str>,
    pub function: Function,
    owned: Owned,
}

impl Device {
    fn load(self: &Rc<Self>, name: Rc<str>, code: &Code) -> Result<Rc<Module>> {
        let function = self.call_with_room(|backend| backend.load(code))?;
        Ok(Rc::new(Module {
            name,
            function,
            owned: Owned::adopt(self, Resource::Module, function.module),
        }))
    }

    /// Loaded at first use, and kept until a reset.
    pub fn builtin(self: &Rc<Self>, builtin: &'static Builtin) -> Result<Rc<Module>> {
        if let Some(module) = self.builtins.borrow().get(builtin.name) {
            return Ok(module.clone());
        }
        let module = self.load(builtin.name.into(), &Code::Builtin(builtin))?;
        self.builtins
            .borrow_mut()
            .insert(builtin.name, module.clone());
        Ok(module)
    }
}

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
        let module = device.load(self.name.clone(), &Code::Image { bytes, entry })?;
        let mut modules = self.modules.borrow_mut();
        modules.retain(|other| other.owned.device.ordinal != device.ordinal);
        modules.push(module.clone());
        Ok(module)
    }

    pub fn module_on(&self, device: &Rc<Device>) -> Option<Rc<Module>> {
        self.modules
            .borrow()
            .iter()
            .find(|module| Rc::ptr_eq(&module.owned.device, device))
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
        let geometry = request.resolve(&module.function, &queue.device.properties)?;
        let (mut params, mut buffers) = (Params::default(), Few::new());
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            let buffer = match argument {
                Operand::Host(source) if !parameter.pointer => {
                    parameter.pack(source, &mut params)?;
                    continue;
                }
                Operand::Host(source) => {
                    to_device(queue.device, source, parameter.check_vector(source)?)?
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
            function: module.function.handle,
            grid: geometry.grid,
            block: geometry.block,
            shared: geometry.shared,
            params,
        };
        queue.enqueue(
            Op::Launch(launch),
            Label::Kernel(module),
            &buffers.iter().collect::<Few<_>>(),
        )
    }
}

/// Queues the built-in kernel that `bench_graph()` captures.
pub fn increment(counts: &Rc<Buffer>, times: usize) -> Result<()> {
    if counts.ty != Type::Int64 {
        return Err(Error::internal("the counts are not int64"));
    }
    enqueue_builtin(
        &counts.device,
        &INCREMENT,
        counts.len,
        &[counts.address()?, counts.len as u64, times as u64],
        &[counts],
    )
}
