//! Compiling fused kernels, or reading them from the disk, with no help from R.
//!
//! Finding a compiler does take R. So R is asked for a device's toolchain as soon as there is
//! pending work on it, and again whenever a routine needs a new kernel, in case a setting changed.

use super::emit::Source;
use crate::backend::cuda::nvrtc::{Nvrtc, Request};
use crate::backend::{Code, command};
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use crate::ops::disk_cache;
use crate::ops::plan::{Grid, Plan};
use crate::runtime::core::device::Device;
use crate::runtime::core::requests;
use crate::runtime::work::profile;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How long it is believed that there is no compiler. The user may be installing one.
const ABSENCE_LIFE: Duration = Duration::from_secs(2);

/// What the CPU device calls, in the shared object of a kernel.
const CPU_ENTRY: &str = "cur_entry";

pub struct Toolchain {
    /// NVRTC's library for a GPU, and a C++ compiler for the CPU device.
    pub compiler: String,
    pub flags: Vec<String>,
    /// The flags that find cur's headers. Where those are changes no kernel.
    pub includes: Vec<String>,
    /// Changes with the compiler, and with the contents of the headers.
    pub stamp: String,
    pub cache_folder: PathBuf,
    pub scratch_folder: PathBuf,
}

struct Answer {
    /// Or the error that says why there is none.
    toolchain: Result<Rc<Toolchain>>,
    given: Instant,
    /// Whether a kernel has been wanted since.
    is_used: bool,
}

/// By the device's number.
static ANSWERS: Locked<RefCell<HashMap<i32, Answer>>> = Locked::new();

pub fn keep(ordinal: i32, toolchain: Result<Toolchain>) {
    let answer = Answer {
        toolchain: toolchain.map(Rc::new),
        given: Instant::now(),
        is_used: false,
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

fn current(device: &Device) -> Result<Rc<Toolchain>> {
    match ANSWERS.borrow_mut().get_mut(&device.ordinal) {
        Some(answer) if !answer.is_used || !requests::are_possible() => {
            answer.is_used = true;
            answer.toolchain.clone()
        }
        _ => Err(request(device)),
    }
}

pub(super) fn load(device: &Rc<Device>, source: &Source, grid: Grid) -> Result<Plan> {
    let toolchain = current(device)?;
    let load_image = |bytes: &[u8]| {
        let entry = if device.is_cpu() {
            CPU_ENTRY
        } else {
            source.entry
        };
        Plan::load(
            device,
            source.entry,
            &Code::Image { bytes, entry },
            source.roles.clone(),
            grid,
        )
    };
    let key = format!(
        "{}\n{:?}\n{}",
        toolchain.stamp, toolchain.flags, source.code
    );
    if let Some(image) = disk_cache::read(&toolchain.cache_folder, key.as_bytes()) {
        match load_image(&image) {
            Err(error) if error.kind == Kind::Driver => {}
            outcome => return outcome,
        }
    }
    let compile = if device.is_cpu() {
        Toolchain::for_cpu
    } else {
        Toolchain::for_gpu
    };
    let mut refusal = toolchain.failure("It reported success, but wrote nothing.");
    for image in profile::compiling(|| compile(&toolchain, source))?
        .iter()
        .filter(|image| !image.is_empty())
    {
        match load_image(image) {
            Err(error) if error.kind == Kind::Driver => refusal = error,
            outcome => {
                return outcome.inspect(|_| {
                    disk_cache::write(&toolchain.cache_folder, key.as_bytes(), image)
                });
            }
        }
    }
    Err(refusal)
}

impl Toolchain {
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
    fn for_gpu(&self, source: &Source) -> Result<Vec<Vec<u8>>> {
        let output = Nvrtc::open(&self.compiler)?.compile(&Request {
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

    fn for_cpu(&self, source: &Source) -> Result<Vec<Vec<u8>>> {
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
        let folder = self
            .scratch_folder
            .join(format!("cur-fused-{}", std::process::id()));
        let image = self.run_compiler(&code, &folder);
        _ = fs::remove_dir_all(&folder);
        Ok(vec![image?])
    }

    fn run_compiler(&self, code: &str, folder: &Path) -> Result<Vec<u8>> {
        let [input, output, log] = ["kernel.cpp", "kernel.so", "log"].map(|name| folder.join(name));
        let prepared = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&input, code))
            .and_then(|()| File::create(&log))
            .and_then(|log| Ok((log.try_clone()?, log)));
        let (stdout, stderr) = prepared.map_err(|cause| self.failure(&cause.to_string()))?;
        let mut compiler = Command::new(&self.compiler);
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
        if !command::run(&mut compiler)? {
            return Err(self.failure(&String::from_utf8_lossy(&fs::read(log).unwrap_or_default())));
        }
        Ok(fs::read(output).unwrap_or_default())
    }
}
