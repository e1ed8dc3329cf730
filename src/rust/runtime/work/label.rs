//! What a queued operation is, for profiles and for a fault's message.

use crate::backend::Activity;
use crate::runtime::core::module::Module;
use std::rc::Rc;

#[derive(Clone)]
pub enum Label {
    /// In a graph, this also keeps the kernel loaded.
    Kernel(Rc<Module>),
    /// The kernels of a library with this name.
    Library(Rc<str>),
    /// With its bytes.
    Transfer(Activity, usize),
}
