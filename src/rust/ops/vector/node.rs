//! A node of the graph of pending work.

use super::function::Function;
use super::journal::{Journal, LEAST_CHANGE_BYTES};
use super::steps::Line;
use crate::backend::blas::Lines;
use crate::element::Type;
use crate::ops::exchange::Part;
pub use crate::ops::exchange::Span;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use std::any::Any;
use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

/// The launch that computed a value, and the value's line in that kernel.
pub type Origin = (u64, Line);

/// One dimension of a view.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: usize,
    /// How far a step along it moves in the source.
    pub stride: i64,
}

impl Axis {
    /// The least and the greatest index in its source that a view can have.
    pub fn ends(offset: usize, axes: &[Self]) -> [i128; 2] {
        let reach = |axis: &Self| (axis.extent as i128 - 1) * i128::from(axis.stride);
        let widen = |[least, most]: [i128; 2], by: i128| [least + by.min(0), most + by.max(0)];
        axes.iter().map(reach).fold([offset as i128; 2], widen)
    }
}

/// The factors of a thin matrix product: each a stored vector, and where its lines start in that.
#[derive(Clone)]
pub struct Product {
    pub factors: [(Rc<Vector>, usize, Lines); 2],
    pub depth: usize,
}

/// Where a vector's elements come from. Arrays are laid out as in R, with the first axis fastest.
#[derive(Clone)]
pub enum Work {
    /// Only `versions` writes to this buffer, once it has taken it away.
    Stored(Rc<Buffer>),
    /// It was stored, but a later version has its buffer now.
    Earlier(Rc<Change>),
    /// Every element has this value.
    Constant(f64),
    Sequence {
        first: f64,
        step: f64,
    },
    /// A function of operands that are as long as the result.
    Apply {
        function: Rc<Function>,
        operands: Vec<Rc<Vector>>,
    },
    /// Slices, recycling, transposes and the like.
    View {
        source: Rc<Vector>,
        offset: usize,
        axes: Vec<Axis>,
    },
    /// `base`, but with `patch` in one block of it.
    Patch {
        base: Rc<Vector>,
        patch: Rc<Vector>,
        block: Vec<Span>,
    },
    /// One vector followed by another.
    Join(Rc<Vector>, Rc<Vector>),
    Product(Product),
}

impl Work {
    pub fn operands(&self) -> impl Iterator<Item = &Rc<Vector>> + Clone {
        let (many, pair): (&[_], _) = match self {
            Self::Stored(_) | Self::Earlier(_) | Self::Constant(_) | Self::Sequence { .. } => {
                (&[], [None, None])
            }
            Self::Product(Product { factors, .. }) => {
                (&[], factors.each_ref().map(|its| Some(&its.0)))
            }
            Self::Apply { operands, .. } => (operands, [None, None]),
            Self::View { source, .. } => (&[], [Some(source), None]),
            Self::Patch { base, patch, .. } => (&[], [Some(base), Some(patch)]),
            Self::Join(first, second) => (&[], [Some(first), Some(second)]),
        };
        many.iter().chain(pair.into_iter().flatten())
    }

    /// What this step alone adds to a kernel. A unit stands for at most three of its parameters.
    pub fn size(&self) -> usize {
        match self {
            Self::View { axes, .. } => 1 + axes.len(),
            Self::Patch { block, .. } => 2 + 2 * block.len(),
            Self::Join(..) => 4,
            Self::Product(_) => 6,
            _ => 1,
        }
    }

    /// What this step is, whatever its operands are.
    pub fn name(&self) -> &str {
        match self {
            Self::Stored(_) | Self::Earlier(_) => "load",
            Self::Product(_) => "product",
            Self::Constant(_) => "constant",
            Self::Sequence { .. } => "sequence",
            Self::Apply { function, .. } => &function.name,
            Self::View { .. } => "view",
            Self::Patch { .. } => "patch",
            Self::Join(..) => "join",
        }
    }
}

