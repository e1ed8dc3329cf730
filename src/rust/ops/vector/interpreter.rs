//! Writing a fused kernel as a program for `src/kernels/interpreter.cu`, and loading that.

use super::function::Input;
use super::steps::{Ending, Kernel, Line, Step};
use crate::backend::background::{self, Job};
use crate::backend::cuda::assemble::assemble;
use crate::backend::{Block, Code, process};
use crate::element::Type;
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use crate::ops::cache::{self, Key};
use crate::ops::launch::{Argument, Call};
use crate::ops::plan::{Plan, Role};
use crate::ops::reduce;
use crate::runtime::core::device::Device;
use crate::runtime::core::session;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::time::Duration;

const PTX: &str = include_str!("../../../kernels/interpreter.ptx");

// These are as in the kernel.
const MOST_WORDS: usize = 488;
const MOST_SLOTS: u8 = 48;
const ENDING_FIELDS: usize = 10;
const METHODS: [&str; 5] = ["summing", "counting", "multiplying", "ranging", "locating"];
const STATISTICS: [&str; 9] = [
    "sum",
    "plain_sum",
    "mean",
    "prod",
    "min",
    "max",
    "any",
    "all",
    "which_max",
];

#[derive(Clone, Copy)]
enum Action {
    End,
    Load,
    Constant,
    Sequence,
    Product,
    View,
    Block,
    After,
    Choose,
    Cast,
    Watch,
    Output,
    Apply,
}

fn type_number(ty: Type) -> Option<u8> {
    let types = [Type::Logical, Type::Int, Type::Double];
    types
        .iter()
        .position(|&its| its == ty)
        .map(|place| place as u8)
}

/// What a slot can hold of a line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Held {
    Index(Line),
    Value(Line),
}

impl Held {
    fn read_by(step: &Step) -> Vec<Self> {
        match *step {
            Step::Constant(_) => Vec::new(),
            Step::Load { index, .. }
            | Step::Sequence { index, .. }
            | Step::Product { index, .. }
            | Step::View { index, .. }
            | Step::Block { index, .. }
            | Step::After { index } => vec![Self::Index(index)],
            Step::Choose {
                block,
                inside,
                outside,
            } => [block, inside, outside].map(Self::Value).into(),
            Step::Apply { ref operands, .. } => operands.iter().copied().map(Self::Value).collect(),
        }
    }
}

