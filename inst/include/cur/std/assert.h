// assert() is always declared. A source may turn it off before it includes this.
#ifdef NDEBUG
#undef assert
#define assert(condition) ((void)0)
#endif
