//! The one launcher. It checks a call's arguments against their roles, brings them to the device
//! in the kernel's types, makes the outputs, and launches.

use super::convert;
use super::plan::{GPU_THREADS, Grid, Plan, Role};
use crate::backend::host::Sink;
use crate::backend::{Address, Chunk, Handle, Launch, Op, Params, Pipeline};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::label::Label;
use crate::runtime::work::operand::{Operand, ShortList};
use crate::runtime::work::view::{View, to_device};
use crate::runtime::work::{pipeline, profile, stream};
use std::ops::Range;
use std::rc::Rc;

/// What a caller gives for a parameter. There is none for the length, the start or an output.
#[derive(Clone)]
pub enum Argument<'a> {
    /// It is converted to the role's type, without a check.
    Values(Operand<'a>),
    Double(f64),
    Int64(u64),
    /// A table or scratch memory that is part of a buffer.
    Part(View<'a>),
    /// Scratch memory that the device itself keeps, such as its result slot.
    Kept(Address),
    /// A null pointer.
    Absent,
}

impl Argument<'_> {
    pub fn buffer(buffer: &Rc<Buffer>) -> Self {
        Self::Values(Operand::Buffer(buffer.clone()))
    }

    /// What a kernel gets for one that needs no upload or conversion.
    pub fn word(&self) -> Result<u64> {
        match self {
            Self::Values(Operand::Buffer(buffer)) => buffer.address(),
            Self::Values(Operand::Host(_)) => Err(misfit(Role::Scratch)),
            Self::Part(view) => view.address(),
            &Self::Double(value) => Ok(value.to_bits()),
            &Self::Int64(word) | &Self::Kept(word) => Ok(word),
            Self::Absent => Ok(0),
        }
    }
}

/// One 8-byte field of the kernel's parameters. All but the first differ from chunk to chunk.
#[derive(Clone, Copy)]
enum Field {
    Fixed(u64),
    Length,
    Start,
    Column(usize),
    Output(usize),
}

/// Turns a chunk into a launch. Unlike a plan, threads can share it.
struct Template {
    function: Handle,
    grid: Grid,
    on_cpu: bool,
    takes_struct: bool,
    fields: ShortList<Field>,
}

impl Template {
    fn launch(&self, chunk: &Chunk) -> Launch {
        let mut params = Params::default();
        for field in &self.fields {
            params.push(match *field {
                Field::Fixed(word) => word,
                Field::Length => chunk.len as u64,
                Field::Start => chunk.start as u64,
                Field::Column(index) => chunk.inputs[index],
                Field::Output(index) => chunk.outputs.get(index).copied().unwrap_or(0),
            });
        }
        if self.takes_struct {
            params.join_into_struct();
        }
        let blocks = self.grid.blocks(chunk.len, self.on_cpu);
        Launch {
            function: self.function,
            grid: [
                blocks.try_into().expect("a length that fits a device"),
                1,
                1,
            ],
            block: [if self.on_cpu { 1 } else { GPU_THREADS as u32 }, 1, 1],
            shared: 0,
            cooperative: false,
            params,
        }
    }
}

/// A plan with its arguments.
pub struct Call<'a> {
    plan: &'a Plan,
    elements: Range<usize>,
    template: Template,
    /// The arguments with a value for each element, and the types that the kernel reads.
    columns: ShortList<(&'a Operand<'a>, Type)>,
    /// The other buffers that the kernel is given.
    others: ShortList<Rc<Buffer>>,
    /// The kernel gets null for any outputs beyond these.
    outputs: ShortList<Type>,
    /// How many values each output has for an element.
    heights: ShortList<usize>,
}

