// Sums over a head, for workgroups of kThreads threads that take a value each. A head has `lanes` neighbouring threads,
// a power of two from 8 on, or if it is wider than a workgroup, several workgroups that each sum all of it.
shared float laneSums[kThreads];
shared float eightSums[kThreads / 8];

float sumOfLanes(float value, uint lanes) {
    const uint thread = gl_LocalInvocationID.x;
    laneSums[thread] = value;
    barrier();
    if (thread % 8 == 0) {
        [[unroll]] for (uint i = 1; i < 8; ++i) value += laneSums[thread + i];
        eightSums[thread / 8] = value;
    }
    barrier();
    float sum = 0;
    for (uint i = 0; i < lanes / 8; ++i) sum += eightSums[thread / lanes * (lanes / 8) + i];
    return sum;
}

float meanOfHead(Floats head, uint width, uint lanes) {
    float sum = 0;
    for (uint i = gl_LocalInvocationID.x % lanes; i < width; i += lanes) sum += head.at[i];
    return sumOfLanes(sum, lanes) / width;
}

// What a norm multiplies by.
float inverseSizeOfHead(Floats head, uint width, uint lanes, float mean, float epsilon) {
    float squares = 0;
    for (uint i = gl_LocalInvocationID.x % lanes; i < width; i += lanes) {
        squares += (head.at[i] - mean) * (head.at[i] - mean);
    }
    return inversesqrt(sumOfLanes(squares, lanes) / width + epsilon);
}
