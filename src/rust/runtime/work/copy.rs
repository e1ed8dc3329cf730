//! The rules of `cudaMemcpy()`: which elements move, as what type, and when the call returns.

use super::capture;
use super::stream::{self, Stream};
use super::view::{View, check_fit, within};
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::common_device;
use std::ops::Range;
use std::rc::Rc;

/// Which elements move.
pub struct Extent {
    /// Set when both ends are read as this type, whatever they hold.
    pub read_as: Option<Type>,
    pub count: usize,
    pub dst_offset: usize,
    pub src_offset: usize,
}

/// Where a download goes in an R vector.
pub struct Landing {
    pub ty: Type,
    pub bytes: Range<usize>,
}

impl Extent {
    fn view<'a>(&self, name: &str, buffer: &'a Rc<Buffer>, offset: usize) -> Result<View<'a>> {
        let ty = self.read_as.unwrap_or(buffer.ty);
        View::new(name, buffer, ty, offset, self.count)
    }

    /// The bytes of an R vector that take part.
    fn bytes_of(&self, name: &str, vector: &Source, offset: usize) -> Result<Range<usize>> {
        let size = self.read_as.unwrap_or(vector.ty).size();
        let len = vector.len * vector.ty.size() / size;
        within(name, len, offset, self.count).map(|range| range.start * size..range.end * size)
    }

    pub fn between_buffers(
        &self,
        to: &Rc<Buffer>,
        from: &Rc<Buffer>,
        stream: Option<&Stream>,
        waits: bool,
    ) -> Result<()> {
        let dst = self.view("dst", to, self.dst_offset)?;
        let src = self.view("src", from, self.src_offset)?;
        if dst.ty() != src.ty() {
            return Err(Error::argument(format!(
                "`dst` is \"{}\" and `src` is \"{}\". Use buffers of one type, or give `size` to copy bytes.",
                to.ty.name(),
                from.ty.name()
            )));
        }
        let stream = stream.filter(|_| Rc::ptr_eq(&to.device, &from.device));
        check_stream(to, stream)?;
        let queue = stream::given_or_current(stream, &to.device);
        dst.copy_from(&src, queue)?;
        if !waits || capture::includes(queue) {
            return Ok(());
        }
        // The copy is queued, so the call must not be made again. R sees a Ctrl-C straight afterwards.
        stream::synchronize(queue).or_else(Error::unless_interrupt)
    }

    pub fn upload(&self, to: &Rc<Buffer>, from: &Source) -> Result<()> {
        let dst = self.view("dst", to, self.dst_offset)?;
        let bytes = self.bytes_of("src", from, self.src_offset)?;
        if self.read_as.is_some() {
            return dst.upload_bytes(from, bytes.start);
        }
        let part = from.slice(self.src_offset..self.src_offset + self.count);
        check_fit("src", &part, dst.ty())?;
        dst.upload(&part)
    }

    /// The two ends of a download into `vector`. The caller decides which copy of it is written.
    pub fn download_ends<'a>(
        &self,
        vector: &Source,
        from: &'a Rc<Buffer>,
    ) -> Result<(Landing, View<'a>)> {
        let src = self.view("src", from, self.src_offset)?;
        let ty = self.read_as.unwrap_or(vector.ty);
        let keeps_values = src.ty().always_fits(ty)
            || src.ty().values_as() == ty
            || (src.ty(), ty) == (Type::Double, Type::Float);
        if !keeps_values {
            return Err(Error::argument(format!(
                "`dst` is of type \"{}\", which cannot hold the values of a \"{}\" buffer. Use a vector that can, or to_host().",
                ty.name(),
                src.ty().name()
            )));
        }
        let bytes = self.bytes_of("dst", vector, self.dst_offset)?;
        Ok((Landing { ty, bytes }, src))
    }
}

/// An error unless `stream` is on the device that holds `dst`.
pub fn check_stream(dst: &Buffer, stream: Option<&Stream>) -> Result<()> {
    let stream = stream.map(|stream| ("stream", stream.device()));
    common_device([("dst", &dst.device)].into_iter().chain(stream)).map(drop)
}
