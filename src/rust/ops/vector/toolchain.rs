//! Compiling fused kernels, or reading them from the disk, with no help from R.
//!
//! Finding a compiler does take R. So R is asked for a device's toolchain as soon as there is
//! pending work on it, and again whenever a routine needs a new kernel, in case a setting changed.

use super::emit::Source;
use crate::backend::background::{self, Images, Job};
use crate::backend::cuda::nvrtc::{Nvrtc, Request};
use crate::backend::{Code, command, process};
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use crate::ops::disk_cache;
use crate::ops::plan::{Grid, Plan};
use crate::runtime::core::device::Device;
use crate::runtime::core::requests;
use crate::runtime::work::profile;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long it is believed that there is no compiler. The user may be installing one.
const ABSENCE_LIFE: Duration = Duration::from_secs(2);

/// What the CPU device calls, in the shared object of a kernel.
const CPU_ENTRY: &str = "cur_entry";

#[derive(Clone)]
pub struct Toolchain {
    /// NVRTC's library for a GPU, and a C++ compiler for the CPU device.
    pub compiler: String,
    pub flags: Vec<String>,
    /// The flags that find cur's headers. Where those are changes no kernel.
    pub includes: Vec<String>,
    /// Changes with the compiler, and with the contents of the headers.
    pub stamp: String,
    /// Whether its functions, such as exp(), are known to give the interpreter's bits.
    pub matches_interpreter: bool,
    pub cache_folder: PathBuf,
    pub scratch_folder: PathBuf,
}

struct Answer {
    /// Or the error that says why there is none.
    toolchain: Result<Rc<Toolchain>>,
    given: Instant,
    /// The routine that has wanted a kernel since, if any.
    used_in: Option<u64>,
}

/// By the device's number.
static ANSWERS: Locked<RefCell<HashMap<i32, Answer>>> = Locked::new();

pub fn keep(ordinal: i32, toolchain: Result<Toolchain>) {
    let answer = Answer {
        toolchain: toolchain.map(Rc::new),
        given: Instant::now(),
        used_in: None,
    };
    ANSWERS.borrow_mut().insert(ordinal, answer);
}

fn request(device: &Device) -> Error {
    Error::new(Kind::ToolchainWanted, "").with("device", device.ordinal.into())
}

/// Makes sure that work which is noted now can be computed later without R.
pub(super) fn prepare(device: &Device) -> Result<()> {
    match ANSWERS.borrow().get(&device.ordinal) {
        Some(answer) if answer.toolchain.is_ok() || answer.given.elapsed() < ABSENCE_LIFE => Ok(()),
        _ => Err(request(device)),
    }
}

pub fn check(device: &Device) -> Result<()> {
    prepare(device)?;
    ANSWERS.borrow()[&device.ordinal]
        .toolchain
        .clone()
        .map(drop)
}

pub(super) fn is_present(device: &Device) -> Result<bool> {
    prepare(device).map(|()| check(device).is_ok())
}

pub(super) fn current(device: &Device) -> Result<Rc<Toolchain>> {
    let routine = requests::routine_number();
    match ANSWERS.borrow_mut().get_mut(&device.ordinal) {
        Some(answer)
            if answer.used_in.is_none_or(|it| it == routine) || !requests::are_possible() =>
        {
            answer.used_in = Some(routine);
            answer.toolchain.clone()
        }
        _ => Err(request(device)),
    }
}

fn load(device: &Rc<Device>, source: &Source, bytes: &[u8]) -> Result<Plan> {
    let entry = if device.is_cpu() {
        CPU_ENTRY
    } else {
        source.entry
    };
    let (code, roles) = (Code::Image { bytes, entry }, source.roles.clone());
    Plan::load(device, source.entry, &code, roles, Grid::Fixed(1))
}

/// All that a compilation needs, so that any thread can make it.
struct Task {
    toolchain: Toolchain,
    source: Source,
    /// For the CPU device's compiler. R may change its own at any time.
    environment: Option<Vec<(OsString, OsString)>>,
}

impl Task {
    fn new(toolchain: &Toolchain, device: &Device, source: &Source) -> Result<Self> {
        if !device.is_cpu() {
            Nvrtc::open(&toolchain.compiler)?.start(&toolchain.flags);
        }
        Ok(Self {
            toolchain: toolchain.clone(),
            source: source.clone(),
            environment: device.is_cpu().then(|| std::env::vars_os().collect()),
        })
    }

    fn run(&self, check: &dyn Fn() -> Result<()>) -> Result<Images> {
        let Self {
            toolchain,
            source,
            environment,
        } = self;
        let mut images = match environment {
            Some(environment) => toolchain.for_cpu(source, environment, check),
            None => toolchain.for_gpu(source),
        }?;
        images.retain(|image| !image.is_empty());
        let first = images.first();
        let first =
            first.ok_or_else(|| toolchain.failure("It reported success, but wrote nothing."))?;
        toolchain.save(source, first);
        Ok(images)
    }
}

