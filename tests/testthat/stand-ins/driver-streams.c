/* Streams, events and graphs. They are never freed, as queued work may still point to them.
 * Time is simulated, so that what events measure does not depend on the machine's load. */
#include "driver.h"

typedef struct Queue Queue;

/* A place in a queue: all work before `position`. */
typedef struct {
  Queue *queue;
  size_t position;
} Mark;

typedef struct {
  enum { COPY, FILL, LAUNCH, AWAIT } kind;
  Address to, from;
  size_t bytes;
  unsigned char value;
  const Kernel *kernel;
  uint64_t words[KERNEL_WORDS];
  Mark awaited;
  double finished_ms;
} Work;

/* A stream, or a graph. */
struct Queue {
  Context *context;
  Work *work;
  size_t length, done;
  /* For a stream, the graph that it last recorded into. For a graph, whether that still goes on. */
  Queue *capture;
  int open;
  /* For a stream in a capture, its last node: a place in the graph, from 1. */
  size_t last_node;
  Queue *next;
};

typedef struct {
  Context *context;
  Mark mark;
} Event;

static Queue *streams;

static Queue *new_queue(void) {
  Queue *queue = calloc(1, sizeof *queue);
  queue->context = current();
  return queue;
}

static Queue *destination(Queue *stream) {
  return stream->capture && stream->capture->open ? stream->capture : stream;
}

static Mark end_of(Queue *queue) { return (Mark){queue, queue->length}; }

static double time_at(Mark mark) {
  return mark.position ? mark.queue->work[mark.position - 1].finished_ms : 0;
}

static int enqueue(Queue *stream, Work work) {
  if (stream->context != current()) return INVALID_HANDLE;
  Queue *queue = destination(stream);
  queue->work = realloc(queue->work, (queue->length + 1) * sizeof work);
  queue->work[queue->length++] = work;
  stream->last_node = queue->length;
  return SUCCESS;
}

static int perform(const Work *work, const Context *context) {
  if (work->kind == LAUNCH) return run_kernel(work->kernel, work->words);
  char *to = resolve(work->to, work->bytes, work->kind == FILL ? context : NULL);
  char *from = work->kind == FILL ? to : resolve(work->from, work->bytes, NULL);
  if (!to || !from) return ILLEGAL_ADDRESS;
  if (work->kind == FILL) memset(to, work->value, work->bytes);
  else memmove(to, from, work->bytes);
  return SUCCESS;
}

static double duration_ms(const Work *work, const Context *context) {
  double link_gb_per_s = card_is("STAND_IN_SLOW", context->card) ? 5 : 20;
  int crosses_link = work->kind == COPY && is_on_card(work->to) != is_on_card(work->from);
  return 0.001 + work->bytes / (crosses_link ? link_gb_per_s : 500) / 1e6;
}

static int finish(Mark mark) {
  Queue *stream = mark.queue;
  if (!stream) return SUCCESS;
  Context *context = stream->context;
  for (; stream->done < mark.position; stream->done++) {
    Work *work = &stream->work[stream->done];
    work->finished_ms = time_at((Mark){stream, stream->done});
    if (work->kind == AWAIT) {
      finish(work->awaited);
      if (time_at(work->awaited) > work->finished_ms) work->finished_ms = time_at(work->awaited);
    } else if (!context->fault) {
      context->fault = perform(work, context);
      work->finished_ms += duration_ms(work, context);
    }
  }
  return context->fault;
}

void finish_all_streams(void) {
  for (Queue *stream = streams; stream; stream = stream->next) finish(end_of(stream));
}

static int wait_for(Mark mark) {
  int fault = finish(mark);
  return fault ? fault : setting("STAND_IN_SYNC_STATUS", SUCCESS);
}

/* Pending work is not ready at the first asking, and is at the second. */
static int query(Mark mark) {
  if (setting("STAND_IN_STUCK", 0)) return NOT_READY;
  if (!mark.queue || mark.queue->done >= mark.position) return wait_for(mark);
  finish(mark);
  return NOT_READY;
}

int cuStreamCreate(Queue **stream) {
  ENTER();
  *stream = new_queue();
  (*stream)->next = streams;
  streams = *stream;
  return SUCCESS;
}

int cuStreamCreateWithPriority(Queue **stream, unsigned flags, int priority) {
  if (flags == 1 && priority < 0) setenv("STAND_IN_URGENT", "1", 1);
  return cuStreamCreate(stream);
}

int cuStreamDestroy_v2(void) { return SUCCESS; }

int cuStreamQuery(Queue *stream) {
  ENTER();
  return query(end_of(stream));
}

int cuStreamSynchronize(Queue *stream) {
  ENTER();
  return wait_for(end_of(stream));
}

int cuStreamWaitEvent(Queue *stream, Event *event) {
  ENTER();
  /* A graph runs its work in the order of capture, which satisfies every such wait. */
  if (event->mark.queue && event->mark.queue->open) {
    stream->capture = event->mark.queue;
    return SUCCESS;
  }
  return enqueue(stream, (Work){AWAIT, .awaited = event->mark});
}

