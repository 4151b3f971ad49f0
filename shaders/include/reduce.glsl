// Sums and maxima over a workgroup of THREADS threads, for every one of them, with no subgroup operation.
shared uint reduced[THREADS + 16];

uint combine(bool adds, uint a, uint b) {
    return adds ? floatBitsToUint(uintBitsToFloat(a) + uintBitsToFloat(b)) : max(a, b);
}

uint reduce(bool adds, uint value) {
    const uint thread = gl_LocalInvocationID.x;
    reduced[thread] = value;
    barrier();
    if (thread < 16) {
        [[unroll]] for (uint i = 16; i < THREADS; i += 16) value = combine(adds, value, reduced[thread + i]);
        reduced[THREADS + thread] = value;
    }
    barrier();
    value = reduced[THREADS];
    [[unroll]] for (uint i = 1; i < 16; ++i) value = combine(adds, value, reduced[THREADS + i]);
    return value;
}

float sumOfAll(float value) { return uintBitsToFloat(reduce(true, floatBitsToUint(value))); }
uint largestOfAll(uint value) { return reduce(false, value); }
