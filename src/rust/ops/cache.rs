//! The one cache of plans, for built-ins, fused kernels and the kernels that R compiles.

use super::inputs::Signature;
use super::plan::{Builtin, Plan};
use crate::backend::Code;
use crate::error::Result;
use crate::lock::Locked;
use crate::runtime::core::device::Device;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Past this, the plan that was used longest ago goes. Loading it again needs no compiling.
const MOST_PLANS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// By its entry in the PTX.
    Builtin(String),
    /// By R's name for the operation.
    Compiled(String, Signature),
    /// By the steps of a device vector's pending work, as bytes.
    Fused(Vec<u8>),
}

#[derive(Default)]
struct Cache {
    /// By device number too. Each comes with the `clock` of its last use.
    plans: FxHashMap<(i32, Key), (Rc<Plan>, u64)>,
    clock: u64,
}

static CACHE: Locked<RefCell<Cache>> = Locked::new();

pub fn find(device: &Rc<Device>, key: Key) -> Option<Rc<Plan>> {
    let Cache { plans, clock } = &mut *CACHE.borrow_mut();
    let (plan, last_use) = plans.get_mut(&(device.ordinal, key))?;
    *clock += 1;
    *last_use = *clock;
    // After a reset, the number belongs to a new device.
    Rc::ptr_eq(plan.device(), device).then(|| plan.clone())
}

pub fn keep(key: Key, plan: Plan) -> Rc<Plan> {
    let plan = Rc::new(plan);

    let Cache { plans, clock } = &mut *CACHE.borrow_mut();
    if plans.len() >= MOST_PLANS {
        let oldest = plans.values().map(|&(_, last_use)| last_use).min();
        plans.retain(|_, (_, last_use)| Some(*last_use) != oldest);
    }
    *clock += 1;
    plans.insert((plan.device().ordinal, key), (plan.clone(), *clock));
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
