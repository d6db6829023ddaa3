/* NumPy's .npy format: these bytes, two of version, the header's length, the header, the data. */
#ifndef GM_DRAWS_NPY_H
#define GM_DRAWS_NPY_H

#define GM_NPY_MAGIC "\x93NUMPY"

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define GM_NPY_DOUBLE "'<f8'"
#else
#define GM_NPY_DOUBLE "'>f8'"
#endif

/* Where the header starts, in version 1. */
enum { GM_NPY_PREAMBLE = 10 };

#endif