impl Toolchain {
    fn cache_key(&self, source: &Source) -> Vec<u8> {
        format!("{}\n{:?}\n{}", self.stamp, self.flags, source.code).into_bytes()
    }

    fn save(&self, source: &Source, image: &[u8]) {
        disk_cache::write(&self.cache_folder, &self.cache_key(source), image);
    }

    pub(super) fn load_cached(&self, device: &Rc<Device>, source: &Source) -> Result<Option<Plan>> {
        let image = disk_cache::read(&self.cache_folder, &self.cache_key(source));
        match image.map(|image| load(device, source, &image)) {
            Some(Err(error)) if error.kind == Kind::Driver => Ok(None),
            outcome => outcome.transpose(),
        }
    }

    /// The first of the images that the device takes.
    pub(super) fn load_first(
        &self,
        device: &Rc<Device>,
        source: &Source,
        images: &[Vec<u8>],
    ) -> Result<Plan> {
        match (load(device, source, &images[0]), images.get(1)) {
            (Err(error), Some(other)) if error.kind == Kind::Driver => {
                load(device, source, other).inspect(|_| self.save(source, other))
            }
            (outcome, _) => outcome,
        }
    }

    pub(super) fn compile_now(&self, device: &Rc<Device>, source: &Source) -> Result<Plan> {
        let compile = || Task::new(self, device, source)?.run(&process::check_interrupt);
        self.load_first(device, source, &profile::compiling(compile)?)
    }

    /// `None` if there can be no thread for it.
    pub(super) fn start_compiling(&self, device: &Device, source: &Source) -> Result<Option<Job>> {
        let task = Task::new(self, device, source)?;
        Ok(background::start(Box::new(move |check| task.run(check))))
    }

    fn failure(&self, log: &str) -> Error {
        let log: Vec<_> = log.lines().take(30).collect();
        Error::compile(format!(
            "The compiler {} could not build the kernel for a device vector:\n{}\nCheck with \
             cuda_sitrep() that it works, and that the disk under {} is not full.",
            self.compiler,
            log.join("\n"),
            self.scratch_folder.display()
        ))
    }

    /// A cubin, and the PTX that it was made from, which a driver may take if it refuses the cubin.
    fn for_gpu(&self, source: &Source) -> Result<Images> {
        let output = Nvrtc::open(&self.compiler)?.compile_on_thread(&Request {
            source: &source.code,
            headers: &[],
            options: &[&self.flags[..], &self.includes].concat(),
            names: &[],
        })?;
        if output.ok {
            Ok(vec![output.cubin, output.ptx.into()])
        } else {
            Err(self.failure(&output.log))
        }
    }

    fn for_cpu(
        &self,
        source: &Source,
        environment: &[(OsString, OsString)],
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Images> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let kernel = format!("&cur::r::{}", source.entry);
        let code = format!(
            r#"#define __device__
#define __global__
{}
extern "C" __attribute__((visibility("default")))
int {CPU_ENTRY}(const cur_launch* launch, unsigned long long first, unsigned long long end) {{
  using namespace cur_cpu;
  return enter<run_independent_threads<decltype({kernel}), {kernel}>, false>(launch, first, end);
}}
"#,
            source.code
        );
        // Forked processes share R's temporary folder.
        let folder = self.scratch_folder.join(format!(
            "cur-fused-{}-{}",
            std::process::id(),
            COUNT.fetch_add(1, Relaxed)
        ));
        let mut compiler = Command::new(&self.compiler);
        compiler.env_clear().envs(environment.iter().cloned());
        let image = self.run_compiler(compiler, &code, &folder, check);
        _ = fs::remove_dir_all(&folder);
        Ok(vec![image?])
    }

    fn run_compiler(
        &self,
        mut compiler: Command,
        code: &str,
        folder: &Path,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Vec<u8>> {
        let [input, output, log] = ["kernel.cpp", "kernel.so", "log"].map(|name| folder.join(name));
        let prepared = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&input, code))
            .and_then(|()| File::create(&log))
            .and_then(|log| Ok((log.try_clone()?, log)));
        let (stdout, stderr) = prepared.map_err(|cause| self.failure(&cause.to_string()))?;
        compiler
            .args(&self.flags)
            .args(&self.includes)
            .arg(input)
            .arg("-o")
            .arg(&output);
        // A compiler that is stopped leaves its scratch files, so they go with the rest.
        compiler
            .env("LC_ALL", "C")
            .env("TMPDIR", folder)
            .stdout(stdout)
            .stderr(stderr);
        if !command::run(&mut compiler, check)? {
            return Err(self.failure(&String::from_utf8_lossy(&fs::read(log).unwrap_or_default())));
        }
        Ok(fs::read(output).unwrap_or_default())
    }
}