/// Each method gives `None` if the kernel is beyond the interpreter.
struct Writer<'a> {
    words: Vec<u64>,
    arguments: &'a [u64],
    slots: FxHashMap<Held, u8>,
    free: Vec<u8>,
    /// A constant takes a slot only for as long as a step reads it.
    constants: FxHashMap<Line, u64>,
    borrowed: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn take(&mut self, count: usize) -> &'a [u64] {
        self.arguments
            .split_off(..count)
            .expect("each step has its arguments")
    }

    fn write(&mut self, action: Action, detail: u8, out: u8, inputs: &[u8], given: &[u64]) {
        let mut bytes = [action as u8, detail, out, 0, 0, 0, 0, 0];
        bytes[3..][..inputs.len()].copy_from_slice(inputs);
        self.words.push(u64::from_le_bytes(bytes));
        self.words.extend(given);
    }

    fn literal(&mut self, bits: u64) -> Option<u8> {
        let slot = self.free.pop()?;
        self.borrowed.push(slot);
        self.write(Action::Constant, 0, slot, &[], &[bits]);
        Some(slot)
    }

    fn slot_of(&mut self, held: Held) -> Option<u8> {
        match held {
            Held::Value(line) if self.constants.contains_key(&line) => {
                self.literal(self.constants[&line])
            }
            _ => Some(self.slots[&held]),
        }
    }

    fn new_slot(&mut self, held: Held) -> Option<u8> {
        self.free
            .pop()
            .inspect(|&slot| _ = self.slots.insert(held, slot))
    }

    fn step(&mut self, line: Line, step: &Step) -> Option<()> {
        let inputs = Held::read_by(step)
            .into_iter()
            .map(|held| self.slot_of(held));
        let mut inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let (value, index) = (Held::Value(line), Held::Index(line));
        let (action, detail, gives, count) = match *step {
            Step::Constant(ty) => {
                let bits = self.take(1)[0];
                // As a missing integer is widened.
                let is_widened = type_number(ty)? < 2 && f64::from_bits(bits).is_nan();
                self.constants.insert(
                    line,
                    if is_widened {
                        0x7FF8_0000_0000_07A2
                    } else {
                        bits
                    },
                );
                return Some(());
            }
            Step::Apply { .. } => return self.apply(line, step, &inputs),
            Step::Load { ty, .. } => (Action::Load, type_number(ty)?.into(), value, 1),
            Step::Sequence { ty, .. } => (Action::Sequence, type_number(ty)?.into(), value, 2),
            Step::Product { depth, .. } => (Action::Product, depth, value, 8),
            Step::View { axes, .. } => (Action::View, axes, index, 3 * axes - 1),
            Step::Block { axes, .. } => {
                inputs.push(self.new_slot(value)?);
                (Action::Block, axes, index, 4 * axes - 2)
            }
            Step::After { .. } => (Action::After, 0, index, 1),
            Step::Choose { .. } => (Action::Choose, 0, value, 0),
        };
        let (out, given) = (self.new_slot(gives)?, self.take(count));
        self.write(action, detail as u8, out, &inputs, given);
        if let Step::Load {
            ty: Type::Logical, ..
        }
        | Step::Sequence {
            ty: Type::Logical, ..
        } = step
        {
            self.write(Action::Cast, 0, out, &[], &[]);
        }
        Some(())
    }

    /// Every type is computed as doubles, which hold any sum or product of integers that fits one.
    fn apply(&mut self, line: Line, step: &Step, operands: &[u8]) -> Option<()> {
        let Step::Apply { function, .. } = step else {
            return None;
        };
        let operation = function.operation.as_ref()?;
        let inputs = operation.inputs.iter().map(|&input| match input {
            Input::Operand(place) => Some(operands[place]),
            Input::Literal(value) => self.literal(value.to_bits()),
        });
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let out = self.new_slot(Held::Value(line))?;
        self.write(Action::Apply, operation.number, out, &inputs, &[]);
        let is_cast = operation.number == 0;
        if function.result == Type::Int || function.result == Type::Logical && is_cast {
            self.write(Action::Cast, type_number(function.result)?, out, &[], &[]);
        }
        if !function.warning.is_empty() {
            let flag = self.take(2);
            if flag[0] != 0 {
                self.write(Action::Watch, operands.len() as u8, out, operands, flag);
            }
        }
        Some(())
    }

    fn steps(&mut self, kernel: &Kernel) -> Option<()> {
        let mut last_uses = FxHashMap::default();
        for (line, step) in (1..).zip(kernel.steps) {
            last_uses.extend(Held::read_by(step).into_iter().map(|held| (held, line)));
        }
        let kept = kernel
            .outputs
            .iter()
            .map(|(_, line)| line)
            .chain(kernel.results);
        let kept = kept.map(|&line| Held::Value(line)).chain([Held::Index(0)]);
        last_uses.extend(kept.map(|held| (held, Line::MAX)));
        for (line, step) in (1..).zip(kernel.steps) {
            self.step(line, step)?;
            let is_spent =
                |held: &Held, _: &mut u8| last_uses.get(held).is_none_or(|&at| at <= line);
            self.free
                .extend(self.slots.extract_if(is_spent).map(|(_, slot)| slot));
            self.free.append(&mut self.borrowed);
        }
        for &(ty, line) in kernel.outputs {
            let (slot, address) = (self.slot_of(Held::Value(line))?, self.take(1));
            self.write(Action::Output, type_number(ty)?, slot, &[], address);
        }
        Some(())
    }

    /// The kernel's struct, but for its length.
    fn job(mut self, kernel: &Kernel) -> Option<Vec<u64>> {
        self.steps(kernel)?;
        let results = kernel
            .results
            .iter()
            .map(|&line| self.slot_of(Held::Value(line)));
        let results: Vec<_> = results.collect::<Option<_>>()?;
        self.write(Action::End, 0, 0, &[], &[]);
        let number =
            |names: &[&str], name| names.iter().position(|&its| its == name).map(|it| it as u8);
        let mut fields = self.arguments.to_vec();
        let (ending, kinds) = match kernel.ending {
            Ending::Store | Ending::StoreAcross => (0, Vec::new()),
            Ending::Reduce(statistics) => {
                let methods = statistics
                    .iter()
                    .map(|its| number(&METHODS, its.method_name()));
                (1, methods.collect::<Option<_>>()?)
            }
            Ending::Margin { statistic, ty } => {
                fields.push(type_number(ty)?.into());
                (2, vec![number(&STATISTICS, statistic)?])
            }
            Ending::Groups => (3, Vec::new()),
        };
        let packed = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        let length = self.words.len();
        fields.resize(ENDING_FIELDS, 0);
        self.words.resize(MOST_WORDS, 0);
        let start = [
            ending,
            results.len() as u64,
            packed(&results),
            packed(&kinds),
        ];
        (length <= MOST_WORDS)
            .then(|| [&start[..], &fields, &[length as u64], &self.words].concat())
    }
}

