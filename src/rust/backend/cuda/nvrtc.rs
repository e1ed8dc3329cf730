//! NVRTC 11 to 13, opened by path. R decides where to look and what to compile.
//!
//! cudarc's binding is not used: it looks for one version only, and cannot return a cubin.

use crate::backend::library::{self, file_of};
use crate::backend::process;
use crate::error::{Error, Result};
use libloading::Library;
use parking_lot::Mutex;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::{ptr, thread};

const INVALID_OPTION: c_int = 5;
const COMPILATION_FAILED: c_int = 6;
const BUILTINS_FAILED: c_int = 7;

/// Address space only: pages are taken as they are touched.
const STACK_BYTES: usize = 1 << 30;

/// What versions before 11.2, which cannot be asked, support.
const EARLY_ARCHS: [i32; 11] = [35, 37, 50, 52, 53, 60, 61, 70, 72, 75, 80];

type Program = *mut c_void;
type Text = *const c_char;

/// Calls an NVRTC function, given as a C signature with its arguments, and yields its status.
macro_rules! call {
    ($library:expr, $name:expr, $($value:expr => $ty:ty),*) => {
        symbol::<unsafe extern "C" fn($($ty),*) -> c_int>($library, $name)
            .map(|function| function($($value),*))
    };
}

pub struct Nvrtc {
    /// Never closed: it would only be opened again, and the loader then shares the one copy.
    library: ManuallyDrop<Library>,
    pub path: PathBuf,
    pub version: (i32, i32),
}

pub struct Request<'a> {
    pub source: &'a str,
    /// Names and texts.
    pub headers: &'a [(String, String)],
    pub options: &'a [String],
    /// The addresses of kernels and variables in C++, such as `&scale<float>`.
    pub names: &'a [String],
}

/// After an error in the source or the options, only `log` is filled.
#[derive(Default)]
pub struct Output {
    pub ok: bool,
    pub log: String,
    pub ptx: String,
    /// Empty unless the options name a real architecture.
    pub cubin: Vec<u8>,
    /// The mangled name for each of the request's `names`.
    pub symbols: Vec<String>,
}

