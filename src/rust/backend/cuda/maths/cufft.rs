//! Fourier transforms of doubles. A plan takes milliseconds to make, so the latest are kept.

use super::session::{Plan, Session, call};
use crate::backend::cuda::context::Current;
use crate::backend::routine::{Routine, Transform, Workspace};
use crate::backend::{Handle, Marker};
use crate::error::Result;
use std::ffi::c_int;
use std::ptr::null;

const MOST_PLANS: usize = 8;
const COMPLEX_DOUBLES: c_int = 0x69;
const REAL_DOUBLES: c_int = 0x6a;

#[rustfmt::skip]
unsafe fn new_plan(session: &Session, shape: Vec<i64>, input: c_int) -> Result<Plan> {
    let (mut handle, mut workspace_bytes) = (0 as c_int, 0usize);
    let rank = shape.len() - 1;
    let (packed, size) = (null::<i64>(), shape[..rank].iter().product::<i64>());
    unsafe {
        call!(session, "cufftCreate", &raw mut handle)?;
        let made = call!(session, "cufftSetAutoAllocation", handle, 0 as c_int).and_then(|()| call!(
            session, "cufftMakePlanMany64", handle, rank as c_int, shape.as_ptr(), packed, 1i64, size,
            packed, 1i64, size, input, shape[rank], &raw mut workspace_bytes,
        ));
        made.inspect_err(|_| _ = call!(session, "cufftDestroy", handle))?;
    }
    Ok(Plan { shape, input, handle, workspace_bytes })
}

pub unsafe fn run(
    session: &Session,
    current: &Current,
    stream: Handle,
    routine: &Routine,
    workspace: Option<Workspace>,
) -> Result<usize> {
    let &Routine::Transform {
        extents,
        count,
        kind,
        from,
        to,
    } = routine
    else {
        unreachable!("it is another library's")
    };
    let shape = Vec::from_iter(extents.iter().rev().chain([&count]).map(|&its| its as i64));
    let is_real = kind == Transform::Real;
    let input = if is_real {
        REAL_DOUBLES
    } else {
        COMPLEX_DOUBLES
    };
    let plans = &session.plans;
    unsafe {
        let known = plans
            .borrow()
            .iter()
            .position(|plan| plan.shape == shape && plan.input == input);
        let plan = match known {
            Some(place) => plans.borrow_mut().remove(place),
            None => {
                if plans.borrow().len() == MOST_PLANS {
                    current.wait(Marker::Stream(stream))?;
                    session.forget_plans(MOST_PLANS - 1)?;
                }
                new_plan(session, shape, input)?
            }
        };
        let (handle, bytes) = (plan.handle, plan.workspace_bytes);
        plans.borrow_mut().push(plan);
        if let Some(Workspace { address, .. }) = workspace {
            let sign: c_int = if kind == Transform::Inverse { 1 } else { -1 };
            call!(session, "cufftSetStream", handle, stream)?;
            call!(session, "cufftSetWorkArea", handle, address)?;
            match is_real {
                true => call!(session, "cufftExecD2Z", handle, from, to),
                false => call!(session, "cufftExecZ2Z", handle, from, to, sign),
            }?;
        }
        Ok(bytes)
    }
}
