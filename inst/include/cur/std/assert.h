// assert() is always declared. A source may turn it off, and on again, by including this.
#undef assert
#if defined(NDEBUG)
#define assert(condition) ((void)0)
#elif defined(CUR_CPU)
#define assert(condition) \
  ((condition) ? (void)0 : cur_cpu::fail_assertion(#condition, __FILE__, __LINE__))
#else
#define assert(condition) \
  ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
