//! The random draws in a graph.
//!
//! A kernel that draws takes its key as an argument. `cuda_seed()` reports each key, and a key has
//! 52 random bits, so a recorded argument that equals one is that key, and can be replaced.

use crate::backend::{Launch, Node, Op};
use crate::error::{Error, Result};
use crate::lock::Locked;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};

/// How many keys from outside a capture are recognised in one.
const REMEMBERED_KEYS: usize = 256;

static EARLIER: Locked<RefCell<VecDeque<u64>>> = Locked::new();

/// What a graph is to draw at each launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    Same,
    #[default]
    Fresh,
}

/// How an argument holds a key.
#[derive(Clone, Copy)]
enum Form {
    Integer,
    Double,
}

impl Form {
    const ALL: [Self; 2] = [Self::Integer, Self::Double];

    fn word(self, key: u64) -> u64 {
        match self {
            Self::Integer => key,
            Self::Double => (key as f64).to_bits(),
        }
    }
}

/// Notes a key that was issued while no capture was open.
pub(super) fn remember(key: u64) {
    let mut keys = EARLIER.borrow_mut();
    keys.truncate(REMEMBERED_KEYS - 1);
    keys.push_front(key);
}

/// The keys that were issued during one capture.
#[derive(Default)]
pub struct Issued {
    mode: Mode,
    count: usize,
    /// For each word that stands for a key: which key, in the order of issue.
    words: HashMap<u64, (usize, Form)>,
}

/// A word among a launch's arguments that holds a key.
struct Slot {
    word: usize,
    key: usize,
    form: Form,
}

/// Where new keys go at each launch. It is empty unless the graph draws afresh.
#[derive(Default)]
pub struct Draws {
    /// How many keys a launch takes.
    pub keys: usize,
    /// By node, in order.
    slots: Vec<(usize, Vec<Slot>)>,
}

fn launches(nodes: &[Node]) -> impl Iterator<Item = (usize, &Launch)> {
    nodes
        .iter()
        .enumerate()
        .filter_map(|(index, node)| match &node.op {
            Op::Launch(launch) => Some((index, launch)),
            _ => None,
        })
}

impl Issued {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            ..Self::default()
        }
    }

    /// A key that comes twice, as after `set.seed()`, is one key: draws that were equal stay so.
    pub fn add(&mut self, key: u64) {
        if !self.words.contains_key(&key) {
            let words = Form::ALL.map(|form| (form.word(key), (self.count, form)));
            self.words.extend(words);
            self.count += 1;
        }
    }

    /// Finds the keys in the recorded nodes, and refuses draws that could not be made afresh.
    pub fn locate(&self, nodes: &[Node]) -> Result<Draws> {
        if self.mode == Mode::Same {
            return Ok(Draws::default());
        }
        let slots = launches(nodes).map(|(index, launch)| (index, self.slots_in(launch)));
        let draws = Draws {
            keys: self.count,
            slots: slots.filter(|(_, slots)| !slots.is_empty()).collect(),
        };
        match self.left_fixed(&draws, nodes) {
            Some(cause) => Err(Error::argument(format!(
                "{cause} Or capture with `draws = \"same\"`, if that is meant."
            ))),
            None => Ok(draws),
        }
    }

    fn slots_in(&self, launch: &Launch) -> Vec<Slot> {
        let slot = |(word, value)| {
            let &(key, form) = self.words.get(value)?;
            Some(Slot { word, key, form })
        };
        let words = launch.params.words().iter();
        words.enumerate().filter_map(slot).collect()
    }

    /// After `set.seed()`, an earlier key may have been issued again. It then counts as this capture's.
    fn holds_earlier_key(&self, nodes: &[Node]) -> bool {
        let words = |&key: &u64| Form::ALL.map(|form| form.word(key));
        let earlier: HashSet<u64> = EARLIER.borrow().iter().flat_map(words).collect();
        launches(nodes)
            .flat_map(|(_, launch)| launch.params.words())
            .any(|word| earlier.contains(word) && !self.words.contains_key(word))
    }

    /// Why some draws cannot be made afresh, if so.
    fn left_fixed(&self, draws: &Draws, nodes: &[Node]) -> Option<&'static str> {
        let slots = draws.slots.iter().flat_map(|(_, slots)| slots);
        if slots.map(|slot| slot.key).collect::<HashSet<_>>().len() < self.count {
            return Some(
                "A key from cuda_seed() reached no recorded kernel unchanged, so whatever was made \
                 from it would be the same at every launch. Pass the key as it is, to a parameter of \
                 type `unsigned long long`.",
            );
        }
        self.holds_earlier_key(nodes).then_some(
            "A kernel was given a key that cuda_seed() issued before the capture, so it would draw \
             the same numbers at every launch. Call cuda_seed() inside the capture.",
        )
    }
}

impl Draws {
    /// The nodes that take a key, in order.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().map(|&(node, _)| node)
    }

    /// The launches of those nodes, under new keys.
    pub fn with_keys(&self, nodes: &[Node], keys: &[u64]) -> impl Iterator<Item = Launch> {
        self.slots.iter().map(|(node, slots)| {
            let Op::Launch(mut launch) = nodes[*node].op.clone() else {
                unreachable!("only a launch takes a key");
            };
            for slot in slots {
                launch.params.words_mut()[slot.word] = slot.form.word(keys[slot.key]);
            }
            launch
        })
    }
}