impl Nvrtc {
    /// Opens a path, or a bare name that the loader searches for.
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: the user vouches for the library by installing or naming it, and the
        // signature is NVRTC's own.
        unsafe {
            let library = library::open(name).map_err(Error::compile)?;
            let (mut major, mut minor) = (0, 0);
            check(
                call!(&library, "nvrtcVersion", &mut major => *mut c_int, &mut minor => *mut c_int),
            )?;
            let path = file_of(symbol(&library, "nvrtcVersion")?).unwrap_or_else(|| name.into());
            open_builtins(&path, (major, minor));
            Ok(Self {
                library: ManuallyDrop::new(library),
                path,
                version: (major, minor),
            })
        }
    }

    /// Compute capabilities, times ten.
    pub fn archs(&self) -> Vec<i32> {
        // SAFETY: the second call writes as many numbers as the first one counts.
        let ask = || unsafe {
            let mut count = 0;
            check(call!(&self.library, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int))?;
            let mut archs = vec![0; count as usize];
            check(call!(&self.library, "nvrtcGetSupportedArchs",
                    archs.as_mut_ptr() => *mut c_int))?;
            Ok::<_, Error>(archs)
        };
        ask().unwrap_or_else(|_| EARLY_ARCHS.to_vec())
    }

    pub fn has_cubin(&self) -> bool {
        self.version >= (11, 1)
    }

    pub fn compile(&self, request: &Request) -> Result<Output> {
        self.start(request.options);
        self.compile_on_thread(request)
    }

    /// During its first compilation NVRTC handles Ctrl-C itself, by ending the process, unless the
    /// signal is being ignored. So that one is made of a source that fails at once. R changes its own
    /// handler too, and so must not be running meanwhile.
    pub fn start(&self, options: &[String]) {
        static STARTED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        if !STARTED.lock().contains(&self.path) {
            let first = Request {
                source: "#include <>",
                headers: &[],
                names: &[],
                options,
            };
            if process::ignoring_ctrl_c(|| self.compile_on_thread(&first)).is_ok() {
                STARTED.lock().push(self.path.clone());
            }
        }
    }

    /// Works on a thread of its own, because NVRTC 11 leaves its thread in the "C" locale, and
    /// because a long expression needs more stack than R has. It must have been started.
    pub fn compile_on_thread(&self, request: &Request) -> Result<Output> {
        thread::scope(|scope| {
            let builder = thread::Builder::new()
                .stack_size(STACK_BYTES.min(crate::backend::limits::prepare_for_threads() / 2));
            let compiler = builder
                .spawn_scoped(scope, || self.compile_here(request))
                .map_err(|error| {
                    Error::memory(format!(
                        "Cannot start a thread for NVRTC: {error}. Check `ulimit`."
                    ))
                })?;
            compiler
                .join()
                .map_err(|_| Error::internal("a panic while compiling"))?
        })
    }

    fn compile_here(&self, request: &Request) -> Result<Output> {
        let source = c_string(request.source)?;
        let names = Texts::new(request.headers.iter().map(|header| &header.0))?;
        let headers = Texts::new(request.headers.iter().map(|header| &header.1))?;
        let mut program = ptr::null_mut();
        // SAFETY: the arrays have the stated length, and the program is destroyed last.
        unsafe {
            // NVRTC looks for headers beside this name, and must not find the working directory's.
            let name = c"/dev/null/kernel.cu";
            check(call!(&self.library, "nvrtcCreateProgram",
                &mut program => *mut Program, source.as_ptr() => Text, name.as_ptr() => Text,
                names.len() => c_int, headers.as_ptr() => *const Text,
                names.as_ptr() => *const Text))?;
            let output = self.build(program, request);
            check(call!(&self.library, "nvrtcDestroyProgram", &mut program => *mut Program))?;
            output
        }
    }

    /// # Safety
    /// `program` must be new, and made by this library.
    unsafe fn build(&self, program: Program, request: &Request) -> Result<Output> {
        let library = &self.library;
        let options = Texts::new(request.options.iter())?;
        let names = Texts::new(request.names.iter())?;
        unsafe {
            for &name in &names.pointers {
                check(call!(library, "nvrtcAddNameExpression",
                    program => Program, name => Text))?;
            }
            let status = call!(library, "nvrtcCompileProgram",
                program => Program, options.len() => c_int, options.as_ptr() => *const Text)?;
            let mut output = Output {
                log: text(self.fetch(program, "ProgramLog")?),
                ..Output::default()
            };
            if status == INVALID_OPTION || status == COMPILATION_FAILED {
                return Ok(output);
            }
            check(Ok(status))
                .map_err(|error| Error::compile(format!("{} {}", error.message, output.log)))?;
            output.ok = true;
            output.ptx = text(self.fetch(program, "PTX")?);
            if self.has_cubin() {
                output.cubin = self.fetch(program, "CUBIN")?;
            }
            for &name in &names.pointers {
                let mut entry = ptr::null();
                check(call!(library, "nvrtcGetLoweredName",
                    program => Program, name => Text, &mut entry => *mut Text))?;
                if !entry.is_null() {
                    output
                        .symbols
                        .push(CStr::from_ptr(entry).to_string_lossy().into_owned());
                }
            }
            Ok(output)
        }
    }

    /// Reads one of the results that come as `nvrtcGet<what>Size` and `nvrtcGet<what>`.
    ///
    /// # Safety
    /// `program` must be alive, and made by this library.
    unsafe fn fetch(&self, program: Program, what: &str) -> Result<Vec<u8>> {
        let (library, getter) = (&self.library, format!("nvrtcGet{what}"));
        let mut size = 0;
        unsafe {
            check(
                call!(library, &format!("{getter}Size"), program => Program, &mut size => *mut usize),
            )?;
            let mut bytes = vec![0; size];
            if size > 0 {
                check(call!(library, &getter, program => Program, bytes.as_mut_ptr() => *mut u8))?;
            }
            Ok(bytes)
        }
    }
}

/// NVRTC opens its second half by name, which the loader cannot find in a pip wheel or an R
/// package unless it is loaded already. If it is missing, compiling says so.
fn open_builtins(nvrtc: &Path, (major, minor): (i32, i32)) {
    let path = nvrtc.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
    // SAFETY: it is part of the NVRTC that has just been opened.
    std::mem::forget(unsafe { Library::new(&path) });
}

/// # Safety
/// `T` must be the symbol's type, and must not be used once the library is closed.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    let symbol = unsafe { library.get::<T>(name) };
    symbol
        .map(|symbol| *symbol)
        .map_err(|_| Error::compile(format!("it is not NVRTC: it lacks {name}")))
}

fn check(status: Result<c_int>) -> Result<()> {
    match status? {
        0 => Ok(()),
        BUILTINS_FAILED => Err(Error::compile(
            "NVRTC cannot use its other half, libnvrtc-builtins. Install NVRTC again, whole, \
             with cur::cuda_install().",
        )
        .with("status", BUILTINS_FAILED.into())),
        status => Err(Error::compile(format!(
            "NVRTC failed with status {status}. Check its installation with cuda_sitrep()."
        ))
        .with("status", status.into())),
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).replace('\0', "")
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(Error::internal)
}

/// An array of C strings.
struct Texts {
    pointers: Vec<Text>,
    _owners: Vec<CString>,
}

impl Texts {
    fn new<'a>(texts: impl Iterator<Item = &'a String>) -> Result<Self> {
        let owners = texts
            .map(|text| c_string(text))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            pointers: owners.iter().map(|text| text.as_ptr()).collect(),
            _owners: owners,
        })
    }

    fn len(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn as_ptr(&self) -> *const Text {
        self.pointers.as_ptr()
    }
}
