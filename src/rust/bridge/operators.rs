//! The short way to an operator's kernel. Adding two small buffers costs about as much as a few R
//! calls, so once R has compiled a kernel it leaves it here, to be found and run in one call.

use super::functions::{Layout, key_of};
use super::handle::Object;
use super::settings;
use super::value::Value;
use crate::error::Result;
use crate::runtime::device::common_device;
use crate::runtime::function::{Call, common_length};
use crate::runtime::kernel::Kernel;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;

type Known = BTreeMap<Vec<u8>, Rc<(Rc<Kernel>, Layout)>>;

thread_local! {
    /// By key and operator. Never dropped, since at exit the driver may be gone first.
    static KNOWN: ManuallyDrop<RefCell<Known>> =
        const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
}

pub fn operator_keep(name: Value, key: Value, kernel: Value, layout: Value) -> Result<()> {
    let key = [key.text("key")?, name.text("name")?].concat().into_bytes();
    let plan = Rc::new((kernel.kernel("kernel")?, Layout::read(layout)?));
    KNOWN.with(|known| known.borrow_mut().insert(key, plan));
    Ok(())
}

/// The result, or NULL if R must go the long way: to compile, to load, or to explain a bad operand.
/// `count` says how many of the two operands there are.
pub fn operator_run(
    name: Value,
    count: Value,
    first: Value,
    second: Value,
) -> Result<Option<Value>> {
    let inputs = &[first, second][..count.count("count")?];
    let Ok(mut key) = key_of(inputs.iter().map(|&input| ("", input))) else {
        return Ok(None);
    };
    key.extend(name.text("name")?.bytes());
    let Some(plan) = KNOWN.with(|known| known.borrow().get(&key).cloned()) else {
        return Ok(None);
    };
    let (kernel, layout) = &*plan;
    let operands = inputs
        .iter()
        .map(|input| input.operand(""))
        .collect::<Result<Vec<_>>>()?;
    let devices = operands
        .iter()
        .filter_map(|operand| Some(("", &operand.buffer()?.device)));
    let (Ok(Some(device)), Ok(len)) = (
        common_device(devices),
        common_length(&operands, None, |_| String::new()),
    ) else {
        return Ok(None);
    };
    let device = &device.clone();
    let Some(module) = &kernel.module_on(device) else {
        return Ok(None);
    };
    settings::refresh()?;
    let call = Call::new(
        device,
        module,
        operands,
        len,
        layout.per_thread,
        layout.precision,
    );
    let output = call.map(|map| map.to_buffers(&layout.outputs))?.pop();
    Ok(output.map(|buffer| Object::Buffer(buffer).wrap()))
}
