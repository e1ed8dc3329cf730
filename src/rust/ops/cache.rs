//! The one cache of plans, for built-ins and for the kernels that R compiles.

use super::inputs::Signature;
use super::plan::{Builtin, Plan};
use crate::backend::Code;
use crate::error::Result;
use crate::runtime::core::device::Device;
use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// Past this, the plan that was used longest ago goes. Loading it again needs no compiling.
const MOST_PLANS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// By its entry in the PTX.
    Builtin(String),
    /// By R's name for the operation.
    Compiled(String, Signature),
}

#[derive(Default)]
struct Cache {
    /// By device number too. Each comes with the `clock` of its last use.
    plans: HashMap<(i32, Key), (Rc<Plan>, u64)>,
    clock: u64,
}

thread_local! {
    /// Never dropped, since at exit the driver may be gone first.
    static CACHE: ManuallyDrop<RefCell<Cache>> = ManuallyDrop::default();
}

pub fn find(device: &Rc<Device>, key: Key) -> Option<Rc<Plan>> {
    CACHE.with(|cache| {
        let Cache { plans, clock } = &mut *cache.borrow_mut();
        let (plan, last_use) = plans.get_mut(&(device.ordinal, key))?;
        *clock += 1;
        *last_use = *clock;
        // After a reset, the number belongs to a new device.
        Rc::ptr_eq(plan.device(), device).then(|| plan.clone())
    })
}

pub fn keep(key: Key, plan: Plan) -> Rc<Plan> {
    let plan = Rc::new(plan);
    CACHE.with(|cache| {
        let Cache { plans, clock } = &mut *cache.borrow_mut();
        if plans.len() >= MOST_PLANS {
            let oldest = plans.values().map(|&(_, last_use)| last_use).min();
            plans.retain(|_, (_, last_use)| Some(*last_use) != oldest);
        }
        *clock += 1;
        plans.insert((plan.device().ordinal, key), (plan.clone(), *clock));
    });
    plan
}

/// The plan of the built-in with this entry, which `describe` is asked for at its first use.
pub fn builtin(
    device: &Rc<Device>,
    entry: &str,
    describe: impl FnOnce() -> Builtin,
) -> Result<Rc<Plan>> {
    let key = || Key::Builtin(entry.into());
    if let Some(plan) = find(device, key()) {
        return Ok(plan);
    }
    let Builtin {
        label,
        ptx,
        twin,
        roles,
        grid,
    } = describe();
    let code = Code::Builtin { ptx, entry, twin };
    Plan::load(device, label, &code, roles, grid).map(|plan| keep(key(), plan))
}