int cuMemcpyAsync(Address to, Address from, size_t bytes, Queue *stream) {
  ENTER();
  if (!resolve(to, bytes, NULL) || !resolve(from, bytes, NULL)) return INVALID_VALUE;
  /* Ordinary memory too is read only when the work runs, as the documentation allows. */
  return enqueue(stream, (Work){COPY, .to = to, .from = from, .bytes = bytes});
}

int cuMemsetD8Async(Address to, unsigned char value, size_t bytes, Queue *stream) {
  ENTER();
  if (!resolve(to, bytes, current())) return INVALID_VALUE;
  return enqueue(stream, (Work){FILL, .to = to, .value = value, .bytes = bytes});
}

int cuLaunchKernel(const Kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   Queue *stream, void **arguments) {
  ENTER();
  unsigned threads = block_x * block_y * block_z;
  if (!grid_x || !grid_y || !grid_z || !threads || threads > 1024 || shared > 49152) {
    return INVALID_VALUE;
  }
  if (kernel->context != current()) return INVALID_HANDLE;
  Work work = {LAUNCH, .kernel = kernel};
  int status = read_arguments(kernel, arguments, work.words);
  return status == SUCCESS ? enqueue(stream, work) : status;
}

int cuLaunchCooperativeKernel(const Kernel *kernel, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared, Queue *stream, void **arguments) {
  if (grid_x * grid_y * grid_z > MULTIPROCESSORS * BLOCKS_PER_MULTIPROCESSOR) {
    return COOPERATIVE_LAUNCH_TOO_LARGE;
  }
  setenv("STAND_IN_COOPERATED", "1", 1);
  return cuLaunchKernel(kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream,
                        arguments);
}

int cuEventCreate(Event **event) {
  ENTER();
  *event = calloc(1, sizeof **event);
  (*event)->context = current();
  return SUCCESS;
}

int cuEventDestroy_v2(void) { return SUCCESS; }

int cuEventRecord(Event *event, Queue *stream) {
  ENTER();
  if (event->context != stream->context) return INVALID_HANDLE;
  event->mark = end_of(destination(stream));
  return SUCCESS;
}

int cuEventQuery(Event *event) {
  ENTER();
  return query(event->mark);
}

int cuEventSynchronize(Event *event) {
  ENTER();
  return wait_for(event->mark);
}

int cuEventElapsedTime(float *ms, Event *start, Event *end) {
  ENTER();
  Mark first = start->mark, last = end->mark;
  if (!first.queue || !last.queue || start->context != end->context) return INVALID_HANDLE;
  if (first.queue->done < first.position || last.queue->done < last.position) return NOT_READY;
  *ms = time_at(last) - time_at(first);
  return SUCCESS;
}

int cuStreamBeginCapture_v2(Queue *stream) {
  ENTER();
  stream->capture = new_queue();
  stream->capture->open = 1;
  return SUCCESS;
}

int cuStreamEndCapture(Queue *stream, Queue **graph) {
  ENTER();
  if (destination(stream) == stream) return INVALID_VALUE;
  *graph = stream->capture;
  (*graph)->open = 0;
  return SUCCESS;
}

int cuStreamGetCaptureInfo_v2(Queue *stream, int *status, uint64_t *id, Queue **graph,
                              const size_t **nodes, size_t *count) {
  ENTER();
  if (!status || id || graph) return INVALID_VALUE;
  *status = destination(stream) != stream;
  *nodes = &stream->last_node;
  *count = *status && stream->last_node;
  return SUCCESS;
}

#ifndef OLD_DRIVER
int cuGraphInstantiateWithFlags(Queue **instance, Queue *graph) {
  ENTER();
  *instance = new_queue();
  for (size_t i = 0; i < graph->length; i++) enqueue(*instance, graph->work[i]);
  return SUCCESS;
}
#endif

typedef struct {
  const Kernel *kernel;
  unsigned grid[3], block[3], shared;
  void **arguments, **extra;
} KernelNode;

int cuGraphExecKernelNodeSetParams(Queue *instance, size_t node, const KernelNode *params) {
  ENTER();
  if (node < 1 || node > instance->length || params->extra) return INVALID_VALUE;
  Work *work = &instance->work[node - 1];
  if (work->kind != LAUNCH || work->kernel != params->kernel) return INVALID_VALUE;
  return read_arguments(work->kernel, params->arguments, work->words);
}

int cuGraphLaunch(Queue *graph, Queue *stream) {
  ENTER();
  int status = graph->context == current() ? SUCCESS : INVALID_HANDLE;
  for (size_t i = 0; i < graph->length && status == SUCCESS; i++) {
    status = enqueue(stream, graph->work[i]);
  }
  return status;
}

int cuGraphExecDestroy(void) { return SUCCESS; }

int cuGraphDestroy(void) { return SUCCESS; }
