//! The kernels that may still be running on a device, for messages that must name them.

use std::rc::Rc;

/// How many kernels a message names.
const MOST: usize = 4;

/// Kernels launched since the device was last seen idle, latest last.
#[derive(Default)]
pub struct RecentKernels {
    names: Vec<Rc<str>>,
    /// So many at the front are never displaced by later ones.
    pinned: usize,
}

impl RecentKernels {
    pub fn note(&mut self, name: &Rc<str>) {
        if self.names.last() == Some(name) || self.names[..self.pinned].contains(name) {
            return;
        }
        self.names.retain(|other| other != name);
        if self.names.len() == self.pinned + MOST {
            self.names.remove(self.pinned);
        }
        self.names.push(name.clone());
    }

    /// Keeps those so far, since one of them is holding up whatever is launched next.
    pub fn pin(&mut self) {
        if self.pinned == 0 {
            self.pinned = self.names.len();
        }
    }

    pub fn clear(&mut self) {
        self.names.clear();
        self.pinned = 0;
    }

    /// A sentence with a space before it, or nothing if there is no kernel.
    pub fn name_likely(&self) -> String {
        let (pinned, later) = self.names.split_at(self.pinned);
        let names = pinned.iter().rev().chain(later.iter().rev());
        match &names.map(|name| format!("`{name}`")).collect::<Vec<_>>()[..] {
            [] => String::new(),
            [only] => format!(" The likely kernel is {only}."),
            [first, others @ ..] if self.pinned > 0 => {
                format!(
                    " The likely kernel is {first}, or else {}.",
                    others.join(", ")
                )
            }
            [last, earlier @ ..] => format!(
                " The likely kernel is {last}, or before it {}.",
                earlier.join(", ")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_that_holds_up_the_others_stays_first() {
        let mut recent = RecentKernels::default();
        for name in ["spin", "a", "b", "c", "d", "e", "spin"] {
            recent.note(&name.into());
            recent.pin();
        }
        assert_eq!(
            recent.name_likely(),
            " The likely kernel is `spin`, or else `e`, `d`, `c`, `b`."
        );
    }
}
