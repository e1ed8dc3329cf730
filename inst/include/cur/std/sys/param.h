#pragma once

#define MAXPATHLEN 4096
#define MAXHOSTNAMELEN 64

#ifndef MIN
#define MIN(one, other) ((other) < (one) ? (other) : (one))
#endif
#ifndef MAX
#define MAX(one, other) ((one) < (other) ? (other) : (one))
#endif
