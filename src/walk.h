/* The walker, which is how with_cuda() runs code that was not written for cur.
 *
 * It goes through the user's code a call at a time. Where one of the table's functions meets a long
 * vector, it tries that row. Every other call is R's own, made so that nothing can tell: the same
 * frames, calls and lazy arguments. Code that shows no long work is soon left to R's byte code.
 *
 * Any evaluation may jump out, so nothing here relies on code after one being reached. */
#include "glue.h"

/* What has been learnt about a loop, a function or a call, in this run. */
typedef struct site {
  /* Only a key. It is never followed. */
  SEXP code;
  unsigned run;
  /* The loop or function that reached it last. */
  struct site *caller;
  /* The calls that were walked here since the last long work. */
  int idle;
  /* The seconds that R is reckoned to have spent here on long vectors. */
  double spent;
  /* How often in a row plain operands were moved here for nothing. */
  int refusals;
  bool has_gained, is_long_loop, is_passage;
} site;

/* Where code is being walked. */
typedef struct {
  SEXP env;
  site *at;
  /* That of the statement, for cuda_explain(). */
  SEXP srcref;
  /* Whether the environment is a package's, and whether the code is so though that is not. */
  bool is_packaged, is_foreign;
} scope;

/* What a call's code shows of its arguments. */
enum { MAY_BE_LONG = 1, HAS_CALLS = 2, ORDER_MATTERS = 4, IS_PASSED = 8 };

/* In walk-run.c. */
typedef struct {
  bool is_active, is_automatic, is_explained;
  /* Whether as_cuda(f) was given a marked vector. Short results then stay on the device too. */
  bool has_mark;
  bool is_device_checked;
  double threshold;
  size_t stack_start;
} run_state;
extern run_state cur_run;
scope cur_scope(SEXP env, site *at, SEXP srcref);
site *cur_site(SEXP code);
site *cur_site_of_call(SEXP call);
int cur_site_place(const site *at);
void cur_note_gain(site *at);
bool cur_is_deep(void);
SEXP cur_compiled(SEXP key, const char *compiling, SEXP code, SEXP env);

/* In walk.c. */
SEXP cur_walk(SEXP code, const scope *in);
SEXP cur_walk_call(SEXP call, const scope *in);
SEXP cur_invisibly(SEXP value);
SEXP cur_visibly(SEXP value);

/* In walk-code.c. */
enum stub { WALK, ENTER, ENTER_GENERIC, ITERATE, UNMARK };
void cur_code_setup(SEXP routine);
SEXP cur_quoted(SEXP value);
SEXP cur_stub(enum stub kind, SEXP shown, SEXP subject, int detail, const scope *in);
SEXP cur_lazily(SEXP code, const scope *in);
SEXP cur_shown_as(SEXP shown, SEXP code);
SEXP cur_evaluated(SEXP code, SEXP value, SEXP env);
SEXP cur_call_as_written(SEXP call, SEXP f, SEXP arguments, const scope *in);

/* In walk-loops.c. */
SEXP cur_walk_loop(SEXP call, SEXP op, const scope *in);
SEXP cur_iterate(SEXP state);

/* In walk-primitives.c. */
SEXP cur_walk_primitive(SEXP call, SEXP op, const scope *in);
SEXP cur_finish_primitive(SEXP call, SEXP row, SEXP values, SEXP codes, const scope *in);
SEXP cur_walk_assignment(SEXP call, SEXP op, const scope *in);
SEXP cur_append_dots(SEXP last, SEXP env);

/* In walk-closures.c. */
SEXP cur_walk_closure(SEXP call, SEXP f, const scope *in);
SEXP cur_call_closure(SEXP call, SEXP f, SEXP values, const scope *in);
SEXP cur_entering_copy(SEXP f, int hints, const scope *in);
SEXP cur_enter(SEXP f, int hints, SEXP frame, site *caller);
void cur_enter_generic(SEXP f, int hints, SEXP frame, site *caller);
bool cur_is_walkable(SEXP f);
SEXP cur_caller_of(SEXP frame);
SEXP cur_call_of(SEXP frame);

/* In walk-passages.c. */
void cur_passages_setup(SEXP passages);
SEXP cur_passage_of(SEXP f);
void cur_open_passage(SEXP name, int hints, SEXP frame, const scope *in);
SEXP cur_do_call(SEXP f, SEXP frame, site *caller);
bool cur_has_many_items(SEXP frame);