/// What is known of all the pending work behind a vector.
#[derive(Clone, Copy)]
pub struct Backlog {
    /// The sum of its steps' sizes, or more.
    pub size: usize,
    /// `Float` or `Double`, if it does arithmetic in one. A kernel has a single precision.
    pub precision: Option<Type>,
    /// Whether it does more than pick elements.
    pub computes: bool,
    /// The length of the longest vector that it starts from.
    pub longest_input: usize,
    /// The memory of the stored vectors that it starts from, or more.
    pub input_bytes: usize,
}

pub struct Vector {
    pub device: Rc<Device>,
    /// `Logical`, `Int`, `Float` or `Double`.
    pub ty: Type,
    pub len: usize,
    work: RefCell<Work>,
    backlog: Cell<Backlog>,
    /// Whether a kernel has computed it, on the way to something else.
    pub(super) was_computed: Cell<bool>,
    /// Which kernel that was, until it is used again.
    pub(super) origin: Cell<Option<Origin>>,
    /// If an assignment in place made it, what is known of those before.
    pub(super) journal: Cell<Option<Rc<Journal>>>,
    /// Whether it was needed after an assignment to it, and so will be again.
    pub(super) is_shared: Cell<bool>,
    /// Whether it has been settled if its function may warn.
    is_settled: Cell<bool>,
    /// Whether its function's warning is still to be given.
    pub(super) may_warn: Cell<bool>,
    /// How many of R's objects have it for their value.
    pub holders: Cell<usize>,
    /// Something that was made from it, and is worth keeping for as long as it lasts.
    pub(super) derived: RefCell<Option<Box<dyn Any>>>,
}

impl Backlog {
    fn of_input(len: usize, input_bytes: usize) -> Self {
        Self {
            size: 1,
            precision: None,
            computes: false,
            longest_input: len,
            input_bytes,
        }
    }
}

impl Vector {
    /// Every index that `work` takes from `0..len` must lie in its operands, as `build` ensures.
    pub(super) fn new(
        device: &Rc<Device>,
        ty: Type,
        len: usize,
        work: Work,
        backlog: Backlog,
    ) -> Rc<Self> {
        Rc::new(Self {
            device: device.clone(),
            ty,
            len,
            work: RefCell::new(work),
            backlog: Cell::new(backlog),
            was_computed: Cell::new(false),
            origin: Cell::new(None),
            journal: Cell::new(None),
            is_shared: Cell::new(false),
            is_settled: Cell::new(false),
            may_warn: Cell::new(false),
            holders: Cell::new(0),
            derived: RefCell::new(None),
        })
    }

    /// The caller gives up writing to the buffer.
    pub fn stored(buffer: Rc<Buffer>) -> Rc<Self> {
        let (device, ty, len) = (buffer.device.clone(), buffer.ty, buffer.len);
        Self::new(
            &device,
            ty,
            len,
            Work::Stored(buffer),
            Backlog::of_input(len, len * ty.size()),
        )
    }

    pub fn constant(device: &Rc<Device>, ty: Type, len: usize, value: f64) -> Rc<Self> {
        Self::new(
            device,
            ty,
            len,
            Work::Constant(value),
            Backlog::of_input(1, 0),
        )
    }

    pub fn sequence(device: &Rc<Device>, ty: Type, len: usize, first: f64, step: f64) -> Rc<Self> {
        Self::new(
            device,
            ty,
            len,
            Work::Sequence { first, step },
            Backlog::of_input(len, 0),
        )
    }

