#version 460
#extension GL_GOOGLE_include_directive : require
// Up to three jobs, each of which takes the heads of a row, may normalise them and turn some of their values, and puts
// them in another row or in a cache. A thread takes one value.
#include "include/memory.glsl"
#include "include/numbers.glsl"
#include "include/cache.glsl"

const uint kThreads = 128;
layout(local_size_x = kThreads) in;
#include "include/head_sums.glsl"

const uint kFloats = 0, kHalfCache = 1, kByteCache = 2;

struct Shape {
    uint heads;
    uint width;  // of a head in the target; what the source does not fill becomes zeros
    uint sourceWidth;
    uint sourceHeadStride;
    uint sourceStride;
    uint pairs;
    uint firstTurned;
    uint adjacent;
    uint anglesStride;
    uint kind;
    uint targetStride;  // in a cache, that of a head's slots
    uint lanes;         // that sum a head for its norm, or 1 if there is none
    uint epsilon;       // a float's bits
};

// Specialisation constants cannot form a structure, so each job's come one by one, in the order of its fields.
#define DECLARE(job, n) layout(constant_id = 1 + 13 * job + n) const uint JOB##job##FIELD##n = 0
#define JOB(j)                                                                                                   \
    DECLARE(j, 0); DECLARE(j, 1); DECLARE(j, 2); DECLARE(j, 3); DECLARE(j, 4); DECLARE(j, 5); DECLARE(j, 6);     \
    DECLARE(j, 7); DECLARE(j, 8); DECLARE(j, 9); DECLARE(j, 10); DECLARE(j, 11); DECLARE(j, 12);                 \
    Shape shape##j() {                                                                                           \
        return Shape(OF(j, 0), OF(j, 1), OF(j, 2), OF(j, 3), OF(j, 4), OF(j, 5), OF(j, 6), OF(j, 7), OF(j, 8),   \
                     OF(j, 9), OF(j, 10), OF(j, 11), OF(j, 12));                                                 \
    }
#define OF(job, n) JOB##job##FIELD##n
JOB(0)
JOB(1)
JOB(2)

struct Job {
    Pointer source;
    Pointer weight;
    Pointer angles;
    Pointer target;
    uint ringPages;
};
ARGUMENTS(Job first; Job second; Job third; Pointer firstSlot; uint firstRow;);

shared float neighbours[kThreads];

float weighted(Shape shape, Job job, Floats x, uint column) {
    return shape.lanes > 1 ? x.at[column] * Floats(at(job.weight)).at[column] : x.at[column];
}

float turned(Shape shape, Job job, Floats x, uint row, uint column) {
    const float own = weighted(shape, job, x, column);
    const uint place = column - shape.firstTurned;
    if (place >= 2 * shape.pairs) return own;
    const bool leads = shape.adjacent != 0 ? place % 2 == 0 : place < shape.pairs;
    const uint distance = shape.adjacent != 0 ? 1 : shape.pairs;
    const uint pair = shape.adjacent != 0 ? place / 2 : leads ? place : place - shape.pairs;
    Floats angles = Floats(at(job.angles, row * shape.anglesStride));
    const float partner = weighted(shape, job, x, leads ? column + distance : column - distance);
    return own * angles.at[pair] + (leads ? -partner : partner) * angles.at[shape.pairs + pair];
}

// As encodeQ80 of quant/encode.cpp. Every other thread writes two codes.
void storeInBlock(ShortsOut block, uint thread) {
    uint magnitude = 0;
    [[unroll]] for (uint i = 0; i < 32; ++i) {
        magnitude = largestMagnitude(magnitude, neighbours[thread / 32 * 32 + i].xxxx);
    }
    const float scale = uintBitsToFloat(magnitude) / 127;
    const vec2 pair = vec2(neighbours[thread], neighbours[thread + 1]);
    const vec2 codes = pair * (scale > 1e-30 ? 1 / min(scale, 65504) : 0);
    const ivec2 rounded = ivec2(clamp(codes + 0.5 * sign(codes), -127, 127)) & 255;
    if (thread % 32 == 0) block.at[0] = uint16_t(toHalf(scale));
    block.at[1 + thread % 32 / 2] = uint16_t(rounded.x | rounded.y << 8);
}

uint threadsPerHead(Shape shape) { return DIVIDE_UP(max(shape.width, 1), shape.lanes) * shape.lanes; }

void run(Shape shape, Job job, uint row, uint group) {
    const uint thread = gl_LocalInvocationID.x;
    const uint index = group * kThreads + thread;
    const uint head = min(index / threadsPerHead(shape), shape.heads - 1);
    const uint column = index % threadsPerHead(shape);
    const bool inside = index / threadsPerHead(shape) < shape.heads && column < shape.width;
    Floats x = Floats(at(job.source, row * shape.sourceStride + head * shape.sourceHeadStride));
    float value = inside && column < shape.sourceWidth ? turned(shape, job, x, row, column) : 0;
    if (shape.lanes > 1) value *= inverseSizeOfHead(x, shape.width, shape.lanes, 0, uintBitsToFloat(shape.epsilon));
    if (shape.kind == kFloats) {
        if (inside) Results(at(job.target, row * shape.targetStride)).at[head * shape.width + column] = value;
        return;
    }
    const uint slot = slotOf(the.firstSlot, the.firstRow + row);
    const uint offset = cacheOffset(slot, head, shape.heads, shape.targetStride, job.ringPages);
    if (shape.kind == kHalfCache) {
        if (inside) ShortsOut(at(job.target, offset)).at[column] = uint16_t(toHalf(value));
        return;
    }
    neighbours[thread] = value;
    barrier();
    if (inside && thread % 2 == 0) storeInBlock(ShortsOut(at(job.target, offset + column / 32 * 34)), thread);
}

uint groupsOf(Shape shape) { return DIVIDE_UP(shape.heads * threadsPerHead(shape), kThreads); }

void main() {
    const uint end0 = groupsOf(shape0());
    const uint end1 = end0 + groupsOf(shape1());
    const uint end2 = end1 + groupsOf(shape2());
    const uint row = GROUP / end2;
    const uint group = GROUP % end2;
    if (shape2().heads > 0 && group >= end1) {
        run(shape2(), the.third, row, group - end1);
    } else if (shape1().heads > 0 && group >= end0) {
        run(shape1(), the.second, row, group - end0);
    } else {
        run(shape0(), the.first, row, group);
    }
}
