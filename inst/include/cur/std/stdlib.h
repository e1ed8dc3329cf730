// The functions that a kernel can use are always declared.
#pragma once

#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