    pub(super) fn work(&self) -> Ref<'_, Work> {
        self.work.borrow()
    }

    pub(super) fn backlog(&self) -> Backlog {
        self.backlog.get()
    }

    /// Its function, if it is new pending work of one that can warn.
    pub fn warner(&self) -> Option<Rc<Function>> {
        match &*self.work() {
            Work::Apply { function, .. }
                if !function.warning.is_empty() && !self.is_settled.get() =>
            {
                Some(function.clone())
            }
            _ => None,
        }
    }

    /// cur's own use of a function is silent. The user's is not.
    pub fn settle_warning(&self, may_warn: bool) {
        self.may_warn.set(may_warn);
        self.is_settled.set(true);
    }

    /// The memory that it takes once it is stored.
    pub fn bytes(&self) -> usize {
        self.len * self.ty.size()
    }

    pub fn buffer(&self) -> Option<Rc<Buffer>> {
        match &*self.work() {
            Work::Stored(buffer) => Some(buffer.clone()),
            _ => None,
        }
    }

    /// Whether storing it would take much more memory than its inputs do, as for an outer product.
    pub(super) fn is_expanded(&self) -> bool {
        self.len > (4 * self.backlog().longest_input).max(1 << 16)
    }

    /// Replaces the pending work, and lets go of all that it needed.
    pub(super) fn keep(&self, buffer: Rc<Buffer>) {
        assert!(buffer.ty == self.ty && buffer.len == self.len);
        self.backlog.set(Backlog::of_input(self.len, self.bytes()));
        self.work.replace(Work::Stored(buffer));
    }

    /// Gives up its buffer to a later version.
    pub(super) fn supersede(&self, change: Change) {
        self.work.replace(Work::Earlier(Rc::new(change)));
    }

    pub(super) fn into_work(self) -> Work {
        self.work.into_inner()
    }

    /// Whether it can be stored by a kernel that gives other values too. A float cannot, as any of
    /// the kernel's inputs may decide whether its NaN is an NA.
    pub(super) fn can_share_kernel(&self) -> bool {
        self.ty != Type::Float && self.backlog().precision != Some(Type::Float)
    }
}

/// The way back from a `later` version: `part` had the elements of `old`.
pub struct Change {
    /// `None` only as it is dropped.
    pub(super) later: Option<Rc<Vector>>,
    pub(super) part: Part,
    pub(super) old: Rc<Vector>,
    pub(super) journal: Rc<Journal>,
}

impl Change {
    pub(super) fn bytes(&self) -> usize {
        let saved = self.old.buffer().map_or(0, |saved| saved.bytes());
        saved.max(LEAST_CHANGE_BYTES)
    }

    pub(super) fn later(&self) -> Rc<Vector> {
        self.later.clone().expect("it is alive")
    }
}

impl Drop for Change {
    /// In a loop, as there may be more versions than the stack has room for.
    fn drop(&mut self) {
        self.journal.bytes.update(|bytes| bytes - self.bytes());
        let mut later = self.later.take();
        while let Some(Work::Earlier(change)) =
            later.and_then(Rc::into_inner).map(Vector::into_work)
        {
            later = Rc::into_inner(change).and_then(|mut change| change.later.take());
        }
    }
}

pub(super) fn change_of(vector: &Vector) -> Option<Rc<Change>> {
    match &*vector.work() {
        Work::Earlier(change) => Some(change.clone()),
        _ => None,
    }
}

/// The latest version of a view's source in which the view has the same elements.
pub(super) fn source_for(vector: &Rc<Vector>, offset: usize, axes: &[Axis]) -> Rc<Vector> {
    let spares = |change: &Rc<Change>| {
        let (written, [first, last]) = (change.part.reach(), Axis::ends(offset, axes));
        written.end as i128 <= first || last < written.start as i128
    };
    let later = |vector: &Rc<Vector>| change_of(vector).filter(spares).map(|its| its.later());
    let versions = std::iter::successors(Some(vector.clone()), later);
    versions.last().expect("there is one")
}

/// The buffer and offset at which the vector's elements lie in order, if there is one.
pub fn stored_run(vector: &Vector) -> Option<(Rc<Buffer>, usize)> {
    match &*vector.work() {
        Work::Stored(buffer) => Some((buffer.clone(), 0)),
        Work::View {
            source,
            offset,
            axes,
        } if axes.len() == 1 && axes[0].stride == 1 => {
            Some((source_for(source, *offset, axes).buffer()?, *offset))
        }
        _ => None,
    }
}