/// A kernel as the interpreter takes it. It has addresses, and so must run while those are good.
pub(super) struct Interpreted {
    fields: Vec<u64>,
    only_stores: bool,
}

impl Interpreted {
    /// `None` for floats, for a function that it lacks, and for more than it has room for.
    pub fn of(kernel: &Kernel, arguments: &[Argument]) -> Result<Option<Self>> {
        let arguments: Vec<_> = arguments
            .iter()
            .map(Argument::word)
            .collect::<Result<_>>()?;
        let writer = Writer {
            words: Vec::new(),
            arguments: &arguments,
            slots: [(Held::Index(0), 0)].into_iter().collect(),
            free: (1..MOST_SLOTS).rev().collect(),
            constants: FxHashMap::default(),
            borrowed: Vec::new(),
        };
        let fields = writer
            .job(kernel)
            .filter(|_| kernel.precision == Type::Double);
        let only_stores = kernel.results.is_empty();
        Ok(fields.map(|fields| Self {
            fields,
            only_stores,
        }))
    }

    /// # Safety
    /// As for the compiled kernel, with so many blocks.
    pub unsafe fn launch(self, plan: &Plan, len: usize, blocks: usize) -> Result<()> {
        let blocks = if self.only_stores {
            plan.blocks(len)
        } else {
            blocks
        };
        let fields = Vec::from_iter(self.fields.into_iter().map(Argument::Int64));
        let call = unsafe { Call::new(plan, 0..len, &fields)?.with_blocks(blocks) };
        call.enqueue().map(drop)
    }
}

/// The driver takes half a second to compile the interpreter, once for each kind of card.
static ASSEMBLING: Locked<RefCell<FxHashMap<i32, Job>>> = Locked::new();

/// Has a thread start on that, unless one has.
pub fn prepare(device: &Device) -> Option<Job> {
    let (ordinal, mut jobs) = (device.ordinal, ASSEMBLING.borrow_mut());
    let was_stopped = |job: &&Job| {
        matches!(
            job.outcome(),
            Some(Err(Error {
                kind: Kind::Interrupt,
                ..
            }))
        )
    };
    if let Some(job) = jobs.get(&ordinal).filter(|job| !was_stopped(job)) {
        return Some(job.clone());
    }
    let driver = (!device.is_cpu()).then(|| session::driver_for(ordinal).ok())??;
    let job = background::start(Box::new(move |_| Ok(vec![assemble(driver, ordinal, PTX)?])))?;
    jobs.insert(ordinal, job.clone());
    Some(job)
}

pub(super) fn has_arrived(device: &Device) -> bool {
    prepare(device).is_some_and(|job| matches!(job.outcome(), Some(Ok(_))))
}

pub(super) fn wait_until_ready(device: &Device) -> Result<()> {
    while prepare(device).is_some_and(|job| job.outcome().is_none()) {
        process::check_interrupt()?;
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

type BlockFunction = unsafe extern "C" fn(fields: *const c_void, block: u32, blocks: u32);

unsafe extern "C" {
    /// See `src/entrypoint.c`.
    safe fn cur_interpreter() -> Option<BlockFunction>;
}

unsafe fn twin(params: *const c_void, block: Block) {
    let interpret = cur_interpreter().expect("it has a plan");
    unsafe { interpret(params, block.index as u32, block.count as u32) }
}

/// `None` if it is not ready, or never will be.
pub(super) fn plan(device: &Rc<Device>, ending: Ending) -> Result<Option<Rc<Plan>>> {
    let (entry, label) = match ending {
        Ending::Store | Ending::StoreAcross => ("interpret_steps", "r_fused_store_interpreted"),
        Ending::Reduce(_) => ("interpret_steps", "r_fused_reduce_interpreted"),
        Ending::Margin { .. } => ("interpret_steps", "r_fused_margin_interpreted"),
        Ending::Groups => ("interpret_groups", "r_fused_groups_interpreted"),
    };
    if let Some(plan) = cache::find(device, Key::Builtin(label.into())) {
        return Ok(Some(plan));
    }
    let job = prepare(device);
    let code = match job.as_ref().and_then(Job::outcome) {
        Some(Ok(images)) => Code::Image {
            bytes: &images[0],
            entry,
        },
        _ if device.is_cpu() && cur_interpreter().is_some() => Code::Builtin {
            ptx: PTX,
            entry,
            twin,
        },
        _ => return Ok(None),
    };
    let mut roles = vec![Role::Scalar(Type::Int64); 6 + ENDING_FIELDS + MOST_WORDS];
    roles[0] = Role::Length;
    let plan = Plan {
        takes_struct: true,
        ..Plan::load(device, label, &code, roles, reduce::GRID)?
    };
    Ok(Some(cache::keep(Key::Builtin(label.into()), plan)))
}