/* In walk-methods.c. */
bool cur_has_other_method(SEXP generic, SEXP name, SEXP object, SEXP caller);
SEXP cur_plain_method(void);
void cur_reach_method(const char *generic, SEXP object, SEXP caller, SEXP home, int hints,
                      const scope *in);
void cur_reach_default(const scope *in);
void cur_restore_method(void);
SEXP cur_dispatch_in(SEXP code);
void cur_follow_dispatch(SEXP generic, SEXP frame, const scope *in);

/* In walk-labels.c. */
SEXP cur_padded_labels(SEXP call, const scope *in);

/* In walk-lengths.c. */
double cur_least_length(const scope *in);
bool cur_is_on_device(SEXP x);
bool cur_is_long(SEXP x, const scope *in);
bool cur_holds_long(SEXP x, const scope *in);
bool cur_may_be_long(SEXP code, SEXP env, const scope *in);
bool cur_is_pure(SEXP code, SEXP env);
bool cur_is_at_hand(SEXP code, SEXP env);
bool cur_is_frame(SEXP x);
SEXP cur_item_at(SEXP path, SEXP env);

/* In walk-rows.c. The fields of a row, as R/run-walker.R lays them out. */
enum { ROW_FUNCTION, ROW_ITSELF, ROW_NAME, ROW_TRAITS, ROW_COST, ROW_SIZE, ROW_NATIVE, ROW_CLASSES };
enum {
  HAS_BRANCHES = 1,
  IS_IN_ORDER = 2,
  TAKES_LABELS = 4,
  PICKS = 8,
  DRAWS = 16,
  IS_GENERIC = 32,
  MOVES_FIRST = 64,
  EXPANDS = 128
};
/* A call of one of the table's functions. Its `values` are a pairlist, as are their `codes`. */
typedef struct {
  SEXP row, call, values, codes, caller;
  /* Set if the row would have R's own function walked. */
  bool is_left_to_r;
  /* Set if its value is. */
  bool is_invisible;
  /* Whether it is to be tried only if it is usual: see walk-direct.c. */
  bool is_direct;
  /* The S4 generic that was called in place of the row's function, if one was. */
  SEXP generic;
} row_call;
void cur_rows_setup(SEXP rows);
SEXP cur_row_of(SEXP f);
SEXP cur_branches_row(void);
bool cur_row_is(SEXP row, int trait);
/* NULL if the call is for R. */
SEXP cur_try_row(row_call *it, const scope *in);

/* In walk-arguments.c. */
bool cur_row_has_other_method(SEXP row, SEXP object, SEXP caller);
SEXP cur_try_in_frame(row_call *it, SEXP f, int hints, SEXP frame, const scope *in);

/* In walk-classes.c. */
enum { MATRIX_SLOTS = 3 };
bool cur_has_known_class(SEXP x);
bool cur_row_takes(SEXP row, SEXP x);
SEXP cur_slot_name(int place);
SEXP cur_row_behind_generic(SEXP f);

/* In walk-choice.c. What the operands of a call are like. */
typedef struct {
  /* The elements of its largest operand, or of the result that it makes. */
  double size;
  bool has_device, has_plain, has_mark, has_class, is_made;
} survey;
void cur_keep_on_host(const char *reason, const scope *in);
bool cur_is_for_device(row_call *it, survey *found, const scope *in);
bool cur_is_moved(const row_call *it, SEXP x, int place, const survey *found, const scope *in);

/* In walk-rows.c. */
SEXP cur_as_usual_call(const row_call *it, const survey *found);
void cur_note_success(const row_call *it, const survey *found, const scope *in);

/* In walk-direct.c. */
SEXP cur_walk_generic(SEXP call, SEXP f, SEXP values, const scope *in);
SEXP cur_walk_directly(SEXP call, SEXP row, SEXP values, const scope *in);
bool cur_reduce_together(SEXP arguments, SEXP values, SEXP codes, const scope *in);

/* In walk-rebind.c. */
void cur_keep_uploaded(SEXP code, SEXP env, SEXP plain, SEXP uploaded);
bool cur_is_same(SEXP x, SEXP earlier);
void cur_bring_home(SEXP code, SEXP env);

/* In walk-explain.c. */
SEXP cur_walk_explained(SEXP call, const scope *in);
void cur_explain_gain(void);
SEXP cur_explain_reason(SEXP reason);
void cur_explain_routine(SEXP values, bool has_row, const scope *in);
void cur_explain_loop(SEXP loop, const scope *in);