impl<'a> Call<'a> {
    /// A call over `elements`. An argument with a value for each holds only those.
    ///
    /// # Safety
    /// The kernel stays within each table and scratch memory, and allows each null pointer.
    pub unsafe fn new(
        plan: &'a Plan,
        elements: Range<usize>,
        arguments: &'a [Argument<'a>],
    ) -> Result<Self> {
        let mut call = Self {
            plan,
            elements,
            template: Template {
                function: plan.module.function().handle,
                grid: plan.grid,
                on_cpu: plan.device().is_cpu(),
                takes_struct: plan.takes_struct,
                fields: ShortList::new(),
            },
            columns: ShortList::new(),
            others: ShortList::new(),
            outputs: ShortList::new(),
            heights: ShortList::new(),
        };
        let mut arguments = arguments.iter();
        for &role in &plan.roles {
            let field = match role {
                Role::Length => Field::Length,
                Role::Start => Field::Start,
                Role::Output(ty) => call.add_output(ty, 1),
                Role::Columns(ty, height) => call.add_output(ty, height),
                _ => call.bind(role, arguments.next().ok_or_else(|| misfit(role))?)?,
            };
            call.template.fields.push(field);
        }
        Ok(call)
    }

    fn add_output(&mut self, ty: Type, height: usize) -> Field {
        self.outputs.push(ty);
        self.heights.push(height);
        Field::Output(self.outputs.len() - 1)
    }

    /// Gives the role's last field, having added any that come before it.
    fn bind(&mut self, role: Role, argument: &'a Argument<'a>) -> Result<Field> {
        use Argument::{Absent, Double, Int64, Kept, Part, Values};
        let device = self.plan.device();
        Ok(match (role, argument) {
            (Role::Scalar(Type::Double), Double(value)) => Field::Fixed(value.to_bits()),
            (Role::Scalar(Type::Int64), Int64(value)) => Field::Fixed(*value),
            (Role::Scalar(Type::Double), Values(Operand::Host(source))) if source.len == 1 => {
                Field::Fixed(source.get(0).to_bits())
            }
            (Role::PerElement(ty), Values(values)) if values.len() == self.elements.len() => {
                self.columns.push((values, ty));
                Field::Column(self.columns.len() - 1)
            }
            (Role::PerElementOrScalar(ty), Values(values)) => {
                let (array, step, scalar) = match (values, values.len()) {
                    (Operand::Host(source), 1) => (Field::Fixed(0), 0, source.get(0)),
                    (_, 1) => (self.bind(Role::Table(ty), argument)?, 0, 0.0),
                    _ => (self.bind(Role::PerElement(ty), argument)?, 1, 0.0),
                };
                self.template.fields.extend([array, Field::Fixed(step)]);
                Field::Fixed(scalar.to_bits())
            }
            (Role::Table(ty), Values(values)) => {
                self.point_to(&View::whole(&on_device(values, device, ty)?)?)?
            }
            (Role::Table(ty), Part(view)) if view.ty() == ty => self.point_to(view)?,
            (Role::Scratch, Values(Operand::Buffer(buffer))) => {
                self.point_to(&View::whole(buffer)?)?
            }
            (Role::Scratch, Part(view)) => self.point_to(view)?,
            (Role::Scratch, Kept(address)) => Field::Fixed(*address),
            (Role::PerElement(_) | Role::Table(_) | Role::Scratch, Absent) => Field::Fixed(0),
            _ => return Err(misfit(role)),
        })
    }

    fn point_to(&mut self, view: &View) -> Result<Field> {
        assert!(Rc::ptr_eq(&view.buffer().device, self.plan.device()));
        self.others.push(view.buffer().clone());
        view.address().map(Field::Fixed)
    }

    /// Asks for only the first `count` outputs.
    ///
    /// # Safety
    /// The kernel allows null for the others.
    pub unsafe fn with_outputs(mut self, count: usize) -> Self {
        self.outputs.truncate(count);
        self
    }

    /// Launches this many blocks, whatever the plan's grid says.
    ///
    /// # Safety
    /// The kernel expects as many.
    pub unsafe fn with_blocks(mut self, blocks: usize) -> Self {
        self.template.grid = Grid::Fixed(blocks);
        self
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn output_types(&self) -> &[Type] {
        &self.outputs
    }

    /// Whether `run_into` can take it, as every output has one value for each element.
    pub fn can_stream(&self) -> bool {
        self.heights.iter().all(|&height| height == 1)
    }

    /// Queues one launch in the current stream, and gives its outputs.
    pub fn enqueue(&self) -> Result<ShortList<Rc<Buffer>>> {
        let (device, len) = (self.plan.device(), self.len());
        let outputs = self.outputs.iter().zip(&self.heights);
        let outputs =
            outputs.map(|(&ty, &height)| Buffer::pooled(device, ty, len.saturating_mul(height)));
        self.enqueue_into(outputs.collect::<Result<_>>()?)
    }

    /// The same with buffers for the outputs, which may be longer than they need to be.
    pub fn enqueue_into(
        &self,
        mut buffers: ShortList<Rc<Buffer>>,
    ) -> Result<ShortList<Rc<Buffer>>> {
        let (device, len) = (self.plan.device(), self.len());
        let wanted = self.outputs.iter().zip(&self.heights);
        let fits = |(buffer, (&ty, &height)): (&Rc<Buffer>, (&Type, &usize))| {
            buffer.ty == ty && buffer.len >= len * height
        };
        assert!(buffers.len() == self.outputs.len() && buffers.iter().zip(wanted).all(fits));
        for &(values, ty) in &self.columns {
            buffers.push(on_device(values, device, ty)?);
        }
        if self.plan.blocks(len) > 0 {
            let addresses = buffers.iter().map(|buffer| buffer.address());
            let addresses: ShortList<Address> = addresses.collect::<Result<_>>()?;
            let (outputs, inputs) = addresses.split_at(self.outputs.len());
            let op = Op::Launch(self.template.launch(&Chunk {
                start: self.elements.start,
                len,
                inputs,
                outputs,
            }));
            let used: ShortList<_> = buffers.iter().chain(&self.others).collect();
            let label = Label::Kernel(self.plan.module.clone());
            // SAFETY: each argument suits its role, and `new` was promised the rest.
            unsafe { stream::enqueue(stream::current(device), op, label, &used) }?;
        }
        buffers.truncate(self.outputs.len());
        Ok(buffers)
    }

    /// Streams R vectors through the device in chunks, into one sink for each output.
    pub fn run_into(&self, sinks: Vec<Sink>) -> Result<()> {
        assert!(self.elements.start == 0 && sinks.len() == self.outputs.len());
        assert!(self.can_stream() && sinks.iter().all(|sink| sink.len == self.len()));
        let inputs = self.columns.iter().map(|&(values, ty)| match values {
            Operand::Host(source) => (*source, ty),
            Operand::Buffer(_) => panic!("a pipeline takes R vectors"),
        });
        let outputs = sinks.into_iter().zip(self.outputs.iter().copied());
        let template = &self.template;
        let job = Pipeline {
            len: self.len(),
            inputs: &inputs.collect::<Vec<_>>(),
            outputs: &outputs.collect::<Vec<_>>(),
            launch: &|chunk| template.launch(chunk),
            traced: profile::is_open(),
        };
        // Making the sinks may have run R's finalizers.
        for buffer in &self.others {
            buffer.address()?;
        }
        // SAFETY: as in `enqueue`.
        unsafe { pipeline::run(&self.plan.module, &job) }
    }
}

fn misfit(role: Role) -> Error {
    Error::internal(format!("no argument suits the role {role:?}"))
}

/// The values in a buffer of type `ty` on `device`, converted without a check.
pub fn on_device(values: &Operand, device: &Rc<Device>, ty: Type) -> Result<Rc<Buffer>> {
    let buffer = match values {
        Operand::Host(source) => return to_device(device, source, ty),
        Operand::Buffer(buffer) => buffer,
    };
    assert!(Rc::ptr_eq(&buffer.device, device));
    if buffer.ty == ty {
        return Ok(buffer.clone());
    }
    let (plan, arguments) = (
        convert::plan(device, buffer.ty, ty)?,
        [Argument::buffer(buffer)],
    );
    // SAFETY: it takes no table and no scratch memory.
    let call = unsafe { Call::new(&plan, 0..buffer.len, &arguments) }?;
    Ok(call.enqueue()?.remove(0))
}
