// The functions that a kernel can use are always declared.
#pragma once

#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
