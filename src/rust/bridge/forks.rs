//! Reading device vectors in a forked child, which cannot use its parent's GPU.
//!
//! At each fork the parent keeps the values that the child could ask for, and a thread that serves
//! them over a socket until the child has gone. So nothing is downloaded that no child reads.

use super::respond::beneath_r;
use crate::error::{Error, Kind, Result};
use crate::lock::{self, Locked};
use crate::ops::vector::download;
use crate::ops::vector::node::Vector;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The elements that are sent at a time.
const PIECE: usize = 1 << 19;

/// A server passes this on its way to the lock, and a fork holds it. The child thus never inherits a
/// lock that another thread holds or waits for.
static GATE: Mutex<()> = Mutex::new(());
static WANTED: OnceLock<fn() -> Vec<Rc<Vector>>> = OnceLock::new();
/// In a child, the way to its parent.
static PARENT: Locked<RefCell<Option<UnixStream>>> = Locked::new();

/// By their addresses, which are the same in the child.
struct Values(HashMap<usize, Rc<Vector>>);

// SAFETY: they are used and dropped only under the lock.
unsafe impl Send for Values {}

struct Fork {
    gate: MutexGuard<'static, ()>,
    /// With the parent's end of the socket, and the child's.
    service: Option<(Values, UnixStream, UnixStream)>,
}

thread_local! {
    static FORK: RefCell<Option<Fork>> = const { RefCell::new(None) };
}

fn pass_gate() -> MutexGuard<'static, ()> {
    GATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `wanted` gives the values that a child could not read by itself.
pub fn watch(wanted: fn() -> Vec<Rc<Vector>>) {
    if WANTED.set(wanted).is_ok() {
        // SAFETY: the library is never unloaded, so the handlers stay valid.
        unsafe { libc::pthread_atfork(Some(prepare), Some(in_parent), Some(in_child)) };
    }
}

extern "C" fn prepare() {
    // A fork from inside cur only starts a compiler.
    if lock::is_held() {
        return;
    }
    let (gate, _lock) = (pass_gate(), lock::hold());
    let values = WANTED.get().map_or_else(Vec::new, |wanted| wanted());
    let sockets = (!values.is_empty())
        .then(UnixStream::pair)
        .and_then(io::Result::ok);
    let by_address = |value: Rc<Vector>| (Rc::as_ptr(&value) as usize, value);
    let service = sockets.map(|(parent, child)| {
        (
            Values(values.into_iter().map(by_address).collect()),
            parent,
            child,
        )
    });
    FORK.set(Some(Fork { gate, service }));
}

extern "C" fn in_parent() {
    let Some(Fork {
        gate,
        service: Some((values, socket, _)),
    }) = FORK.take()
    else {
        return;
    };
    drop(gate);
    // If there is no thread, the values are dropped here, and the child's reads fail.
    let _lock = lock::hold();
    _ = std::thread::Builder::new()
        .name("cur-fork".into())
        .spawn(move || {
            // SAFETY: the set is filled before it is used. R's handlers must not run on this thread.
            unsafe {
                let mut all = std::mem::zeroed();
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
            }
            _ = serve(&values, socket);
            let _held = (pass_gate(), lock::hold());
            drop(values);
        });
}

extern "C" fn in_child() {
    if let Some(fork) = FORK.take() {
        let _lock = lock::hold();
        // The values are left as they are, since to drop them would copy the pages that they are on.
        PARENT.replace(fork.service.map(|(values, _, socket)| {
            std::mem::forget(values);
            socket
        }));
    }
}

/// A request is a value's address, its first element and its bytes. The answer is those bytes, and
/// after a failure the socket is closed.
fn serve(values: &Values, mut socket: UnixStream) -> io::Result<()> {
    loop {
        let mut request = [[0; 8]; 3];
        socket.read_exact(request.as_flattened_mut())?;
        let [address, start, bytes] = request.map(usize::from_ne_bytes);
        let mut piece = vec![0; bytes];
        {
            let (_gate, _lock) = (pass_gate(), lock::hold());
            let value = values.0.get(&address).ok_or(io::ErrorKind::NotFound)?;
            let room = RefCell::new(&mut piece);
            beneath_r(false, || read(value, start, &mut room.borrow_mut()))
                .or(Err(io::ErrorKind::Other))?;
        }
        socket.write_all(&piece)?;
    }
}

/// As `download::read`, in whichever process can.
pub fn read(value: &Rc<Vector>, start: usize, place: &mut [u8]) -> Result<()> {
    let size = value.ty.values_as().size();
    if !value.device.is_inherited() {
        download::prepare(value, place.len() / size)?;
        return download::read(value, start, place);
    }
    let mut ask = || -> io::Result<()> {
        let parent = PARENT.borrow();
        let mut socket = parent.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        for (first, piece) in (start..).step_by(PIECE).zip(place.chunks_mut(PIECE * size)) {
            let request = [Rc::as_ptr(value) as usize, first, piece.len()].map(usize::to_ne_bytes);
            socket.write_all(request.as_flattened())?;
            socket.read_exact(piece)?;
        }
        Ok(())
    };
    ask().map_err(|_| {
        Error::new(
            Kind::Fork,
            "This device vector is the parent process's, which has ended or could not compute it. \
             Call to_host() on it before the fork.",
        )
    })
}
