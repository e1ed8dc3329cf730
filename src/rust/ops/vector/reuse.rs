//! Deciding which of a kernel's values to store on the way, so that they are not computed again.
//!
//! Only a value that R has kept can be met again, but nothing tells which those are. So a value is
//! stored when it is met a second time. In a loop that is learnt: what was met again after each of a
//! kernel's last two launches is stored at once.

use super::node::Vector;
use super::steps::Line;
use crate::lock::Locked;
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// The most kernels in the body of a loop that is learnt.
const REMEMBERED_LAUNCHES: usize = 32;

struct Launch {
    number: u64,
    /// Tells its steps and its length from others.
    outline: u64,
    met_again: Vec<Line>,
    /// The same for the launch before it with this outline.
    met_again_before: Vec<Line>,
}

static RECENT: Locked<RefCell<VecDeque<Launch>>> = Locked::new();
static LAUNCH_COUNT: Locked<Cell<u64>> = Locked::new();

/// Those of the vectors, or of the work behind them, that a kernel has computed already. The steps
/// behind such a one were computed for its sake alone, and are left out.
pub(super) fn met_again<'a>(vectors: impl Iterator<Item = &'a Rc<Vector>>) -> Vec<Rc<Vector>> {
    let computes = |vector: &&Rc<Vector>| vector.backlog().computes;
    let mut waiting = Vec::from_iter(vectors.filter(computes).cloned());
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(vector) = waiting.pop() {
        if Rc::strong_count(&vector) > 2 && !seen.insert(Rc::as_ptr(&vector)) {
            continue;
        }
        if vector.was_computed.get() && !vector.is_expanded() {
            found.push(vector);
        } else {
            waiting.extend(vector.work().operands().filter(computes).cloned());
        }
    }
    found
}

/// For a vector that is being stored, or whose stored elements are being used.
pub(super) fn note_use(vector: &Vector) {
    if let Some((number, line)) = vector.origin.take()
        && let Some(launch) = RECENT
            .borrow_mut()
            .iter_mut()
            .rfind(|its| its.number == number)
    {
        launch.met_again.push(line);
    }
}

/// The lines whose values a kernel with this outline should store.
pub(super) fn expected(outline: u64) -> Vec<Line> {
    let recent = RECENT.borrow();
    let Some(last) = recent.iter().rfind(|its| its.outline == outline) else {
        return Vec::new();
    };
    let lines = last.met_again.iter().copied();
    Vec::from_iter(lines.filter(|line| last.met_again_before.contains(line)))
}

/// Gives the launch's number.
pub(super) fn note_launch(outline: u64) -> u64 {
    let (mut recent, number) = (RECENT.borrow_mut(), LAUNCH_COUNT.get());
    let last = recent.iter().rfind(|its| its.outline == outline);
    let met_again_before = last.map(|its| its.met_again.clone()).unwrap_or_default();
    if recent.len() == REMEMBERED_LAUNCHES {
        recent.pop_front();
    }
    recent.push_back(Launch {
        number,
        outline,
        met_again: Vec::new(),
        met_again_before,
    });
    LAUNCH_COUNT.set(number + 1);
    number
}
