destination: site

template:
  bootstrap: 5

articles:
  - title: R on the GPU
    navbar: R on the GPU
    contents: [scripts, vectors, matrices, linear-algebra]
  - title: Simulations and formulas
    navbar: Simulations and formulas
    contents: [r-functions, function-vectors, function-results, distributions, pricing]
  - title: CUDA
    navbar: CUDA
    contents: [buffers, kernels, modules, packages, old-cur]
  - title: Machines
    navbar: Machines
    contents: [installing, nodes, clusters]

reference:
  - title: Getting started
    contents: [cur-package, cuda_install, cuda_sitrep]
  - title: Ordinary R code
    contents: [with_cuda, cuda_explain, as_cuda, use_cuda, cuda_function, cuda_runif, cuda_sample]
  - title: Buffers
    contents:
      - to_device
      - buffers
      - buffer_arithmetic
      - buffer_reductions
      - cuda_view
      - cudaMalloc
      - cudaMemcpy
      - cudaMemGetInfo
  - title: Kernels and modules
    contents:
      - cuda_kernel
      - cuda_module
      - kernel_source
      - cudaFuncGetAttributes
      - cuda_export
      - knitr_engine
  - title: Streams, events and graphs
    contents: [streams, events, graphs]
  - title: Cards and clusters
    contents: [devices, smi, smi_trace, cuda_assign]
  - title: Timing and benchmarks
    contents: [cuda_time, cuda_profile, bench_bandwidth, bench_graph, bench_black_scholes]
  - title: Option pricing
    contents: [black_scholes, implied_vol]
