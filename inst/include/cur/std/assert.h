// The part of this header that a kernel can use is always declared.
