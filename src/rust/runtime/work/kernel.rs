//! Users' kernels, and launches that are checked against their signatures.

use super::geometry::{Geometry, Request};
use super::label::Label;
use super::operand::{Operand, ShortList};
use super::parameter::Parameter;
use super::stream;
use super::view::{View, to_device};
use crate::backend::{Address, Launch, Op, Params};
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::{Device, describe};
use crate::runtime::core::module::Module;
use crate::runtime::core::queue::Queue;
use std::cell::RefCell;
use std::rc::Rc;

/// A compiled kernel's signature, and its code on each device where it has been loaded.
pub struct Kernel {
    pub name: Rc<str>,
    pub parameters: Vec<Parameter>,
    loaded: RefCell<Vec<Rc<Loaded>>>,
}

/// A kernel on one device.
pub struct Loaded {
    pub module: Rc<Module>,
    pub mirrors: Vec<Mirror>,
}

/// A template's instance is compiled after its module has been loaded, and so has its own copy of
/// each variable that it uses. A launch brings that up to date first, and hands it back afterwards.
pub struct Mirror {
    pub own: Rc<Buffer>,
    pub shared: Rc<Buffer>,
    /// False for `__constant__` memory.
    pub may_change: bool,
}

impl Kernel {
    pub fn new(name: &str, parameters: Vec<Parameter>) -> Rc<Self> {
        Rc::new(Self {
            name: name.into(),
            parameters,
            loaded: RefCell::default(),
        })
    }

    pub fn keep(&self, loaded: Loaded) {
        let mut all = self.loaded.borrow_mut();
        all.retain(|other| other.module.device().ordinal != loaded.module.device().ordinal);
        all.push(Rc::new(loaded));
    }

    pub fn loaded_on(&self, device: &Rc<Device>) -> Option<Rc<Loaded>> {
        self.loaded
            .borrow()
            .iter()
            .find(|loaded| Rc::ptr_eq(loaded.module.device(), device))
            .cloned()
    }

    /// `arguments` has one entry a parameter, with every buffer on the queue's device. `None` is a
    /// null pointer.
    pub fn launch(
        &self,
        loaded: &Loaded,
        queue: Queue,
        arguments: &[Option<Operand>],
        request: &Request,
    ) -> Result<()> {
        let function = loaded.module.function();
        let geometry = request.resolve(function, &queue.device().properties)?;
        let (params, buffers) = self.pack(loaded, arguments)?;
        let Some(geometry) = geometry else {
            return Ok(());
        };
        if function.cooperative {
            check_resident(&loaded.module, &geometry)?;
        }
        let op = Op::Launch(Launch {
            function: function.handle,
            grid: geometry.grid,
            block: geometry.block,
            shared: geometry.shared,
            cooperative: function.cooperative,
            params,
        });
        let label = Label::Kernel(loaded.module.clone());
        let buffers: ShortList<_> = buffers.iter().collect();
        // SAFETY: each argument suits its parameter, and the kernel is trusted with the rest.
        loaded.with_variables(queue, || unsafe {
            stream::enqueue_after(Queue::enter_for_launch, queue, op, label, &buffers)
        })
    }

    /// The arguments as the kernel takes them, and the buffers that they point to.
    fn pack(
        &self,
        loaded: &Loaded,
        arguments: &[Option<Operand>],
    ) -> Result<(Params, ShortList<Rc<Buffer>>)> {
        let device = loaded.module.device();
        let (mut params, mut buffers) = (Params::default(), ShortList::new());
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            let buffer = match argument {
                None => {
                    params.push(0);
                    continue;
                }
                Some(Operand::Host(source)) if !parameter.pointer => {
                    parameter.pack(source, &mut params)?;
                    continue;
                }
                Some(Operand::Host(source)) => {
                    to_device(device, source, parameter.check_vector(source)?)?
                }
                Some(Operand::Buffer(buffer)) => {
                    parameter.check_buffer(buffer).map(|()| buffer.clone())?
                }
            };
            params.push(loaded.address_for(&buffer)?);
            buffers.push(buffer);
        }
        Ok((params, buffers))
    }
}

impl Loaded {
    /// An argument that points into a variable must point into the copy that will be handed back.
    fn address_for(&self, buffer: &Buffer) -> Result<Address> {
        let address = buffer.address()?;
        for mirror in self.mirrors.iter().filter(|mirror| mirror.may_change) {
            let offset = address.wrapping_sub(mirror.shared.address()?);
            if offset < mirror.shared.bytes() as Address {
                return Ok(mirror.own.address()? + offset);
            }
        }
        Ok(address)
    }

    fn with_variables(&self, queue: Queue, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let copy = |to, from| View::whole(to)?.copy_from(&View::whole(from)?, queue);
        let changing = || self.mirrors.iter().filter(|mirror| mirror.may_change);
        // A change that another stream made in the meantime would be overwritten.
        let stand_alone = || {
            changing()
                .next()
                .map_or(Ok(()), |_| queue.device().join_streams().map(drop))
        };
        stand_alone()?;
        self.mirrors
            .iter()
            .try_for_each(|mirror| copy(&mirror.own, &mirror.shared))?;
        launch()?;
        changing().try_for_each(|mirror| copy(&mirror.shared, &mirror.own))?;
        stand_alone()
    }
}

/// Blocks that wait for each other would wait for ever if some had to wait their turn to start.
fn check_resident(module: &Module, geometry: &Geometry) -> Result<()> {
    let size = |extent: [u32; 3]| extent.iter().map(|&n| n as usize).product::<usize>();
    let (device, blocks, threads) = (module.device(), size(geometry.grid), size(geometry.block));
    let most = module.occupancy(threads, geometry.shared as usize)?
        * device.properties.multiprocessors as usize;
    if blocks > most {
        return Err(Error::argument(format!(
            "`{}` synchronises its whole grid, so all {blocks} blocks must be resident at once, but \
             {} holds only {most} blocks of {threads} threads. Launch no more than that, and loop \
             inside the kernel.",
            module.name,
            describe(device.ordinal)
        )));
    }
    Ok(())
}
