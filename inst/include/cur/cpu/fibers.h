// Runs the threads of one block in turns on one CPU thread, so that they can wait for each other.
//
// Every fiber runs on the CPU thread's own stack. One that has to wait copies the part it uses,
// typically a few hundred bytes, to the heap, and is copied back to resume. That needs no stack
// or guard page per fiber, and it is sound because CUDA threads cannot see each other's locals.
#pragma once

namespace cur_cpu {

struct Fiber {
  enum State { unstarted, ready, at_block_barrier, at_warp_barrier, done } state;
  uint3 index;
  unsigned lanes;              // at a warp barrier: those waited for; after it: those who came
  unsigned long long offered;  // what this thread brings to a barrier
  char* stack;
  size_t stack_used, stack_capacity;
  Context context;
};

class Block {
 public:
  static constexpr unsigned max_threads = 1024;

  unsigned threads;
  Fiber* current;
  unsigned long long exchanged[32];  // by lane, what was offered at the last warp barrier
  unsigned arrived, votes;           // at the last block barrier

  // Runs `body` once for each thread of the block.
  void run(void (*body)(void**), void** arguments) {
    body_ = body;
    arguments_ = arguments;
    prepare();
    do {
      for (unsigned first = 0; first < threads; first += 32) run_warp(first);
    } while (release_block());
  }

  unsigned lane() const { return unsigned(current - fibers_) % 32; }

  // Called through a volatile pointer, so that the optimiser must assume what is true:
  // other threads run meanwhile, and may change any memory.
  void wait(Fiber::State barrier, unsigned lanes, unsigned long long offered) {
    static void (*volatile const opaque_suspend)(Block*) = suspend;
    current->state = barrier;
    current->lanes = lanes;
    current->offered = offered;
    opaque_suspend(this);
  }

  void release_memory() {
    for (unsigned i = 0; i < allocated_; i++) free(fibers_[i].stack);
    free(fibers_);
    fibers_ = nullptr;
    allocated_ = 0;
  }

 private:
  Fiber* fibers_;
  unsigned allocated_;
  void (*body_)(void**);
  void** arguments_;
  char* stack_top_;
  Context scheduler_;

  void prepare() {
    threads = blockDim.x * blockDim.y * blockDim.z;
    if (threads > max_threads) abandon(unsupported);
    if (threads > allocated_) {
      release_memory();
      fibers_ = static_cast<Fiber*>(malloc(threads * sizeof(Fiber)));
      if (!fibers_) abandon(unsupported);
      for (; allocated_ < threads; allocated_++) {
        fibers_[allocated_].stack = nullptr;
        fibers_[allocated_].stack_capacity = 0;
      }
    }
    Fiber* fiber = fibers_;
    for (unsigned z = 0; z < blockDim.z; z++)
      for (unsigned y = 0; y < blockDim.y; y++)
        for (unsigned x = 0; x < blockDim.x; x++, fiber++) {
          fiber->state = Fiber::unstarted;
          fiber->index = {x, y, z};
        }
  }

  // Runs a warp until each of its threads has ended or reached a block barrier.
  void run_warp(unsigned first) {
    Fiber* warp = fibers_ + first;
    unsigned size = min(threads - first, 32u);
    for (;;) {
      bool waiting = false;
      for (Fiber* fiber = warp; fiber < warp + size; fiber++) {
        if (fiber->state <= Fiber::ready) take_turn(fiber);
        waiting |= fiber->state == Fiber::at_warp_barrier;
      }
      if (!waiting) return;
      if (!release_warp(warp, size)) abandon(unsupported);  // a deadlock
    }
  }

  // Frees each group of lanes whose members have all arrived. Ended threads are not waited for.
  bool release_warp(Fiber* warp, unsigned size) {
    bool released = false;
    unsigned examined = 0;
    for (unsigned lane = 0; lane < size; lane++) {
      if (warp[lane].state != Fiber::at_warp_barrier || examined >> lane & 1) continue;
      unsigned wanted = warp[lane].lanes, came = 0, live = 0;
      for (unsigned i = 0; i < size; i++) {
        if (!(wanted >> i & 1) || warp[i].state == Fiber::done) continue;
        live |= 1u << i;
        if (warp[i].state == Fiber::at_warp_barrier && warp[i].lanes == wanted) came |= 1u << i;
      }
      examined |= came;
      if (came != live || !(came >> lane & 1)) continue;
      for (unsigned i = 0; i < size; i++) {
        if (!(came >> i & 1)) continue;
        exchanged[i] = warp[i].offered;
        warp[i].lanes = came;
        warp[i].state = Fiber::ready;
      }
      released = true;
    }
    return released;
  }

  bool release_block() {
    arrived = votes = 0;
    for (Fiber* fiber = fibers_; fiber < fibers_ + threads; fiber++) {
      if (fiber->state != Fiber::at_block_barrier) continue;
      arrived++;
      votes += fiber->offered != 0;
      fiber->state = Fiber::ready;
    }
    return arrived > 0;
  }

  // Every fiber starts from this frame, and so at the same depth.
  __attribute__((noinline)) void take_turn(Fiber* fiber) {
    current = fiber;
    threadIdx = fiber->index;
    if (save_context(&scheduler_)) return;
    if (fiber->state == Fiber::unstarted) start(this);
    resume(this);
  }

  [[noreturn]] __attribute__((noinline)) static void start(Block* block) {
    block->stack_top_ = static_cast<char*>(__builtin_frame_address(0));
    block->body_(block->arguments_);
    block->current->state = Fiber::done;
    restore_context(&block->scheduler_, 1);
  }

  static void suspend(Block* block) {
    if (!save_context(&block->current->context)) save_stack(block);
  }

  [[noreturn]] __attribute__((noinline)) static void save_stack(Block* block) {
    Fiber* fiber = block->current;
    char* bottom = static_cast<char*>(__builtin_frame_address(0));
    fiber->stack_used = block->stack_top_ - bottom;
    if (fiber->stack_used > fiber->stack_capacity) {
      void* larger = resize(fiber->stack, fiber->stack_used);
      if (!larger) abandon(unsupported);
      fiber->stack = static_cast<char*>(larger);
      fiber->stack_capacity = fiber->stack_used;
    }
    memcpy(fiber->stack, bottom, fiber->stack_used);
    restore_context(&block->scheduler_, 1);
  }

  // Steps below the part of the stack that is about to be overwritten.
  [[noreturn]] __attribute__((noinline)) static void resume(Block* block) {
    void* gap = __builtin_alloca(block->current->stack_used + 256);
    __asm__ volatile("" : : "r"(gap) : "memory");
    restore_stack(block);
  }

  [[noreturn]] __attribute__((noinline)) static void restore_stack(Block* block) {
    Fiber* fiber = block->current;
    memcpy(block->stack_top_ - fiber->stack_used, fiber->stack, fiber->stack_used);
    restore_context(&fiber->context, 1);
  }
};

static __thread Block block;

}  // namespace cur_cpu
