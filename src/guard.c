/* Runs a compiled kernel on the CPU so that a bad address, a trap or a cancellation ends the
 * kernel instead of R. This is C because Rust cannot call sigsetjmp(). */
#define _GNU_SOURCE
/* The fortified siglongjmp() rejects a jump from the stack of a fiber. */
#undef _FORTIFY_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

typedef int (*kernel_entry)(const void *launch, unsigned long long first, unsigned long long end);

/* SIGURG cancels: it is ignored by default, and R has no use for it. */
static const int caught[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGURG};
static struct sigaction previous[NSIG];
static pthread_once_t installed = PTHREAD_ONCE_INIT;
static pthread_key_t escape_key, stack_key;
enum { HANDLER_STACK_BYTES = 1 << 16 };

static void on_signal(int number, siginfo_t *info, void *context) {
  sigjmp_buf *escape = pthread_getspecific(escape_key);
  if (escape) siglongjmp(*escape, number);
  const struct sigaction *next = &previous[number];
  if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
    if (number == SIGURG) return;
    signal(number, SIG_DFL);
    raise(number);
  } else if (next->sa_flags & SA_SIGINFO) {
    next->sa_sigaction(number, info, context);
  } else {
    next->sa_handler(number);
  }
}

static void drop_handler_stack(void *memory) {
  stack_t none = {.ss_flags = SS_DISABLE};
  sigaltstack(&none, NULL);
  free(memory);
}

static void install(void) {
  pthread_key_create(&escape_key, NULL);
  pthread_key_create(&stack_key, drop_handler_stack);
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
  for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
    sigaction(caught[i], &action, &previous[caught[i]]);
}

/* The entry's own status, or minus the signal that ended it. For worker threads only. */
int cur_run_guarded(kernel_entry entry, const void *launch, unsigned long long first,
                    unsigned long long end) {
  pthread_once(&installed, install);
  if (!pthread_getspecific(stack_key)) {
    /* A kernel that overflows its stack leaves none for the handler. */
    stack_t stack = {.ss_sp = malloc(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
    if (stack.ss_sp) sigaltstack(&stack, NULL);
    pthread_setspecific(stack_key, stack.ss_sp);
  }
  sigjmp_buf escape;
  int status = sigsetjmp(escape, 0);
  if (status == 0) {
    pthread_setspecific(escape_key, &escape);
    status = entry(launch, first, end);
  } else {
    status = -status;
  }
  pthread_setspecific(escape_key, NULL);
  return status;
}
