//! Errors are values all the way up. R turns them into conditions.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Argument,
    Handle,
    Memory,
    Compile,
    Capture,
    Driver,
    Fault,
    Fork,
    Unsupported,
    Internal,
    /// The user pressed Ctrl-C.
    Interrupt,
    /// Nothing has changed yet: R should run a minor collection and call again.
    CollectMinor,
    /// The same, with a full collection.
    CollectFull,
    /// The same, but R should say how to compile for the `device`.
    ToolchainWanted,
    /// The same, but R should describe the function that the message names: see `Function`.
    FunctionWanted,
    /// The same, but R should download the device vectors of this length among the arguments.
    DownloadWanted,
}

impl Kind {
    /// The middle of the condition class `cur_<name>_error`, or the name of a request.
    pub fn name(self) -> &'static str {
        match self {
            Self::Argument => "argument",
            Self::Handle => "handle",
            Self::Memory => "memory",
            Self::Compile => "compile",
            Self::Capture => "capture",
            Self::Driver => "driver",
            Self::Fault => "fault",
            Self::Fork => "fork",
            Self::Unsupported => "unsupported",
            Self::Internal => "internal",
            Self::Interrupt => "interrupt",
            Self::CollectMinor => "collect_minor",
            Self::CollectFull => "collect_full",
            Self::ToolchainWanted => "toolchain_wanted",
            Self::FunctionWanted => "function_wanted",
            Self::DownloadWanted => "download_wanted",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    /// The cause, then the remedy, in whole sentences.
    pub message: String,
    /// Numbers that become fields of the condition.
    pub fields: Vec<(&'static str, f64)>,
}

macro_rules! constructors {
    ($($function:ident => $kind:ident),*) => {$(
        pub fn $function(message: impl Into<String>) -> Self {
            Self::new(Kind::$kind, message)
        }
    )*};
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            fields: Vec::new(),
        }
    }

    constructors!(
        argument => Argument, handle => Handle, memory => Memory, compile => Compile,
        capture => Capture, driver => Driver, fault => Fault, fork => Fork,
        unsupported => Unsupported
    );

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            Kind::Internal,
            format!("This is a bug in cur, please report it: {cause}"),
        )
    }

    /// For a wait that may be cut short without harm.
    pub fn unless_interrupt(self) -> Result<()> {
        if self.kind == Kind::Interrupt {
            Ok(())
        } else {
            Err(self)
        }
    }

    pub fn with(mut self, field: &'static str, value: f64) -> Self {
        self.fields.push((field, value));
        self
    }
}

/// A size for a message, such as "1.50 GiB".
pub fn format_bytes(bytes: usize) -> String {
    let units = ["KiB", "MiB", "GiB", "TiB", "PiB"];
    match (bytes.max(1).ilog2() as usize / 10).min(units.len()) {
        0 => format!("{bytes} bytes"),
        power => format!(
            "{:.2} {}",
            bytes as f64 / 1024f64.powi(power as i32),
            units[power - 1]
        ),
    }
}

/// A number for a message, spelled as R would.
pub fn format_number(value: f64) -> String {
    match value {
        _ if crate::element::is_na(value) => "NA".into(),
        f64::INFINITY => "Inf".into(),
        f64::NEG_INFINITY => "-Inf".into(),
        _ if value != 0.0 && !(1e-5..1e17).contains(&value.abs()) => format!("{value:e}"),
        _ => value.to_string(),
    }
}
