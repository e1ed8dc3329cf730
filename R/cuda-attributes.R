#' What a kernel needs, and what a device has
#'
#' The calls that CUDA programs size their launches by. A kernel is described on the current device.
#'
#' A kernel that calls `grid.sync()` may have at most its occupancy times `"MultiProcessorCount"`
#' blocks. The CPU device counts each of its threads as a multiprocessor that holds 32 blocks.
#'
#' @param kernel A kernel from [cuda_kernel()] or [cuda_module()].
#' @param block Threads in a block, in one to three dimensions.
#' @param shared Bytes of dynamic shared memory.
#' @param attribute A name in CUDA's `cudaDeviceAttr`, such as `"cudaDevAttrMultiProcessorCount"`,
#'   in any case, with or without `cudaDevAttr`, and abbreviated if you like. Or its number there,
#'   which also reaches those that cur has no name for.
#' @param device A GPU's number, or -1 or `"cpu"` for the CPU device.
#' @return
#' * `cudaFuncGetAttributes()`: a list, named as in CUDA's `cudaFuncAttributes`.
#' * `cudaOccupancyMaxActiveBlocksPerMultiprocessor()`: how many such blocks a multiprocessor holds
#'   at a time; 0 if the kernel cannot be launched so.
#' * `cudaDeviceGetAttribute()`: an integer.
#'
#' What the device does not have is `NA`.
#' @examples
#' fill <- cuda_kernel("__global__ void fill(int* x) { x[threadIdx.x] = 1; }")
#' cudaFuncGetAttributes(fill)$maxThreadsPerBlock
#' cudaOccupancyMaxActiveBlocksPerMultiprocessor(fill, block = 256) *
#'   cudaDeviceGetAttribute("cudaDevAttrMultiProcessorCount")
#' @export
cudaFuncGetAttributes <- function(kernel) {
  device <- cudaGetDevice()
  native(C_cudaFuncGetAttributes, loaded_handle(kernel_of(given(kernel), "kernel"), device), device)
}

#' @rdname cudaFuncGetAttributes
#' @export
cudaOccupancyMaxActiveBlocksPerMultiprocessor <- function(kernel, block, shared = 0) { # nolint
  block <- check_count(given(block), "block", least = 1, most = 2^16, single = FALSE)
  if (length(block) > 3L) cur_abort("argument", "`block` must be one to three whole numbers.")
  device <- cudaGetDevice()
  handle <- loaded_handle(kernel_of(given(kernel), "kernel"), device)
  native(C_kernel_occupancy, handle, device, prod(block), shared)
}

#' @rdname cudaFuncGetAttributes
#' @export
cudaDeviceGetAttribute <- function(attribute, device = cudaGetDevice()) {
  number <- device_attribute_number(given(attribute))
  properties <- cudaGetDeviceProperties(device)
  if (properties$device >= 0L) {
    return(native(C_gpu_attribute, properties$device, number))
  }
  known <- c(
    MaxThreadsPerBlock = properties$maxThreadsPerBlock,
    stats::setNames(properties$maxThreadsDim, paste0("MaxBlockDim", c("X", "Y", "Z"))),
    stats::setNames(properties$maxGridSize, paste0("MaxGridDim", c("X", "Y", "Z"))),
    MaxSharedMemoryPerBlock = properties$sharedMemPerBlock,
    MaxSharedMemoryPerBlockOptin = properties$sharedMemPerBlockOptin,
    WarpSize = properties$warpSize, MultiProcessorCount = properties$multiProcessorCount,
    Integrated = 1L, CooperativeLaunch = 1L, StreamPrioritiesSupported = 0L
  )
  unname(known[match(number, device_attributes[names(known)])])
}

device_attribute_number <- function(attribute) {
  if (is.numeric(attribute)) {
    return(check_count(attribute, "attribute", least = 1, most = 1000))
  }
  name <- if (is_string(attribute)) sub("^cudadevattr", "", tolower(attribute)) else ""
  at <- pmatch(name, tolower(names(device_attributes)))
  if (is.na(at)) {
    cur_abort("argument", paste0(
      "`attribute` must be a number of cudaDeviceAttr, or one of ",
      toString(dQuote(names(device_attributes), FALSE)), "."
    ))
  }
  device_attributes[[at]]
}

# cudaDeviceAttr, but for textures and interoperation.
device_attributes <- c(
  MaxThreadsPerBlock = 1, MaxBlockDimX = 2, MaxBlockDimY = 3, MaxBlockDimZ = 4, MaxGridDimX = 5,
  MaxGridDimY = 6, MaxGridDimZ = 7, MaxSharedMemoryPerBlock = 8, TotalConstantMemory = 9,
  WarpSize = 10, MaxPitch = 11, MaxRegistersPerBlock = 12, ClockRate = 13, GpuOverlap = 15,
  MultiProcessorCount = 16, KernelExecTimeout = 17, Integrated = 18, CanMapHostMemory = 19,
  ComputeMode = 20, ConcurrentKernels = 31, EccEnabled = 32, PciBusId = 33, PciDeviceId = 34,
  TccDriver = 35, MemoryClockRate = 36, GlobalMemoryBusWidth = 37, L2CacheSize = 38,
  MaxThreadsPerMultiProcessor = 39, AsyncEngineCount = 40, UnifiedAddressing = 41, PciDomainId = 50,
  ComputeCapabilityMajor = 75, ComputeCapabilityMinor = 76, StreamPrioritiesSupported = 78,
  GlobalL1CacheSupported = 79, LocalL1CacheSupported = 80, MaxSharedMemoryPerMultiprocessor = 81,
  MaxRegistersPerMultiprocessor = 82, ManagedMemory = 83, IsMultiGpuBoard = 84,
  MultiGpuBoardGroupID = 85, HostNativeAtomicSupported = 86, SingleToDoublePrecisionPerfRatio = 87,
  PageableMemoryAccess = 88, ConcurrentManagedAccess = 89, ComputePreemptionSupported = 90,
  CanUseHostPointerForRegisteredMem = 91, CooperativeLaunch = 95, MaxSharedMemoryPerBlockOptin = 97,
  HostRegisterSupported = 99, MaxBlocksPerMultiprocessor = 106, MaxPersistingL2CacheSize = 108,
  MaxAccessPolicyWindowSize = 109, ReservedSharedMemoryPerBlock = 111, MemoryPoolsSupported = 115,
  ClusterLaunch = 120
)
