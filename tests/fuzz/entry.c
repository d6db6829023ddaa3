/* libFuzzer's way in to the target that FUZZ_TARGET names. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    try_input(FUZZ_TARGET, bytes, size);
    return 0;
}
